---
# kubespray would add a voting member before it runs, and restart it later. Either costs a single member the quorum.
# A learner has no vote. kubespray's health check accepts one only until it starts, so its first start is skipped.
- name: Add the new etcd member as a learner
  hosts: "{{ kubenodes_machines | default([]) }}"
  gather_facts: false
  become: true
  vars_files: [vars/commands.yml, vars/new_member.yml]
  tasks:
    - name: List the members
      ansible.builtin.import_tasks: tasks/list_members.yml

    - name: Add the learner
      ansible.builtin.command: >-
        {{ kubenodes_etcdctl }} member add {{ inventory_hostname }} --learner --peer-urls {{ peer_url }}
      delegate_to: "{{ groups.etcd[0] }}"
      when: matching_members == []
      register: add_result
      until: add_result is success
      retries: 10
      changed_when: true

    - name: Promote the learner that an interrupted run started
      ansible.builtin.import_tasks: tasks/promote_learner.yml
      when: matching_members | selectattr('clientURLs', 'defined') | list != []

    - name: Skip etcd's first start
      ansible.builtin.shell: |
        set -e
        mkdir -p {{ kubenodes_etcd_drop_in | dirname }}
        cat >{{ kubenodes_etcd_drop_in }} <<'END'
        [Service]
        ExecCondition=/bin/sh -c '! rm /run/kubenodes-skip-etcd-start'
        END
        touch /run/kubenodes-skip-etcd-start
        systemctl daemon-reload
      when: matching_members | selectattr('clientURLs', 'defined') | list == []
      changed_when: true
