---
namespace: kubenodes
name: openstack
version: 0.3.0
readme: README.md
authors:
  - The kubenodes.openstack maintainers
description: Machines for Kubernetes clusters on OpenStack, with typed boot volumes, tagged ports and no state file.
license:
  - GPL-3.0-or-later
tags: [cloud, openstack, kubernetes, kubespray]
dependencies: {}
build_ignore:
  - ".*"
  - "*/.*"
  - "*.tar.gz"
  - Makefile
  - pyproject.toml
  - changelogs/config.yaml
  - changelogs/fragments
  - docs/architecture.md
  - docs/sandbox.md
  - extensions/awx/context
  - extensions/molecule
  - tests
