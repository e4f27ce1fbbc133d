"""Real kubespray on User-Mode Linux guests, one for each server of a sandbox project. See docs/day-two.md."""
