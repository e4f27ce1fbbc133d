---
ancestor: null
releases:
  0.1.0:
    changes:
      major_changes:
        - AWX definitions are in ``extensions/awx``, and Molecule scenarios can get
          instances from ``molecule_create``.
        - Playbooks provision, roll, scale down and destroy a Kubernetes cluster's
          machines on OpenStack, with no state file.
        - kubespray's Terraform variables are accepted, and a cluster that its Terraform
          built can be adopted.
      release_summary: The first release.
    fragments:
      - 0.1.0.yml
    modules:
      - description: Turn kubespray's cluster.tfvars into group variables
        name: import_tfvars
        namespace: ''
      - description: Create or destroy a Molecule scenario's instances
        name: molecule_instances
        namespace: ''
      - description: Manage servers that boot from typed volumes, one or hundreds
        name: os_boot_volume_server
        namespace: ''
      - description: Provision, roll, scale down, adopt or destroy a whole cluster
        name: os_cluster
        namespace: ''
      - description: Read a cluster's machines
        name: os_cluster_info
        namespace: ''
      - description: Manage tagged Neutron ports, one or hundreds
        name: os_port_tagged
        namespace: ''
      - description: Print the table of a cluster's machines
        name: show_table
        namespace: ''
    plugins:
      filter:
        - description: A cluster's machines, small enough for a job's artefacts
          name: brief_machines
          namespace: null
      inventory:
        - description: A cluster's machines, in kubespray's groups
          name: kubespray
          namespace: null
    release_date: '2027-01-02'
  0.2.0:
    changes:
      breaking_changes:
        - '``roll`` and ``scale_down`` refuse to remove the master that ``openstack_first_master``
          names, because the inventory plugin would fail halfway through. Name another
          master, or none, before you remove that one.'
      bugfixes:
        - An item of a loop over ``os_cluster`` no longer inherits the ``environment``
          of the item before it.
        - The inventory plugin's ``select``, ``compose``, ``groups`` and ``keyed_groups``
          apply to machines that ``provision`` built in the same run.
      minor_changes:
        - On a local connection with Ansible's own Python, the modules run without
          a process of their own.
        - Where the inventory plugin reads the cluster, ``provision`` and the roles
          refresh the inventory instead of calling ``add_host`` for each machine.
      release_summary: Faster modules and builds, and a quieter hand-over of new machines.
    fragments:
      - 0.2.0.yml
    release_date: '2027-01-02'
  0.3.0:
    changes:
      breaking_changes:
        - A changed SSH key, a server group that the variables no longer name, and
          a config drive that a server lacks are drift. If you changed one of these
          earlier, ``roll`` now replaces those machines, so read ``roll --check``
          first. The default ``public_key_path`` is not compared.
        - A hook's inventory has only the cluster's machines. Run kubespray's ``cluster.yml``
          yourself on hosts that only a static inventory lists, after a master has
          changed.
        - A key without a value is refused if it is unknown or lacks the space after
          its colon, as in ``{size:40}``.
        - A new API load balancer is private if neither ``floatingip_pool`` nor ``external_net``
          is set. For a floating IP from the only external network, as before, set
          ``k8s_master_loadbalancer_floating_ip`` to true. An existing balancer keeps
          its floating IP.
        - A number with a leading zero, such as ``040``, which YAML reads as octal,
          is refused. Remove the zero.
        - A playbook of the collection fails where ``--tags`` or ``--limit`` would
          have skipped it.
        - 'A pod that no controller will recreate stops ``roll`` and ``scale_down``
          before any write. Move it, or set ``openstack_drain_force: true``.'
        - A prefix with host bits, such as ``203.0.113.7/24``, is refused. Write the
          address or the network.
        - 'An image whose ``block_device_mapping`` makes Nova create volumes is refused
          for new servers with ``storage: local``, or if it maps no root snapshot.
          Set the root''s ``storage: volume``, or remove the property.'
        - An unknown ``survey_openstack_`` variable, or a misspelt survey variable,
          is refused. Rename it in the survey.
        - 'Changes that cannot be applied are refused, where they were ignored or
          only noted. Restore the value that the message gives, or remove the variable.
          They are ``subnet_cidr``, ``subnet_cidr_ipv6``, ``external_net``, ``floatingip_pool``,
          a listed floating IP for a port that has another, the load balancer''s listener
          port and provider, ``k8s_master_loadbalancer_enabled: false`` while it exists,
          and on an unmanaged network a ``router_id`` or ``network_dns_domain`` that
          it does not have.'
        - In ``openstack_replace``, ``openstack_dead`` and ``openstack_remove``, the
          name of a slot's first machine now means the machine that holds the slot,
          where it did nothing. Remove such names from ``group_vars`` and scheduled
          jobs.
        - Molecule refuses an ephemeral directory that holds the instances of another
          checkout. Give each checkout its own ``MOLECULE_EPHEMERAL_DIRECTORY``. If
          CI passes that directory between paths, set ``KUBENODES_MOLECULE_ID``.
        - 'On a cloud that forbids subnet pools, a run that would write is refused
          because it cannot lock. Set ``openstack_require_lock: false``, or ``require_lock:
          false`` for the modules.'
        - 'On an existing network without port security, a new cluster''s ports get
          it. If the network is another project''s, the run is refused until you set
          ``port_security_enabled: false``.'
        - On an existing network, a ``subnet_cidr`` or ``subnet_cidr_ipv6`` that is
          set selects the subnet. If it matches none, or machines are in another subnet
          of that network, it is refused. Remove it.
        - Removing or changing a port tag with a slash or a character outside ASCII
          is refused, because Neutron can only rewrite the whole list, which can erase
          a tag that someone adds meanwhile. Remove the old tag with the command in
          the message, or set ``purge_tags`` in ``os_port_tagged``.
        - Settings that had no effect are refused. These are a ``router_id`` other
          than the router that serves the subnet, and ``dns_nameservers`` that an
          unmanaged subnet does not have. Restore or remove them.
        - The HTML page in ``openstack_report`` is not written under ``--check``.
          An unwritable path is refused first.
        - The cluster's security group admits the networks in ``openstack_allowed_address_pairs``,
          which OVN does not count as members of the group. The next ``provision``
          adds these rules. A prefix shorter than /8 gets none.
        - The collection needs openstacksdk 4.27, kubernetes 37 and jmespath 1.1,
          or later. To upgrade, run ``pip install --upgrade -r requirements.txt``
          and rebuild your execution environment.
        - The kubespray hooks refuse to change masters or etcd members unless ``etcd_deployment_type``
          is ``host``, etcd has no events cluster, and the nodes reach the API through
          a balancer or their local proxy. Set ``openstack_join_hook`` and ``openstack_leave_hook``
          for other clusters.
        - The masters' rule for ``master_allowed_remote_ips`` follows ``k8s_master_loadbalancer_server_port``.
        - The playbooks other than ``roll`` and ``status`` refuse ``--limit``, which
          they ignored. ``provision`` accepts ``--limit localhost``. Select machines
          with ``openstack_remove``, and run a limited kubespray in a command of its
          own.
        - Variables of the collection in a group other than ``all``, or in ``host_vars``,
          had no effect. They now take effect, or are refused with their file. Before
          the next ``provision`` or ``roll``, run ``provision --check --diff``, and
          remove those that you do not want. Pass the vault password if these files
          are encrypted.
        - 'With ``openstack_create_security_groups: false``, the variables for rules,
          such as ``k8s_allowed_remote_ips``, are refused, because they had no effect.
          Remove them.'
        - With ``openstack_kubespray_path``, ``roll`` is refused unless ``kube_version``
          is what the masters run. Set it.
        - With ``use_access_ip=1``, a surge of a machine with a floating IP is refused,
          because it joined with the wrong address. Set ``openstack_max_surge=0``
          and ``openstack_max_unavailable=1``.
        - '``destroy`` leaves a network attached to a router that is not the cluster''s.
          If an earlier release attached it to ``router_id``, keep that variable set.
          It also reads the pools'' variables, for their keep flags, and refuses errors
          in them.'
        - '``openstack_create_security_groups: false`` is refused while the machines
          use the cluster''s groups. Name their replacements in ``openstack_security_groups``,
          or remove the variable.'
        - '``openstack_subnets`` takes one subnet for each IP version. A cluster whose
          ports already have addresses in several continues as it is. To leave one
          of them, remove it from the list and run ``roll``.'
        - '``roll --check`` and ``scale_down --check`` refuse what the real run would,
          so pass them the same ``openstack_kubeconfig``. For the control plane they
          run the etcd health hook.'
        - '``roll`` needs ``-e openstack_confirm=CLUSTER`` to delete a data volume
          or local disk other than the kubelet''s, the container runtime''s or etcd''s.
          To keep such a volume instead, give it ``delete_on_termination: false``.'
        - '``roll`` refuses to replace a machine whose groups or ``host_vars`` would
          be lost. The message says what to move.'
        - os_boot_volume_server - on an existing server, a ``network``, port, ``key_name``,
          ``server_group``, ``flavor``, ``image`` or ``snapshot`` that does not exist
          is refused, unless it may be the deleted keypair, flavor, image or snapshot
          that the server was built with. So is an ``az_map`` without the server's
          zone. Correct or remove the option.
        - os_boot_volume_server - options that had no effect are refused, namely a
          ``network`` that none of ``ports`` is on, an ``image`` that the root's ``volume``
          or ``snapshot`` does not hold, a ``filesystem`` without a ``mount``, and
          a null entry in ``ports`` outside check mode. Remove them.
        - os_boot_volume_server, os_port_tagged - ``state=absent`` fails if ``cluster``
          is left out and a cluster has a resource of that name, or if an ID names
          a foreign resource and there are no port tags to remove. Set ``cluster``.
        - os_boot_volume_server, os_port_tagged - after ``state=absent`` the result
          has an ``id`` of null, as documented. To get the values of a resource, run
          the task in check mode first.
        - os_port_tagged - ``fixed_ips`` lists all of a port's addresses, apart from
          those of SLAAC. Another address is removed from a port that is not in use,
          and is drift otherwise. Add the addresses that you want to keep.
        - os_port_tagged - on a foreign port, an option other than the tags that differs
          from the port is refused. Remove it.
      bugfixes:
        - A ``router_id`` that serves an overlapping subnet, or faces another external
          network, is refused before any write.
        - A changed ``k8s_master_loadbalancer_algorithm`` is applied, and a router
          that has lost its gateway gets it back.
        - A clone or a restored snapshot that has the metadata of one of the cluster's
          volumes is neither deleted nor attached.
        - A dead or stopped machine is neither in a hook's inventory nor its jump
          host, and no SSH connection is reused after a floating IP has moved.
        - A drain no longer times out on a pod that tolerates the cordon, or fails
          on a namespace that is being deleted.
        - A kept root volume that holds another image than ``image`` is refused instead
          of booted.
        - A machine with a kept volume can be rolled to another network or subnet.
        - A machine's ports lose the group ``default`` once ``openstack_create_security_groups``
          is switched on.
        - A network, subnet, router, security group, load balancer, port or floating
          IP whose description was overwritten is named, and not created again.
        - A port or volume that still names a deleted server no longer stops the inventory
          or a playbook, and is released when it is needed. ``provision`` attaches
          a detached data volume or port again.
        - A protocol's name and its number are the same rule.
        - A replacement keeps the address pairs, security groups and tags that others
          added to a port.
        - A retype that Cinder refuses at once is drift, and no longer fails every
          ``provision``.
        - A snapshot of a volume-backed server works as ``image``. The root volume
          is marked, and has the snapshot's size.
        - A used volume whose server was deleted is reused and from then on kept,
          instead of being replaced.
        - A volume is kept if only the variables say so. Before Nova 2.85 it is detached
          before its server is deleted.
        - A volume's changed ``snapshot`` is drift.
        - A zone, flavor, volume type or vNIC type that the cloud does not report
          is no drift.
        - After Cinder has left a volume in ``error_extending``, the larger size is
          drift for all volumes of its type.
        - An interrupted ``roll`` or ``scale_down`` uncordons its Nodes and ends its
          hook with the hook's children, and the next run uncordons after a kill.
          The kubeconfig's key is not left in a file. A run that loses its lock stops
          draining, and reports ``changed``.
        - An unsupported API version in clouds.yaml fails at once, and an unknown
          region lists the regions.
        - Molecule instances of two clusters with the same fixed address no longer
          share an SSH connection.
        - Octavia's 403 to a member without its role does not block the ``destroy``
          of a cluster without a load balancer.
        - On new machines, the mount path of a missing disk is read-only, so that
          writes do not go to the root disk.
        - Other people's balancer members, listeners and pools stay. ``adopt`` takes
          only floating IPs that look allocated by Terraform, and ``provision`` releases
          none.
        - Resolvers that were set by hand stay while ``dns_nameservers`` is unset.
        - Routes by way of a machine, such as those of Kubernetes' cloud controller,
          are removed with it by ``roll``, ``scale_down`` and ``destroy``, also from
          an unmanaged router. They no longer block ``destroy``.
        - The error for a missing ``openstack_kubeconfig`` says that it is needed
          even if no pods are evicted.
        - The error for an image name gives the IDs of community, hidden and unaccepted
          shared images of that name.
        - The etcd health hook has ``openstack_hook_timeout``, and a hook ends when
          the run is killed.
        - The inventory of a half-adopted cluster is empty, with a warning, instead
          of a smaller cluster.
        - The inventory plugin no longer freezes the garbage collector of Ansible's
          process, or reloads openstacksdk in it.
        - The line on closed services comes from the rules that the ports really have,
          and machines without port security are named as open. ``adopt`` refuses
          to open a security group or a listener.
        - The load balancer can be created with an ``ovn`` provider that rejects ``vip_port_id``.
        - The load balancer's rules cover the subnets that the machines are in, also
          during a change of network and for masters on a pool's own network.
        - The lock works for a user ID without a name, ``--diff`` shows no internal
          placeholders, ``import_tfvars`` gives the total when kubespray's default
          counts apply, and ``scale_down`` marks the machines that it removes as surplus.
        - The network, its subnets and security groups in use are not changed by ``roll``.
        - The old machine stays until the new Node takes pods, and not only until
          it is Ready.
        - The playbooks refuse a half-adopted cluster, and ``adopt`` finds a boot
          volume whose ``delete_on_termination`` is off.
        - The roles ``network``, ``master`` and ``node`` no longer remove each other's
          rules or rename each other's network.
        - User data may start with a byte order mark. An emoji in server metadata
          or tags is refused before any write.
        - '``ansible-inventory --export`` gives null for a variable that no longer
          applies, such as ``openstack_api_address``, because AWX never removes one.'
        - '``destroy`` deletes an application credential that an earlier run failed
          to delete.'
        - '``destroy`` names the keypair, server groups and unbound floating IPs that
          may be left from Terraform.'
        - '``molecule_destroy`` deletes the instances after the ephemeral directory
          was pruned or lost, and fails in another project or region.'
        - '``openstack_allowed_address_pairs: true`` includes the IPv6 networks exactly
          when machines have IPv6 addresses.'
        - '``scale_down`` removes Nodes that are not Ready first, and refuses while
          a machine of the same role has no server, as after a rename. ``roll`` refuses
          a renamed volume on the mount path of an inherited one.'
        - os_boot_volume_server - ``delete_on_termination=false`` keeps a supplied
          volume that was attached with ``true``.
        - os_boot_volume_server - a retype that Cinder refuses is a warning and drift,
          and no longer counts as changed.
        - os_boot_volume_server - a server that was renamed in Nova gets its ``name``
          back.
        - os_boot_volume_server - another ``network``, ``key_name``, ``server_group``
          or ``config_drive``, a port or volume that is no longer listed, and the
          settings of a kept or supplied volume are drift. For a server of an earlier
          release, the order of its ports, an unlisted foreign port and ``config_drive=false``
          are not compared.
        - os_boot_volume_server, os_port_tagged - a port and its server can be previewed
          in check mode, for both states.
        - os_boot_volume_server, os_port_tagged - advice names the modules' options,
          not the roles' variables.
        - os_port_tagged - new ``fixed_ips`` move the port's floating IP if ``floating_ip``
          is set, and are refused otherwise.
      major_changes:
        - A machine's settings come from its groups and its ``host_vars`` too, with
          Ansible's precedence, also before it exists. A variable of the whole cluster
          may stand in ``k8s_cluster``.
        - A slot name refers to whichever machine holds the slot, so ``host_vars``
          and static groups survive a roll.
        - The kubespray hooks wait for new machines, restart no established etcd member,
          and never run a reset, ``remove-node.yml`` or ``upgrade-cluster.yml``. A
          single master can be rolled.
        - The playbook ``install`` provisions, runs kubespray and writes a kubeconfig.
          On an installed cluster it joins only the machines that are no Node. It
          has an AWX template, and the execution environment has kubespray's requirements.
        - The playbook ``status`` shows machines, Nodes and drift, and names the next
          command for whatever needs attention. ``openstack_fail_on_drift`` makes
          it a check for CI. It has an AWX template.
        - With ``openstack_resize_in_place``, ``roll`` resizes a machine whose only
          drift is its flavor, and reverts the resize if the Node does not return.
        - '``roll`` keeps to ``--limit``.'
      minor_changes:
        - A ``provision`` with nothing to do shows no skipped task.
        - A pool sets security groups and rules, the subnet, fixed addresses, address
          pairs, ``vnic_type``, a QoS policy, tags and a trunk for each of its ports,
          and metadata and scheduler hints for its servers.
        - Error messages are reworded to name the operation, the resource, the variable
          and the next step.
        - Playbook hooks get the extra variables, vault secrets, passwords and key
          of the run. Each hook's log is kept under ``openstack_log_directory``, and
          a failure quotes the failed task.
        - Restoring the variables rolls back an unfinished replacement, while the
          old machine is still Ready.
        - The API load balancer can be private, and takes a fixed address, a flavor,
          a zone and further listener ports.
        - The collection runs on Python 3.15 with ansible-core 2.22, and on Python
          3.11 to 3.13 with the ansible-core that kubespray needs, 2.18 or 2.19.
        - The collection's playbooks reuse the inventory plugin's token and its read
          of the cluster.
        - The inventory has ``openstack_api_cert_sans``, and ``--private-key`` also
          reaches the jump host.
        - The option ``user_data`` and the credentials in ``auth`` and ``cloud`` are
          ``no_log``.
        - The plan names the cloud, region and project, each deleted volume with its
          size and mount, and how machines join, drain and leave. ``--diff`` has the
          ID of each deletion, and a run deletes nothing else.
        - The playbook ``molecule_leftovers`` lists the clusters that Molecule created,
          and deletes them by name or age.
        - The reference of ``os_boot_volume_server`` lists the keys of a volume, and
          docs/variables.md has every variable.
        - The variables ``openstack_network_mtu`` and ``openstack_subnet_host_routes``
          describe the network that is created. ``import_tfvars`` takes them from
          a fork's variables.
        - Under AWX, errors name the survey's field instead of ``-e``.
        - With ``KUBENODES_MOLECULE_ID``, a scenario's cluster is named after a CI
          job, and any runner can destroy it.
        - With nothing to delete, ``destroy`` names the clusters that the project
          has.
        - Without Octavia, ``openstack_api_vip`` reserves an address that the masters
          may hold.
        - '``provision`` deletes the unused duplicate of a network, router, security
          group, server group, port or volume, and the modules that of a port or volume.'
        - '``roll`` creates the volumes of its next two steps early, as far as the
          quota allows, and sends fewer requests.'
        - '``roll`` skips a locked server and a machine whose volume has snapshots,
          names them in the plan, replaces the others and then fails.'
        - os_boot_volume_server - add ``scheduler_hints``.
        - os_boot_volume_server, os_port_tagged - all unknown options are reported
          together, and for one of openstack.cloud the error names what to use. ``docs/modules.md``
          has the table.
        - os_boot_volume_server, os_port_tagged - with ``state=absent``, ``name``
          can be an ID, and a foreign resource of that name is named.
        - os_port_tagged - add ``qos_policy`` and ``trunk``.
        - os_port_tagged - returns ``drift``.
      release_summary: Installs, rolls and resizes a running cluster with kubespray,
        deletes only what its plan names, and ignores no setting. A cluster of release
        0.2.0 needs no migration. To upgrade, install ``requirements.txt`` again,
        read the breaking changes, and run ``provision --check --diff`` and ``roll
        --check``.
    fragments:
      - cluster-shapes.yml
      - deletion-policy.yml
      - inventory.yml
      - kubespray.yml
      - modules.yml
      - molecule-awx.yml
      - no-skipped-task.yml
      - python-3.15.yml
      - real-settings.yml
      - release.yml
      - restructure.yml
      - roll-speed.yml
    modules:
      - description: List and delete the clusters that Molecule left in a project
        name: molecule_leftovers
        namespace: ''
    plugins:
      lookup:
        - description: The hosts of a play that has to run once on the controller
          name: play_hosts
          namespace: null
    release_date: '2027-01-08'
