---
grow_filesystems_root: true
