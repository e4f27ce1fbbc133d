---
scenario:
  name: boot_from_volume
