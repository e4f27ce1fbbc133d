---
plugin: kubenodes.openstack.kubespray
