---
minor_changes:
  - The built-in hooks replace a master with two runs of kubespray's playbooks instead of four, and no longer gather the
    facts of every host after each master. They now call kubespray's roles ``bootstrap_os`` and ``kubernetes/node``.
  - "``install`` reads the cluster once when it has nothing to install."
  - "``roll``, ``scale_down`` and ``adopt`` send fewer requests."
  - "``molecule_create`` starts no process for each instance when ``openstack_wait_for_ssh`` is false."
bugfixes:
  - One slow answer of etcd no longer stops a roll. The built-in hooks wait 20 s for it, and retry the list of members.
  - A volume that loses its cluster mark while a run is deleting its machine is reported as an error, instead of as
    deleted.
