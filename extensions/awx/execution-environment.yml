---
# docs/awx.md has the commands that build this image.
version: 3
images:
  base_image:
    name: rockylinux:9 # --build-arg EE_BASE_IMAGE=... names another
dependencies:
  python_interpreter:
    package_system: python3.11
    python_path: /usr/bin/python3.11
  ansible_core:
    package_pip: ansible-core~=2.19.0 # the only release that kubespray 2.32 accepts; 2.31 needs 2.18 and ansible 11
  ansible_runner:
    package_pip: ansible-runner
  python: # kubespray's requirements
    - ansible~=12.3
    - bcrypt<6
    - cryptography
    - jmespath
    - netaddr
    - passlib
  system:
    - openssh-clients [platform:rpm]
  galaxy:
    collections:
      - name: collection/kubenodes-openstack-0.3.0.tar.gz
        type: file
additional_build_files:
  - src: kubenodes-openstack-0.3.0.tar.gz
    dest: collection
