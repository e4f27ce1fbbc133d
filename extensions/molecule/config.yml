---
# The collection under test is the one on ANSIBLE_COLLECTIONS_PATH.
prerun: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/../shared/inventory.yml
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
  playbooks:
    converge: ../shared/provision.yml
    destroy: ../shared/destroy.yml
scenario:
  test_sequence: [converge, idempotence, verify, destroy]
  converge_sequence: [converge]
  destroy_sequence: [destroy]
