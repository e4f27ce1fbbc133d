---
- name: Converge
  hosts: all
  gather_facts: false
  tasks:
    - name: Stand in for the role under test
      ansible.builtin.debug:
        msg: "{{ inventory_hostname }} is {{ ansible_user }}@{{ ansible_host }}"
