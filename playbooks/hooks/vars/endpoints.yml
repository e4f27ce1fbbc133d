---
# main_access_ip is a fact of kubespray's. An IPv6 address needs brackets in a URL.
own_endpoint: "{{ main_access_ip | regex_replace('^(.*:.*)$', '[\\1]') }}:{{ kube_apiserver_port | default(6443) }}"
etcd_urls: >-
  {{ groups.etcd | map('extract', hostvars, 'main_access_ip') | map('regex_replace', '^(.*:.*)$', '[\1]')
     | map('regex_replace', '^(.+)$', 'https://\1:2379') | list }}
etcd_argument: --etcd-servers={{ etcd_urls | join(',') }}
