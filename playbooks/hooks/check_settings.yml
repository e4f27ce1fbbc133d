---
# Connects to no machine.
- name: Check kubespray's settings
  hosts: kube_control_plane[0]
  gather_facts: false
  become: false
  tasks:
    - name: Load kubespray's defaults
      ansible.builtin.include_role:
        name: kubespray_defaults
        public: true

    - name: Check that kubespray supports kube_version
      ansible.builtin.assert:
        that: kube_version | string in kubelet_checksums.amd64
        fail_msg: "kube_version is {{ kube_version }}, and this kubespray has: {{ kubelet_checksums.amd64 | join(', ') }}."
        quiet: true

    - name: Check that kube_version is the cluster's version
      ansible.builtin.assert:
        that: kubenodes_running_versions | difference([kube_version | string]) == []
        fail_msg: >-
          kube_version is {{ kube_version }}, but the masters run {{ kubenodes_running_versions | join(' and ') }}.
          Set kube_version to that version, or upgrade the cluster with kubespray first.
        quiet: true

    - name: Check that the built-in hooks can change this control plane
      ansible.builtin.assert:
        that:
          - etcd_deployment_type == 'host'
          - not etcd_events_cluster_enabled | bool
          - loadbalancer_apiserver is defined or loadbalancer_apiserver_localhost | bool
        fail_msg: >-
          The built-in hooks add and remove masters and etcd members only with etcd_deployment_type: host, without
          etcd_events_cluster_enabled, and with loadbalancer_apiserver or loadbalancer_apiserver_localhost.
          Set openstack_join_hook and openstack_leave_hook.
        quiet: true
      when: kubenodes_changes_control_plane
