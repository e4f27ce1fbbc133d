---
- name: Destroy
  ansible.builtin.import_playbook: kubenodes.openstack.destroy
  vars:
    openstack_confirm: "{{ openstack_cluster_name }}"
