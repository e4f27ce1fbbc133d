---
# Only `raw` is used, because kubespray has not installed Python yet.
- name: Prepare new machines for kubespray
  hosts: "{{ kubenodes_machines | default([]) }}"
  strategy: linear
  gather_facts: false
  become: true
  vars_files: [vars/commands.yml]
  tasks:
    - name: Wait for SSH and cloud-init
      # Status 2 stands for warnings.
      ansible.builtin.raw: "! command -v cloud-init || cloud-init status --wait --long || [ $? = 2 ]"
      vars:
        # The first five retries take 26 s, and each later one 30 s.
        ansible_ssh_retries: "{{ 5 + kubenodes_timeout // 30 }}"
      changed_when: false

    - name: Check that the data disks are mounted
      ansible.builtin.raw: "[ ! -e /etc/kubenodes/disks ] || /usr/local/sbin/kubenodes-disks check"
      changed_when: false

    # With these files, kubespray skips a master's join, the kubelet authenticates as the old Node, and etcd starts as a
    # removed member.
    - name: Rename the identity that an earlier machine left on a kept volume
      ansible.builtin.raw: |
        set -e
        cd /
        rename_path() { if [ -e "$1" ]; then mv "$1" "$1.before-$(date +%Y%m%d%H%M%S)" && echo "renamed $1"; fi; }
        if [ ! -e {{ kubenodes_config_dir | quote }}/kubelet.conf ]; then
          rename_path /var/lib/kubelet/config.yaml
          rename_path /var/lib/kubelet/pki
          [ -e /etc/etcd.env ] || rename_path {{ etcd_data_dir | default('/var/lib/etcd') | quote }}/member
        fi
      register: rename_result
      changed_when: "'renamed' in rename_result.stdout"

    # kubespray reads the first from a master's disk, and writes the second only to the nodes of a full run.
    - name: Write the cloud's CA certificate
      ansible.builtin.raw: >-
        mkdir -p {{ item.destination | dirname | quote }} &&
        printf '%s\n' {{ lookup('ansible.builtin.file', item.source) | quote }} >{{ item.destination | quote }}
      loop:
        - source: "{{ openstack_ca_file | default('') }}"
          destination: /etc/kubenodes/openstack-ca.pem
          is_needed: "{{ external_cloud_provider | default('') == 'openstack' }}"
        - source: "{{ cinder_cacert | default('') }}"
          destination: "{{ kubenodes_config_dir }}/cinder-cacert.pem"
          is_needed: "{{ cinder_csi_enabled | default(false) }}"
      when: item.source != '' and item.is_needed | bool
      changed_when: true
