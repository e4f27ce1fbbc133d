---
# Runs with --tags=nginx,haproxy. With those tags, cluster.yml would first validate and gather facts on every host again.
- name: Point the nodes' API proxies at the current masters
  hosts: k8s_cluster
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Load kubespray's defaults
      ansible.builtin.include_role:
        name: kubespray_defaults
        public: true
      tags: always

    - name: Run the tagged tasks of kubespray's role
      ansible.builtin.include_role:
        name: kubernetes/node # noqa: role-name[path]
      tags: always
