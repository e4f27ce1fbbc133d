---
- name: Start etcd
  ansible.builtin.shell: rm -f {{ kubenodes_etcd_drop_in }} && systemctl daemon-reload && systemctl start etcd
  changed_when: true

# etcd refuses until the learner has caught up with the leader.
- name: Promote the learner
  ansible.builtin.command: "{{ kubenodes_etcdctl }} member promote {{ '%x' % item.ID }}"
  loop: "{{ matching_members | selectattr('isLearner', 'defined') | list }}"
  delegate_to: "{{ groups.etcd[0] }}"
  register: promote_result
  until: promote_result is success
  retries: "{{ 1 + kubenodes_timeout // 5 }}"
  delay: 5
  changed_when: true
