---
all:
  vars:
    # Not from the ephemeral directory, which Molecule prunes, and shares between checkouts of one name.
    run_owner: "{{ lookup('ansible.builtin.env', 'KUBENODES_MOLECULE_ID') or lookup('ansible.builtin.pipe', 'hostname') }}"
    openstack_cluster_name: molecule-{{ ((run_owner ~ molecule_scenario_directory) | hash('sha256'))[:8] }}
    image: ubuntu-24.04
    # Nobody has this key's other half.
    public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBNUyQgjQ5u/UkO6Wv4GQ2w9a6fxKmK1B01iG/rayksc demo
    flavor_k8s_master: diskless.small
    flavor_k8s_node: diskless.small
