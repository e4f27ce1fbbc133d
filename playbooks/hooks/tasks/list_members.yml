---
# A request fails during a leader election.
- name: List the members
  ansible.builtin.command: "{{ kubenodes_etcdctl }} member list --write-out json"
  delegate_to: "{{ groups.etcd[0] }}"
  register: member_list
  until: member_list is success
  retries: 10
  changed_when: false
