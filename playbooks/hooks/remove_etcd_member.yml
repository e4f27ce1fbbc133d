---
# Runs on a member that stays, so the leaving machine may be dead.
- name: Remove the leaving etcd member
  hosts: etcd[0]
  gather_facts: false
  become: true
  vars_files: [vars/commands.yml]
  vars:
    leaving_members: >-
      {{ (member_list.stdout | from_json).members | selectattr('peerURLs.0', 'in', kubenodes_peer_urls) | list }}
    own_status: "{{ (endpoint_status.stdout | from_json)[0].Status }}"
  tasks:
    - name: List the members
      ansible.builtin.import_tasks: tasks/list_members.yml

    - name: Find the leader
      ansible.builtin.command: "{{ kubenodes_etcdctl }} endpoint status --write-out json"
      register: endpoint_status
      until: endpoint_status is success
      retries: 10
      changed_when: false

    - name: Transfer the leadership, which avoids an election
      ansible.builtin.command: >-
        {{ kubenodes_etcdctl }} --endpoints {{ item.clientURLs[0] }} move-leader {{ '%x' % own_status.header.member_id }}
      loop: "{{ leaving_members | selectattr('ID', '==', own_status.leader) | list }}"
      changed_when: true

    # etcd refuses until its peers have been connected for 5 s.
    - name: Remove the member
      ansible.builtin.command: "{{ kubenodes_etcdctl }} member remove {{ '%x' % item.ID }}"
      loop: "{{ leaving_members }}"
      register: remove_result
      until: remove_result is success or 'member not found' in remove_result.stderr
      failed_when: remove_result.rc != 0 and 'member not found' not in remove_result.stderr
      retries: 10
      changed_when: true
