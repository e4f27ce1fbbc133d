---
peer_url: https://{{ '[%s]' % main_access_ip if ':' in main_access_ip else main_access_ip }}:2380
matching_members: "{{ (member_list.stdout | from_json).members | selectattr('peerURLs', 'contains', peer_url) | list }}"
