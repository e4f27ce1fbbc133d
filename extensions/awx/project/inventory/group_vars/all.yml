---
# Leave openstack_cloud unset: the job's credential is the only cloud.
# AWX never forgets a variable of this file. To take one back, set it to null.
openstack_cluster_name: prod
image: ubuntu-24.04
public_key: ssh-ed25519 REPLACE-ME # a job has no ~/.ssh

# For install, and for joining machines in a roll. A Kubeconfig credential outranks the second.
# openstack_kubespray_path: /runner/project/kubespray
# openstack_kubeconfig: /runner/kubeconfig

number_of_k8s_masters: 3
flavor_k8s_master: diskless.small

number_of_k8s_nodes_no_floating_ip: 3
flavor_k8s_node: diskless.large

k8s_allowed_remote_ips: [203.0.113.0/24]
master_allowed_remote_ips: [203.0.113.0/24]
