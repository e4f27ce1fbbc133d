---
# kubespray's programs and paths, with its defaults.
kubenodes_bin_dir: "{{ bin_dir | default('/usr/local/bin') }}"
kubenodes_config_dir: "{{ kube_config_dir | default('/etc/kubernetes') }}"
kubenodes_kubectl: "{{ kubenodes_bin_dir }}/kubectl --kubeconfig {{ kubenodes_config_dir }}/admin.conf"
# With the default timeout of 5 s, a busy member would count as failed.
kubenodes_etcdctl: env PATH={{ kubenodes_bin_dir }}:/usr/bin:/bin ETCDCTL_COMMAND_TIMEOUT=20s etcdctl.sh
kubenodes_etcd_drop_in: /run/systemd/system/etcd.service.d/kubenodes-skip-start.conf
