# A cluster as format 1 wrote it: the variables, and the cloud's replies. Never regenerate or edit this file.
# Clusters like it exist, and every release must read them.
---
variables:
  openstack_cluster_name: prod
  image: ubuntu-24.04
  public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBNUyQgjQ5u/UkO6Wv4GQ2w9a6fxKmK1B01iG/rayksc demo
  floatingip_pool: public
  flavor_k8s_master: diskless.small
  flavor_k8s_node: diskless.small
  number_of_k8s_masters: 1
  az_list: [az1]
  master_server_group_policy: soft-anti-affinity
  master_allowed_remote_ips: [203.0.113.0/24]
  k8s_master_loadbalancer_enabled: true
  master_volume_type: ceph_ssd
  openstack_port_tags: {team: db}
  openstack_allowed_address_pairs: true
  openstack_metadata: {team: db}
  node_user_data: '#cloud-config

    packages: [jq]

    '
  node_kubelet_volume: {size: 10}
  node_volumes:
  - {name: data, size: 1, mount: /data, delete_on_termination: false}
  k8s_nodes:
    a:
      floating_ip: false
      cloudinit:
        extra_partitions:
        - {volume_path: /dev/vdb, partition_path: /dev/vdb1, partition_start: 0%, partition_end: 100%, mount_path: /srv}
        netplan_critical_dhcp_interface: ens3
