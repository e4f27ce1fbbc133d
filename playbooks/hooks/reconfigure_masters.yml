---
# kubeadm writes the first master's and etcd's addresses once, and kubespray never updates them.
- name: Point each master at itself and at the current etcd members
  hosts: kube_control_plane
  gather_facts: false
  become: true
  serial: 1
  vars_files: [vars/commands.yml, vars/endpoints.yml]
  tasks:
    - name: Set the master's own address in its kubeconfig files
      ansible.builtin.shell: |
        set -e
        cd {{ kubenodes_config_dir | quote }}
        for file in admin.conf super-admin.conf kubelet.conf ~/.kube/config; do
          if grep -qsE 'server: https://[0-9[]' "$file" && ! grep -qF -e {{ own_url | quote }} -e //127.0.0.1: "$file"; then
            sed -i {{ ('s#server: https://.*#server: ' ~ own_url ~ '#') | quote }} "$file"
            echo "$file"
            [ "$file" != kubelet.conf ] || systemctl restart kubelet
          fi
        done
      vars:
        own_url: https://{{ own_endpoint }}
      when: loadbalancer_apiserver is not defined
      register: edit_result
      changed_when: edit_result.stdout != ''

    - name: Set the etcd members in the API server's manifest
      ansible.builtin.replace:
        path: "{{ kubenodes_config_dir }}/manifests/kube-apiserver.yaml"
        regexp: --etcd-servers=.*
        replace: "{{ etcd_argument }}"

    - name: Wait until the API server runs with them, before the next one restarts
      ansible.builtin.shell: >-
        grep -qsxzF -e {{ etcd_argument | quote }} /proc/$(pidof -s kube-apiserver)/cmdline &&
        {{ kubenodes_kubectl }} --server https://{{ own_endpoint }} get --raw /readyz
      register: ready_result
      until: ready_result is success
      retries: "{{ 1 + kubenodes_timeout // 5 }}"
      delay: 5
      changed_when: false

- name: Update the addresses that the next join reads
  hosts: kube_control_plane[0]
  gather_facts: false
  become: true
  vars_files: [vars/commands.yml, vars/endpoints.yml]
  vars:
    kubeadm_config: "{{ config_maps.results[0].stdout | from_yaml }}"
    desired_kubeadm_config: >-
      {{ kubeadm_config | combine({
           'etcd': {'external': {'endpoints': etcd_urls}},
           'apiServer': {'certSANs': (kubeadm_config.apiServer.certSANs
                                      + supplementary_addresses_in_ssl_keys | default([])) | unique},
           'controlPlaneEndpoint': kubeadm_config.controlPlaneEndpoint if loadbalancer_apiserver is defined
                                   else own_endpoint,
         }, recursive=true) }}
    cluster_info: "{{ config_maps.results[1].stdout }}"
    desired_cluster_info: "{{ cluster_info | regex_replace('server: .*', 'server: https://' ~ own_endpoint) }}"
  tasks:
    - name: Read kubeadm-config and cluster-info
      ansible.builtin.command: "{{ kubenodes_kubectl }} get configmap {{ item }}"
      loop:
        - --namespace kube-system kubeadm-config --output jsonpath={.data.ClusterConfiguration}
        - --namespace kube-public cluster-info --output jsonpath={.data.kubeconfig}
      register: config_maps
      changed_when: false

    - name: Write kubeadm-config
      ansible.builtin.command: >-
        {{ kubenodes_kubectl }} patch configmap --namespace kube-system kubeadm-config
        --patch {{ {'data': {'ClusterConfiguration': desired_kubeadm_config | to_nice_yaml}} | to_json | quote }}
      when: desired_kubeadm_config != kubeadm_config
      changed_when: true

    - name: Write cluster-info
      ansible.builtin.command: >-
        {{ kubenodes_kubectl }} patch configmap --namespace kube-public cluster-info
        --patch {{ {'data': {'kubeconfig': desired_cluster_info}} | to_json | quote }}
      when: loadbalancer_apiserver is not defined and desired_cluster_info != cluster_info
      changed_when: true
