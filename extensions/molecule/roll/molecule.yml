---
ansible:
  playbooks:
    converge: converge.yml
scenario:
  name: roll
  test_sequence: [prepare, converge, idempotence, verify, destroy]
  converge_sequence: [prepare, converge]
