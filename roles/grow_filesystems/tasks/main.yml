---
- name: Grow the filesystems to fill their disks
  ansible.builtin.script:
    cmd: >-
      grow-filesystems.sh
      {{ '--check' if ansible_check_mode else '' }}
      {{ '--root' if grow_filesystems_root | bool else '' }}
    executable: /bin/sh
  become: true
  check_mode: false # The script implements check mode with --check.
  register: grow_filesystems_result
  changed_when: grow_filesystems_result.stdout_lines | select('match', 'grow ') | list | length > 0

- name: Report the grown and skipped filesystems
  ansible.builtin.debug:
    msg: "{{ grow_filesystems_report }}"
  vars:
    grow_filesystems_report: "{{ grow_filesystems_result.stdout_lines | select('match', '(grow|skip) ') | list }}"
  when: grow_filesystems_report | length > 0