project_id: cdc95c6f9b9c454186ecc7934188f6d5
replies:
  /servers/detail:
    servers:
    - accessIPv4: ''
      accessIPv6: ''
      addresses:
        prod-network:
        - {version: 4, addr: 10.0.0.127, 'OS-EXT-IPS:type': fixed, 'OS-EXT-IPS-MAC:mac_addr': 'fa:16:3e:fe:31:af'}
      created: '2027-01-02T15:49:11Z'
      flavor:
        vcpus: 2
        ram: 4096
        disk: 0
        ephemeral: 0
        swap: 0
        original_name: diskless.small
        extra_specs: {}
      hostId: a247794d6c06d06a592ba558a1eee1174f03265a8ea5de22b461aabf
      id: 43f6ecd0-321a-48de-b96e-362d14bb18c1
      image: ''
      metadata: {team: db, KubernetesCluster: prod, kubenodes.format: '1', kubenodes.cluster: prod, kubenodes.group: k8s-nodes,
        kubenodes.slot: a, kubenodes.machine: prod-k8s-node-a, kubenodes.record.0: '{"disks":[{"name":"root","storage":"volume"},{"filesystem":"ext4","mount":"/var/lib/kubelet","name":"kubelet","storage":"volume"},{"filesystem":"ext4","mount":"/data","name":"data","storage":"volume"}],"guest":"iohwyhusisoa","host":{"etcd":false,"generati',
        kubenodes.record.1: 'on":1,"role":"node","ssh_user":"ubuntu"},"image_id":"c11d7b75-2da8-4424-9ada-5714f7e73b98","metadata_keys":["team"]}'}
      name: prod-k8s-node-a
      status: ACTIVE
      updated: '2027-01-02T15:49:27Z'
      OS-DCF:diskConfig: MANUAL
      progress: 0
      OS-EXT-AZ:availability_zone: az1
      config_drive: ''
      key_name: kubenodes1_prod_yk4f4a6t5q_jrwe3r57qx
      OS-SRV-USG:launched_at: '2027-01-02T15:49:26.000000'
      OS-SRV-USG:terminated_at: null
      OS-EXT-STS:task_state: null
      OS-EXT-STS:vm_state: active
      OS-EXT-STS:power_state: 1
      os-extended-volumes:volumes_attached:
      - {id: 06cf3586-3fe0-4295-b15d-19aadcaaf05a, delete_on_termination: true}
      - {id: 1909741b-6cb9-4654-8867-05a33937edbd, delete_on_termination: false}
      - {id: ec900895-16bd-4a73-a5f1-217a965d9db9, delete_on_termination: true}
      locked: false
      description: null
      tags: [kubenodes.cluster=prod]
      trusted_image_certificates: null
      locked_reason: null
      security_groups:
      - {name: prod-k8s-worker}
      - {name: prod-k8s}
    - accessIPv4: ''
      accessIPv6: ''
      addresses:
        prod-network:
        - {version: 4, addr: 10.0.0.237, 'OS-EXT-IPS:type': fixed, 'OS-EXT-IPS-MAC:mac_addr': 'fa:16:3e:9c:c3:f7'}
        - {version: 4, addr: 198.18.0.17, 'OS-EXT-IPS:type': floating, 'OS-EXT-IPS-MAC:mac_addr': 'fa:16:3e:9c:c3:f7'}
      created: '2027-01-02T15:49:09Z'
      flavor:
        vcpus: 2
        ram: 4096
        disk: 0
        ephemeral: 0
        swap: 0
        original_name: diskless.small
        extra_specs: {}
      hostId: a247794d6c06d06a592ba558a1eee1174f03265a8ea5de22b461aabf
      id: ea185c45-6eb8-4e46-bb83-5e5c88d30ed3
      image: ''
      metadata: {team: db, KubernetesCluster: prod, kubenodes.format: '1', kubenodes.cluster: prod, kubenodes.group: k8s-master,
        kubenodes.slot: '1', kubenodes.machine: prod-k8s-master-1, kubenodes.record.0: '{"disks":[{"name":"root","storage":"volume"}],"host":{"etcd":true,"etcd_member_name":"prod-k8s-master-1","generation":1,"role":"master","ssh_user":"ubuntu"},"image_id":"c11d7b75-2da8-4424-9ada-5714f7e73b98","metadata_keys":["team"]}'}
      name: prod-k8s-master-1
      status: ACTIVE
      updated: '2027-01-02T15:49:27Z'
      OS-DCF:diskConfig: MANUAL
      progress: 0
      OS-EXT-AZ:availability_zone: az1
      config_drive: ''
      key_name: kubenodes1_prod_yk4f4a6t5q_jrwe3r57qx
      OS-SRV-USG:launched_at: '2027-01-02T15:49:27.000000'
      OS-SRV-USG:terminated_at: null
      OS-EXT-STS:task_state: null
      OS-EXT-STS:vm_state: active
      OS-EXT-STS:power_state: 1
      os-extended-volumes:volumes_attached:
      - {id: d4d79d3c-19bb-4fdd-9e1a-69454f5b6664, delete_on_termination: true}
      locked: false
      description: null
      tags: [kubenodes.cluster=prod]
      trusted_image_certificates: null
      locked_reason: null
      security_groups:
      - {name: prod-k8s-master}
      - {name: prod-k8s}
  /flavors/detail:
    flavors:
    - id: 8f1701bf-43e4-4838-b5d0-eeb189882460
      name: diskless.small
      ram: 4096
      disk: 0
      swap: 0
      OS-FLV-EXT-DATA:ephemeral: 0
      OS-FLV-DISABLED:disabled: false
      vcpus: 2
      os-flavor-access:is_public: true
      rxtx_factor: 1.0
      description: null
      extra_specs: {}
  /os-keypairs:
    keypairs:
    - keypair: {name: kubenodes1_prod_yk4f4a6t5q_jrwe3r57qx, public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBNUyQgjQ5u/UkO6Wv4GQ2w9a6fxKmK1B01iG/rayksc,
        fingerprint: '18:1c:2f:96:4c:e7:01:6e:e4:d3:88:c0:aa:8b:fd:10', type: ssh}
  /os-server-groups:
    server_groups:
    - id: 73bbddfb-d519-462a-a1af-bbfe98fa96da
      name: kubenodes/1 cluster=prod group=master
      policy: soft-anti-affinity
      rules: {}
      members: [ea185c45-6eb8-4e46-bb83-5e5c88d30ed3]
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
  /volumes/detail:
    volumes:
    - id: 1909741b-6cb9-4654-8867-05a33937edbd
      status: in-use
      size: 1
      availability_zone: nova
      created_at: '2027-01-02T15:48:48.000000'
      updated_at: '2027-01-02T15:49:18.000000'
      name: prod-k8s-node-a-data
      description: null
      volume_type: __DEFAULT__
      snapshot_id: null
      source_volid: null
      metadata: {kubenodes.format: '1', kubenodes.cluster: prod, kubenodes.group: k8s-nodes, kubenodes.slot: a, kubenodes.machine: prod-k8s-node-a,
        kubenodes.purpose: data, kubenodes.size: '1', kubenodes.zone: az1, kubenodes.keep: 'true', KubernetesCluster: prod}
      bootable: 'false'
      encrypted: false
      replication_status: null
      consistencygroup_id: null
      multiattach: false
      attachments:
      - {id: 1909741b-6cb9-4654-8867-05a33937edbd, attachment_id: 0a7f1782-ee57-4379-a26a-87a1387f94b3, volume_id: 1909741b-6cb9-4654-8867-05a33937edbd,
        server_id: 43f6ecd0-321a-48de-b96e-362d14bb18c1, host_name: null, device: /dev/sdc, attached_at: '2027-01-02T15:49:18.000000'}
      group_id: null
      shared_targets: true
      service_uuid: c5cbfbac-cad6-4aec-8d14-3174cb960188
      os-vol-tenant-attr:tenant_id: cdc95c6f9b9c454186ecc7934188f6d5
    - id: ec900895-16bd-4a73-a5f1-217a965d9db9
      status: in-use
      size: 10
      availability_zone: nova
      created_at: '2027-01-02T15:48:47.000000'
      updated_at: '2027-01-02T15:49:17.000000'
      name: prod-k8s-node-a-kubelet
      description: null
      volume_type: __DEFAULT__
      snapshot_id: null
      source_volid: null
      metadata: {kubenodes.cluster: prod, kubenodes.zone: az1, kubenodes.size: '10', kubenodes.purpose: kubelet, kubenodes.machine: prod-k8s-node-a,
        kubenodes.slot: a, kubenodes.group: k8s-nodes, kubenodes.format: '1', KubernetesCluster: prod}
      bootable: 'false'
      encrypted: false
      replication_status: null
      consistencygroup_id: null
      multiattach: false
      attachments:
      - {id: ec900895-16bd-4a73-a5f1-217a965d9db9, attachment_id: 740ba9ef-24a4-4879-a652-bc202d0fe0e7, volume_id: ec900895-16bd-4a73-a5f1-217a965d9db9,
        server_id: 43f6ecd0-321a-48de-b96e-362d14bb18c1, host_name: null, device: /dev/sdb, attached_at: '2027-01-02T15:49:17.000000'}
      group_id: null
      shared_targets: true
      service_uuid: c5cbfbac-cad6-4aec-8d14-3174cb960188
      os-vol-tenant-attr:tenant_id: cdc95c6f9b9c454186ecc7934188f6d5
    - id: d4d79d3c-19bb-4fdd-9e1a-69454f5b6664
      status: in-use
      size: 50
      availability_zone: nova
      created_at: '2027-01-02T15:48:47.000000'
      updated_at: '2027-01-02T15:49:12.000000'
      name: prod-k8s-master-1-root
      description: null
      volume_type: ceph_ssd
      snapshot_id: null
      source_volid: null
      metadata: {KubernetesCluster: prod, kubenodes.image: c11d7b75-2da8-4424-9ada-5714f7e73b98, kubenodes.zone: az1, kubenodes.size: '50',
        kubenodes.purpose: root, kubenodes.machine: prod-k8s-master-1, kubenodes.slot: '1', kubenodes.group: k8s-master, kubenodes.cluster: prod,
        kubenodes.format: '1'}
      bootable: 'true'
      encrypted: false
      replication_status: null
      consistencygroup_id: null
      multiattach: false
      attachments:
      - {id: d4d79d3c-19bb-4fdd-9e1a-69454f5b6664, attachment_id: 7da1c09a-fe42-49ad-b251-88547157ee50, volume_id: d4d79d3c-19bb-4fdd-9e1a-69454f5b6664,
        server_id: ea185c45-6eb8-4e46-bb83-5e5c88d30ed3, host_name: null, device: /dev/sda, attached_at: '2027-01-02T15:49:12.000000'}
      group_id: null
      shared_targets: true
      service_uuid: c5cbfbac-cad6-4aec-8d14-3174cb960188
      os-vol-tenant-attr:tenant_id: cdc95c6f9b9c454186ecc7934188f6d5
      volume_image_metadata: {image_id: c11d7b75-2da8-4424-9ada-5714f7e73b98, image_name: ubuntu-24.04, checksum: 20ccc796638f1627d6ba4b011fa51dad,
        container_format: bare, disk_format: qcow2, min_disk: '0', min_ram: '0', size: '65536'}
    - id: 06cf3586-3fe0-4295-b15d-19aadcaaf05a
      status: in-use
      size: 50
      availability_zone: nova
      created_at: '2027-01-02T15:48:47.000000'
      updated_at: '2027-01-02T15:49:17.000000'
      name: prod-k8s-node-a-root
      description: null
      volume_type: __DEFAULT__
      snapshot_id: null
      source_volid: null
      metadata: {KubernetesCluster: prod, kubenodes.format: '1', kubenodes.cluster: prod, kubenodes.group: k8s-nodes, kubenodes.slot: a,
        kubenodes.machine: prod-k8s-node-a, kubenodes.purpose: root, kubenodes.size: '50', kubenodes.zone: az1, kubenodes.image: c11d7b75-2da8-4424-9ada-5714f7e73b98}
      bootable: 'true'
      encrypted: false
      replication_status: null
      consistencygroup_id: null
      multiattach: false
      attachments:
      - {id: 06cf3586-3fe0-4295-b15d-19aadcaaf05a, attachment_id: 816b13be-3b29-494f-ac19-e62678325167, volume_id: 06cf3586-3fe0-4295-b15d-19aadcaaf05a,
        server_id: 43f6ecd0-321a-48de-b96e-362d14bb18c1, host_name: null, device: /dev/sda, attached_at: '2027-01-02T15:49:17.000000'}
      group_id: null
      shared_targets: true
      service_uuid: c5cbfbac-cad6-4aec-8d14-3174cb960188
      os-vol-tenant-attr:tenant_id: cdc95c6f9b9c454186ecc7934188f6d5
      volume_image_metadata: {image_id: c11d7b75-2da8-4424-9ada-5714f7e73b98, image_name: ubuntu-24.04, checksum: 20ccc796638f1627d6ba4b011fa51dad,
        container_format: bare, disk_format: qcow2, min_disk: '0', min_ram: '0', size: '65536'}
  /types:
    volume_types:
    - id: 1020056f-a318-4ec5-a4bc-b233beed0dc5
      name: ceph_ssd
      is_public: true
      description: null
      extra_specs: {}
      os-volume-type-access:is_public: true
  /snapshots:
    snapshots: []
  /images:
    images:
    - name: ubuntu-24.04
      disk_format: qcow2
      container_format: bare
      visibility: public
      size: 65536
      virtual_size: 3758096384
      status: active
      checksum: 20ccc796638f1627d6ba4b011fa51dad
      protected: false
      min_ram: 0
      min_disk: 0
      owner: ca83936ce1554166b85fcb4caa81a79f
      os_hidden: false
      os_hash_algo: sha512
      os_hash_value: 02c3120d87fc9c4957a97c27a345a5b66acd4b0df504e219836ceeaaa504637247b756ee7fad8f4d9b25e12eacb9a7e5757046c64642cdc041cf6b7232960aa4
      id: c11d7b75-2da8-4424-9ada-5714f7e73b98
      created_at: '2027-01-02T15:18:47Z'
      updated_at: '2027-01-02T15:18:47Z'
      tags: []
      stores: disk
  /ports:
    ports:
    - id: 74645313-2eaa-4560-9af5-c897667ad350
      name: ''
      network_id: 6ba291d3-5867-4cfc-b2d4-5e998744b837
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      mac_address: fa:16:3e:95:b2:36
      admin_state_up: true
      status: DOWN
      device_id: cd2f9760-5b4e-4cfb-ba63-3fc55639f15e
      device_owner: network:router_interface
      fixed_ips:
      - {subnet_id: 399d3134-a0f1-46a0-8bb6-2a94718a3cbb, ip_address: 10.0.0.1}
      allowed_address_pairs: []
      extra_dhcp_opts: []
      security_groups: []
      description: ''
      binding:vnic_type: normal
      port_security_enabled: false
      dns_name: ''
      dns_assignment:
      - {ip_address: 10.0.0.1, hostname: host-10-0-0-1, fqdn: host-10-0-0-1.sandbox.test.}
      tags: []
      created_at: '2027-01-02T15:48:59Z'
      updated_at: '2027-01-02T15:49:06Z'
      revision_number: 1
    - id: 77be2d00-1d4c-4639-898e-1f1275151dea
      name: prod-k8s-master-1
      network_id: 6ba291d3-5867-4cfc-b2d4-5e998744b837
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      mac_address: fa:16:3e:9c:c3:f7
      admin_state_up: true
      status: ACTIVE
      device_id: ea185c45-6eb8-4e46-bb83-5e5c88d30ed3
      device_owner: compute:az1
      fixed_ips:
      - {subnet_id: 399d3134-a0f1-46a0-8bb6-2a94718a3cbb, ip_address: 10.0.0.237}
      allowed_address_pairs:
      - {mac_address: 'fa:16:3e:9c:c3:f7', ip_address: 10.233.0.0/18}
      - {mac_address: 'fa:16:3e:9c:c3:f7', ip_address: 10.233.64.0/18}
      extra_dhcp_opts: []
      security_groups: [2149fe25-40d1-4d47-8bd5-1f26eb8cf55b, 58bd1a17-b86b-49e0-abb7-bd08c27a17ad]
      description: kubenodes/1 cluster=prod group=k8s-master slot=1 machine=prod-k8s-master-1 own=gb51WcM2n.pKxgMdl6f.ti7sz
      binding:vnic_type: normal
      port_security_enabled: true
      dns_name: prod-k8s-master-1
      dns_assignment:
      - {ip_address: 10.0.0.237, hostname: prod-k8s-master-1, fqdn: prod-k8s-master-1.sandbox.test.}
      tags: [InstanceGroup=k8s-master, KubernetesCluster=prod, PortName=1, team=db]
      created_at: '2027-01-02T15:48:56Z'
      updated_at: '2027-01-02T15:49:23Z'
      revision_number: 5
    - id: 7d9868d3-d320-479b-a4d0-740021b9da02
      name: prod-k8s-node-a
      network_id: 6ba291d3-5867-4cfc-b2d4-5e998744b837
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      mac_address: fa:16:3e:fe:31:af
      admin_state_up: true
      status: ACTIVE
      device_id: 43f6ecd0-321a-48de-b96e-362d14bb18c1
      device_owner: compute:az1
      fixed_ips:
      - {subnet_id: 399d3134-a0f1-46a0-8bb6-2a94718a3cbb, ip_address: 10.0.0.127}
      allowed_address_pairs:
      - {mac_address: 'fa:16:3e:fe:31:af', ip_address: 10.233.0.0/18}
      - {mac_address: 'fa:16:3e:fe:31:af', ip_address: 10.233.64.0/18}
      extra_dhcp_opts: []
      security_groups: [471aa04c-c7ad-437d-b72e-2535a3c0c4fb, 58bd1a17-b86b-49e0-abb7-bd08c27a17ad]
      description: kubenodes/1 cluster=prod group=k8s-nodes slot=a machine=prod-k8s-node-a own=g2qX7b51W.pKxgMdl6f.ti7sz
      binding:vnic_type: normal
      port_security_enabled: true
      dns_name: prod-k8s-node-a
      dns_assignment:
      - {ip_address: 10.0.0.127, hostname: prod-k8s-node-a, fqdn: prod-k8s-node-a.sandbox.test.}
      tags: [InstanceGroup=k8s-nodes, KubernetesCluster=prod, PortName=k8s-node-a, team=db]
      created_at: '2027-01-02T15:48:57Z'
      updated_at: '2027-01-02T15:49:24Z'
      revision_number: 5
    - id: 8d1e245e-3107-49c3-a0e0-4f442718a878
      name: prod-api-loadbalancer
      network_id: 6ba291d3-5867-4cfc-b2d4-5e998744b837
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      mac_address: fa:16:3e:d4:e0:4d
      admin_state_up: true
      status: DOWN
      device_id: ''
      device_owner: ''
      fixed_ips:
      - {subnet_id: 399d3134-a0f1-46a0-8bb6-2a94718a3cbb, ip_address: 10.0.0.199}
      allowed_address_pairs: []
      extra_dhcp_opts: []
      security_groups: [905524ee-5380-4821-8a0e-bea4d26f174b]
      description: kubenodes/1 cluster=prod machine=prod-api-loadbalancer purpose=vip
      binding:vnic_type: normal
      port_security_enabled: true
      dns_name: ''
      dns_assignment:
      - {ip_address: 10.0.0.199, hostname: host-10-0-0-199, fqdn: host-10-0-0-199.sandbox.test.}
      tags: [KubernetesCluster=prod]
      created_at: '2027-01-02T15:48:58Z'
      updated_at: '2027-01-02T15:49:26Z'
      revision_number: 3
    - id: a7294d92-fa3f-43d4-88a2-3cf991911b8b
      name: octavia-lb-vrrp-7ac36985-3784-4bce-841a-b87d50a1c4bb
      network_id: 6ba291d3-5867-4cfc-b2d4-5e998744b837
      project_id: ca83936ce1554166b85fcb4caa81a79f
      mac_address: fa:16:3e:aa:04:5c
      admin_state_up: true
      status: DOWN
      device_id: c413f898-c5f0-4a91-b8f4-283b38f80286
      device_owner: Octavia
      fixed_ips:
      - {subnet_id: 399d3134-a0f1-46a0-8bb6-2a94718a3cbb, ip_address: 10.0.0.85}
      allowed_address_pairs:
      - {mac_address: 'fa:16:3e:aa:04:5c', ip_address: 10.0.0.199}
      extra_dhcp_opts: []
      security_groups: [905524ee-5380-4821-8a0e-bea4d26f174b]
      description: ''
      binding:vnic_type: normal
      port_security_enabled: true
      dns_name: ''
      dns_assignment:
      - {ip_address: 10.0.0.85, hostname: host-10-0-0-85, fqdn: host-10-0-0-85.sandbox.test.}
      tags: []
      created_at: '2027-01-02T15:49:29Z'
      updated_at: '2027-01-02T15:49:40Z'
      revision_number: 4
  /floatingips:
    floatingips:
    - id: 59d35d7f-4e0c-4e09-ae2a-e18d7e93811d
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      floating_ip_address: 198.18.0.17
      floating_network_id: b4a2592a-b153-4df6-8574-68752082cf37
      router_id: cd2f9760-5b4e-4cfb-ba63-3fc55639f15e
      port_id: 77be2d00-1d4c-4639-898e-1f1275151dea
      fixed_ip_address: 10.0.0.237
      status: DOWN
      description: kubenodes/1 cluster=prod group=k8s-master slot=1 machine=prod-k8s-master-1
      port_details: {name: prod-k8s-master-1, network_id: 6ba291d3-5867-4cfc-b2d4-5e998744b837, mac_address: 'fa:16:3e:9c:c3:f7',
        admin_state_up: true, status: ACTIVE, device_id: ea185c45-6eb8-4e46-bb83-5e5c88d30ed3, device_owner: 'compute:az1'}
      dns_domain: ''
      dns_name: ''
      tags: []
      created_at: '2027-01-02T15:49:15Z'
      updated_at: '2027-01-02T15:49:15Z'
      revision_number: 0
    - id: 99bcd053-adc4-4a44-a7c2-70edd8372915
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      floating_ip_address: 198.18.1.141
      floating_network_id: b4a2592a-b153-4df6-8574-68752082cf37
      router_id: cd2f9760-5b4e-4cfb-ba63-3fc55639f15e
      port_id: 8d1e245e-3107-49c3-a0e0-4f442718a878
      fixed_ip_address: 10.0.0.199
      status: DOWN
      description: kubenodes/1 cluster=prod machine=prod-api-loadbalancer purpose=vip
      port_details: {name: prod-api-loadbalancer, network_id: 6ba291d3-5867-4cfc-b2d4-5e998744b837, mac_address: 'fa:16:3e:d4:e0:4d',
        admin_state_up: true, status: DOWN, device_id: '', device_owner: ''}
      dns_domain: ''
      dns_name: ''
      tags: []
      created_at: '2027-01-02T15:49:14Z'
      updated_at: '2027-01-02T15:49:14Z'
      revision_number: 0
  /networks:
    networks:
    - id: 6ba291d3-5867-4cfc-b2d4-5e998744b837
      name: prod-network
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      admin_state_up: true
      mtu: 1450
      status: ACTIVE
      subnets: [399d3134-a0f1-46a0-8bb6-2a94718a3cbb]
      shared: false
      availability_zone_hints: []
      availability_zones: []
      ipv4_address_scope: null
      ipv6_address_scope: null
      router:external: false
      qinq: false
      vlan_transparent: false
      description: kubenodes/1 cluster=prod purpose=network
      port_security_enabled: true
      dns_domain: ''
      tags: []
      created_at: '2027-01-02T15:48:47Z'
      updated_at: '2027-01-02T15:48:51Z'
      revision_number: 2
    - id: b4a2592a-b153-4df6-8574-68752082cf37
      name: public
      project_id: ca83936ce1554166b85fcb4caa81a79f
      admin_state_up: true
      mtu: 1450
      status: ACTIVE
      subnets: [95127445-b324-47c1-a53f-c281b3c42d89]
      shared: false
      availability_zone_hints: []
      availability_zones: []
      ipv4_address_scope: null
      ipv6_address_scope: null
      router:external: true
      qinq: false
      vlan_transparent: false
      description: ''
      port_security_enabled: true
      dns_domain: ''
      is_default: false
      tags: []
      created_at: '2027-01-02T15:18:47Z'
      updated_at: '2027-01-02T15:18:47Z'
      revision_number: 2
  /subnets:
    subnets:
    - id: 399d3134-a0f1-46a0-8bb6-2a94718a3cbb
      name: prod-internal-network
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      network_id: 6ba291d3-5867-4cfc-b2d4-5e998744b837
      ip_version: 4
      subnetpool_id: null
      enable_dhcp: true
      ipv6_ra_mode: null
      ipv6_address_mode: null
      gateway_ip: 10.0.0.1
      cidr: 10.0.0.0/24
      allocation_pools:
      - {start: 10.0.0.2, end: 10.0.0.254}
      host_routes: []
      dns_nameservers: []
      description: kubenodes/1 cluster=prod purpose=ipv4
      router:external: false
      service_types: []
      tags: []
      created_at: '2027-01-02T15:48:51Z'
      updated_at: '2027-01-02T15:48:51Z'
      revision_number: 0
    - id: 95127445-b324-47c1-a53f-c281b3c42d89
      name: ''
      project_id: ca83936ce1554166b85fcb4caa81a79f
      network_id: b4a2592a-b153-4df6-8574-68752082cf37
      ip_version: 4
      subnetpool_id: null
      enable_dhcp: false
      ipv6_ra_mode: null
      ipv6_address_mode: null
      gateway_ip: 198.18.0.1
      cidr: 198.18.0.0/16
      allocation_pools:
      - {start: 198.18.0.2, end: 198.18.255.254}
      host_routes: []
      dns_nameservers: []
      description: ''
      router:external: true
      service_types: []
      tags: []
      created_at: '2027-01-02T15:18:47Z'
      updated_at: '2027-01-02T15:18:47Z'
      revision_number: 0
  /routers:
    routers:
    - id: cd2f9760-5b4e-4cfb-ba63-3fc55639f15e
      name: prod-router
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      admin_state_up: true
      status: ACTIVE
      external_gateway_info:
        network_id: b4a2592a-b153-4df6-8574-68752082cf37
        external_fixed_ips:
        - {subnet_id: 95127445-b324-47c1-a53f-c281b3c42d89, ip_address: 198.18.4.22}
        enable_snat: true
      description: kubenodes/1 cluster=prod purpose=router
      availability_zones: []
      availability_zone_hints: []
      routes: []
      flavor_id: null
      tags: []
      created_at: '2027-01-02T15:48:46Z'
      updated_at: '2027-01-02T15:49:01Z'
      revision_number: 3
  /security-groups:
    security_groups:
    - id: 2149fe25-40d1-4d47-8bd5-1f26eb8cf55b
      name: prod-k8s-master
      stateful: true
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      description: kubenodes/1 cluster=prod purpose=k8s-master
      shared: false
      security_group_rules:
      - id: 63f41a0a-864e-431b-8178-1ee326496e1d
        project_id: cdc95c6f9b9c454186ecc7934188f6d5
        security_group_id: 2149fe25-40d1-4d47-8bd5-1f26eb8cf55b
        ethertype: IPv4
        direction: egress
        protocol: null
        port_range_min: null
        port_range_max: null
        remote_ip_prefix: null
        remote_address_group_id: null
        normalized_cidr: null
        remote_group_id: null
        standard_attr_id: 2361
        belongs_to_default_sg: null
        description: null
        tags: []
        created_at: '2027-01-02T15:48:48Z'
        updated_at: '2027-01-02T15:48:48Z'
        revision_number: 0
      - id: db1832b3-b166-4800-938a-e26425ab6fd1
        project_id: cdc95c6f9b9c454186ecc7934188f6d5
        security_group_id: 2149fe25-40d1-4d47-8bd5-1f26eb8cf55b
        ethertype: IPv4
        direction: ingress
        protocol: tcp
        port_range_min: 6443
        port_range_max: 6443
        remote_ip_prefix: 203.0.113.0/24
        remote_address_group_id: null
        normalized_cidr: 203.0.113.0/24
        remote_group_id: null
        standard_attr_id: 2385
        belongs_to_default_sg: null
        description: kubenodes/1 cluster=prod
        tags: []
        created_at: '2027-01-02T15:48:52Z'
        updated_at: '2027-01-02T15:48:52Z'
        revision_number: 0
      - id: e8623f05-8373-4ea8-955a-00acd6c0a08f
        project_id: cdc95c6f9b9c454186ecc7934188f6d5
        security_group_id: 2149fe25-40d1-4d47-8bd5-1f26eb8cf55b
        ethertype: IPv6
        direction: egress
        protocol: null
        port_range_min: null
        port_range_max: null
        remote_ip_prefix: null
        remote_address_group_id: null
        normalized_cidr: null
        remote_group_id: null
        standard_attr_id: 2358
        belongs_to_default_sg: null
        description: null
        tags: []
        created_at: '2027-01-02T15:48:47Z'
        updated_at: '2027-01-02T15:48:47Z'
        revision_number: 0
      - id: eb55a6c9-bdda-44b5-91aa-08f78816939d
        project_id: cdc95c6f9b9c454186ecc7934188f6d5
        security_group_id: 2149fe25-40d1-4d47-8bd5-1f26eb8cf55b
        ethertype: IPv4
        direction: ingress
        protocol: tcp
        port_range_min: 6443
        port_range_max: 6443
        remote_ip_prefix: 10.0.0.0/24
        remote_address_group_id: null
        normalized_cidr: 10.0.0.0/24
        remote_group_id: null
        standard_attr_id: 2387
        belongs_to_default_sg: null
        description: kubenodes/1 cluster=prod
        tags: []
        created_at: '2027-01-02T15:48:52Z'
        updated_at: '2027-01-02T15:48:52Z'
        revision_number: 0
      tags: []
      created_at: '2027-01-02T15:48:46Z'
      updated_at: '2027-01-02T15:48:52Z'
      revision_number: 2
    - id: 471aa04c-c7ad-437d-b72e-2535a3c0c4fb
      name: prod-k8s-worker
      stateful: true
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      description: kubenodes/1 cluster=prod purpose=k8s-worker
      shared: false
      security_group_rules:
      - id: 567f51ad-d023-4ac3-a371-0011d8cdb97c
        project_id: cdc95c6f9b9c454186ecc7934188f6d5
        security_group_id: 471aa04c-c7ad-437d-b72e-2535a3c0c4fb
        ethertype: IPv6
        direction: egress
        protocol: null
        port_range_min: null
        port_range_max: null
        remote_ip_prefix: null
        remote_address_group_id: null
        normalized_cidr: null
        remote_group_id: null
        standard_attr_id: 2357
        belongs_to_default_sg: null
        description: null
        tags: []
        created_at: '2027-01-02T15:48:47Z'
        updated_at: '2027-01-02T15:48:47Z'
        revision_number: 0
      - id: 6cdc3091-cab9-4fc4-a876-959f18e8f425
        project_id: cdc95c6f9b9c454186ecc7934188f6d5
        security_group_id: 471aa04c-c7ad-437d-b72e-2535a3c0c4fb
        ethertype: IPv4
        direction: egress
        protocol: null
        port_range_min: null
        port_range_max: null
        remote_ip_prefix: null
        remote_address_group_id: null
        normalized_cidr: null
        remote_group_id: null
        standard_attr_id: 2359
        belongs_to_default_sg: null
        description: null
        tags: []
        created_at: '2027-01-02T15:48:48Z'
        updated_at: '2027-01-02T15:48:48Z'
        revision_number: 0
      tags: []
      created_at: '2027-01-02T15:48:46Z'
      updated_at: '2027-01-02T15:48:47Z'
      revision_number: 1
    - id: 58bd1a17-b86b-49e0-abb7-bd08c27a17ad
      name: prod-k8s
      stateful: true
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      description: kubenodes/1 cluster=prod purpose=k8s
      shared: false
      security_group_rules:
      - id: 2bb489db-4040-43f3-9cf4-36ab1b7b145a
        project_id: cdc95c6f9b9c454186ecc7934188f6d5
        security_group_id: 58bd1a17-b86b-49e0-abb7-bd08c27a17ad
        ethertype: IPv4
        direction: ingress
        protocol: null
        port_range_min: null
        port_range_max: null
        remote_ip_prefix: null
        remote_address_group_id: null
        normalized_cidr: null
        remote_group_id: 58bd1a17-b86b-49e0-abb7-bd08c27a17ad
        standard_attr_id: 2378
        belongs_to_default_sg: null
        description: kubenodes/1 cluster=prod
        tags: []
        created_at: '2027-01-02T15:48:51Z'
        updated_at: '2027-01-02T15:48:51Z'
        revision_number: 0
      - id: 4b15f67a-94a3-4e44-a142-adf2ca98b016
        project_id: cdc95c6f9b9c454186ecc7934188f6d5
        security_group_id: 58bd1a17-b86b-49e0-abb7-bd08c27a17ad
        ethertype: IPv6
        direction: egress
        protocol: null
        port_range_min: null
        port_range_max: null
        remote_ip_prefix: null
        remote_address_group_id: null
        normalized_cidr: null
        remote_group_id: null
        standard_attr_id: 2354
        belongs_to_default_sg: null
        description: null
        tags: []
        created_at: '2027-01-02T15:48:47Z'
        updated_at: '2027-01-02T15:48:47Z'
        revision_number: 0
      - id: d84d9ca5-3c94-4c58-8c95-dd96835490d6
        project_id: cdc95c6f9b9c454186ecc7934188f6d5
        security_group_id: 58bd1a17-b86b-49e0-abb7-bd08c27a17ad
        ethertype: IPv4
        direction: egress
        protocol: null
        port_range_min: null
        port_range_max: null
        remote_ip_prefix: null
        remote_address_group_id: null
        normalized_cidr: null
        remote_group_id: null
        standard_attr_id: 2356
        belongs_to_default_sg: null
        description: null
        tags: []
        created_at: '2027-01-02T15:48:47Z'
        updated_at: '2027-01-02T15:48:47Z'
        revision_number: 0
      - id: de75d4cc-88ae-4ec9-867c-d62deb2336f6
        project_id: cdc95c6f9b9c454186ecc7934188f6d5
        security_group_id: 58bd1a17-b86b-49e0-abb7-bd08c27a17ad
        ethertype: IPv6
        direction: ingress
        protocol: null
        port_range_min: null
        port_range_max: null
        remote_ip_prefix: null
        remote_address_group_id: null
        normalized_cidr: null
        remote_group_id: 58bd1a17-b86b-49e0-abb7-bd08c27a17ad
        standard_attr_id: 2381
        belongs_to_default_sg: null
        description: kubenodes/1 cluster=prod
        tags: []
        created_at: '2027-01-02T15:48:51Z'
        updated_at: '2027-01-02T15:48:51Z'
        revision_number: 0
      tags: []
      created_at: '2027-01-02T15:48:46Z'
      updated_at: '2027-01-02T15:48:51Z'
      revision_number: 2
  /lbaas/loadbalancers:
    loadbalancers:
    - id: 043d1238-d461-4f94-968c-eaf323a8a4cb
      name: prod-api-loadbalancer
      description: kubenodes/1 cluster=prod purpose=api
      provisioning_status: ACTIVE
      operating_status: OFFLINE
      admin_state_up: true
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      created_at: '2027-01-02T15:49:09'
      updated_at: '2027-01-02T15:50:00'
      vip_address: 10.0.0.199
      vip_port_id: 8d1e245e-3107-49c3-a0e0-4f442718a878
      vip_subnet_id: 399d3134-a0f1-46a0-8bb6-2a94718a3cbb
      vip_network_id: 6ba291d3-5867-4cfc-b2d4-5e998744b837
      vip_sg_ids: []
      additional_vips: []
      listeners:
      - {id: 50a093c5-d548-4ea4-8e13-a05c6698561f}
      pools:
      - {id: 6e2678e7-ac92-4b9f-bb81-1274b2023cd9}
      provider: amphora
      flavor_id: null
      vip_qos_policy_id: null
      tags: []
      availability_zone: null
      vip_vnic_type: normal
  /lbaas/listeners:
    listeners:
    - id: 50a093c5-d548-4ea4-8e13-a05c6698561f
      name: api-listener
      description: ''
      provisioning_status: ACTIVE
      operating_status: OFFLINE
      admin_state_up: true
      protocol: TCP
      protocol_port: 6443
      connection_limit: -1
      default_tls_container_ref: null
      sni_container_refs: []
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      default_pool_id: 6e2678e7-ac92-4b9f-bb81-1274b2023cd9
      l7policies: []
      insert_headers: {}
      created_at: '2027-01-02T15:49:13'
      updated_at: '2027-01-02T15:50:00'
      loadbalancers:
      - {id: 043d1238-d461-4f94-968c-eaf323a8a4cb}
      timeout_client_data: 50000
      timeout_member_connect: 5000
      timeout_member_data: 50000
      timeout_tcp_inspect: 0
      tags: []
      client_ca_tls_container_ref: null
      client_authentication: NONE
      client_crl_container_ref: null
      allowed_cidrs: [10.0.0.0/24, 203.0.113.0/24]
      tls_ciphers: null
      tls_versions: null
      alpn_protocols: null
      hsts_max_age: null
      hsts_include_subdomains: false
      hsts_preload: false
  /lbaas/pools/6e2678e7-ac92-4b9f-bb81-1274b2023cd9/members:
    members:
    - id: 137a4643-5ef7-475b-b26c-bb4685a5b561
      name: prod-k8s-master-1
      operating_status: OFFLINE
      provisioning_status: ACTIVE
      admin_state_up: true
      address: 10.0.0.237
      protocol_port: 6443
      weight: 1
      backup: false
      subnet_id: 399d3134-a0f1-46a0-8bb6-2a94718a3cbb
      project_id: cdc95c6f9b9c454186ecc7934188f6d5
      created_at: '2027-01-02T15:49:53'
      updated_at: '2027-01-02T15:50:00'
      monitor_address: null
      monitor_port: null
      tags: [kubenodes]
      vnic_type: normal
