---
# Imported once for all clusters. See docs/awx.md.
execution_environments:
  - name: kubenodes
    image: kubenodes-ee:0.3.0 # CHANGE to where you pushed it
    pull: missing
    natural_key: {type: execution_environment, name: kubenodes}

credential_types:
  - name: OpenStack application credential
    kind: cloud
    natural_key: {type: credential_type, name: OpenStack application credential, kind: cloud}
    inputs:
      required: [auth_url, credential_id, credential_secret]
      fields:
        - {id: auth_url, label: Keystone URL, type: string}
        - {id: credential_id, label: Application credential ID, type: string}
        - {id: credential_secret, label: Application credential secret, type: string, secret: true}
        - {id: region, label: Region, type: string}
        - id: ca_bundle
          label: CA bundle
          type: string
          multiline: true
          help_text: PEM certificates. Leave it empty for a public CA.
    injectors:
      env:
        OS_CLIENT_CONFIG_FILE: "{{ tower.filename.clouds }}"
      file:
        # AWX stores these as JSONB, so it writes the one with the shorter key first. clouds.yaml needs the CA's path.
        template.ca: "{{ ca_bundle }}"
        template.clouds: |
          clouds:
            awx:
              auth_type: v3applicationcredential
              auth:
                auth_url: {{ auth_url | tojson }}
                application_credential_id: {{ credential_id | tojson }}
                application_credential_secret: {{ credential_secret | tojson }}
              {% if region is defined %}region_name: {{ region | tojson }}{% endif %}
              {% if ca_bundle is defined %}cacert: {{ tower.filename.ca | tojson }}{% endif %}

  - name: Kubeconfig for kubenodes
    kind: cloud
    natural_key: {type: credential_type, name: Kubeconfig for kubenodes, kind: cloud}
    inputs:
      required: [kubeconfig]
      fields:
        - {id: kubeconfig, label: Kubeconfig, type: string, multiline: true, secret: true}
    injectors:
      file:
        template: "{{ kubeconfig }}"
      extra_vars:
        openstack_kubeconfig: "{{ tower.filename }}"
