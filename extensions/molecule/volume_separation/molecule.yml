---
scenario:
  name: volume_separation
