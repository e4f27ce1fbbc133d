---
scenario:
  name: volume_zones
