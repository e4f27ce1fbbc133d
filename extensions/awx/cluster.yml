---
# One cluster's objects. See docs/awx.md.

# `awx import` ignores this key. It holds what the objects below share.
shared:
  organization: &organization {type: organization, name: Default} # CHANGE
  credential: &credential
    type: credential
    organization: *organization
    name: OpenStack # CHANGE
    credential_type: {type: credential_type, kind: cloud, name: OpenStack} # or: OpenStack application credential
  scm_url: &scm_url https://git.example.org/prod-cluster.git # CHANGE

  environment: &environment {type: execution_environment, name: kubenodes}
  project: &project {type: project, organization: *organization, name: kubenodes}
  inventory: &inventory {type: inventory, organization: *organization, name: kubenodes}
  source: &source {type: inventory_source, organization: *organization, inventory: *inventory, name: kubenodes machines}
  plan: &plan {type: job_template, organization: *organization, name: kubenodes plan}
  provision: &provision {type: job_template, organization: *organization, name: kubenodes provision}
  workflow: &workflow {type: workflow_job_template, organization: *organization, name: kubenodes plan and provision}
  approve_node: &approve_node {type: workflow_job_template_node, workflow_job_template: *workflow, identifier: approve}
  apply_node: &apply_node {type: workflow_job_template_node, workflow_job_template: *workflow, identifier: provision}

  template: &template
    project: *project
    inventory: *inventory
    execution_environment: *environment
    survey_enabled: true

  # No question has a default, which would outrank the inventory.
  confirm: &confirm
    variable: survey_openstack_confirm
    question_name: The cluster's name
    question_description: This job deletes machines. Type the name to go on.
    type: text
    required: true
    min: 1
    max: 63
  dead: &dead
    variable: survey_openstack_dead
    question_name: Dead machines
    question_description: Those that cannot be drained, one a line.
    type: textarea
    required: false
  drain: &drain
    variable: survey_openstack_drain
    question_name: Evict pods first
    question_description: Either answer needs the template's kubeconfig credential, to cordon and delete the Nodes.
    type: multiplechoice
    choices: ["yes", "no"]
    required: false
  delete_kept: &delete_kept
    variable: survey_openstack_delete_kept_volumes
    question_name: Also delete kept volumes
    type: multiplechoice
    choices: ["no", "yes"]
    required: false
  pace: &pace
    name: Provision
    description: A blank answer leaves the inventory's value in force.
    spec:
      - variable: survey_openstack_concurrency
        question_name: Writes at a time
        type: integer
        required: false
        min: 1
        max: 100
      - variable: survey_openstack_timeout
        question_name: Seconds to wait for a server
        type: integer
        required: false
        min: 1
        max: 86400

projects:
  - name: kubenodes
    natural_key: *project
    organization: *organization
    scm_type: git
    scm_url: *scm_url
    scm_update_on_launch: true
    default_environment: *environment

inventory:
  - name: kubenodes
    natural_key: *inventory
    organization: *organization

inventory_sources:
  - name: kubenodes machines
    natural_key: *source
    inventory: *inventory
    source: scm
    source_project: *project
    source_path: inventory/kubenodes.yml
    credential: *credential
    execution_environment: *environment
    overwrite: true
    overwrite_vars: true
    # The sync is also what brings group_vars to the job.
    update_on_launch: true

job_templates:
  - <<: *template
    name: kubenodes plan
    description: Shows what provision would do, and writes nothing.
    natural_key: *plan
    playbook: provision.yml
    job_type: check
    diff_mode: true
    related:
      credentials: [*credential]
      survey_spec: *pace

  - <<: *template
    name: kubenodes provision
    description: Creates what is missing and changes what can change in place.
    natural_key: *provision
    playbook: provision.yml
    related:
      credentials: [*credential]
      survey_spec: *pace

  - <<: *template
    name: kubenodes install
    description: Provisions, and runs kubespray for the machines that are no Node yet. The job type Check previews it.
    natural_key: {type: job_template, organization: *organization, name: kubenodes install}
    playbook: install.yml
    ask_job_type_on_launch: true
    related:
      credentials: [*credential]
      survey_spec: *pace

  - <<: *template
    name: kubenodes status
    description: Shows the machines, their Nodes and what needs attention, and writes nothing.
    natural_key: {type: job_template, organization: *organization, name: kubenodes status}
    playbook: status.yml
    ask_limit_on_launch: true
    related:
      credentials: [*credential]
      survey_spec:
        name: Status
        description: A blank answer leaves the inventory's value in force.
        spec:
          - variable: survey_openstack_fail_on_drift
            question_name: Fail if anything needs attention
            type: multiplechoice
            choices: ["no", "yes"]
            required: false

  - <<: *template
    name: kubenodes scale down
    description: Drains and deletes the surplus machines. The job type Check previews it.
    natural_key: {type: job_template, organization: *organization, name: kubenodes scale down}
    playbook: scale_down.yml
    ask_job_type_on_launch: true
    related:
      credentials: [*credential]
      survey_spec:
        name: Scale down
        description: Lower the count in the project first.
        spec:
          - *confirm
          - variable: survey_openstack_remove
            question_name: Machines or pools to remove
            question_description: One a line. Blank removes the surplus ones.
            type: textarea
            required: false
          - *dead
          - *drain
          - *delete_kept

  - <<: *template
    name: kubenodes roll
    description: Replaces the machines that have drifted. The job type Check previews it.
    natural_key: {type: job_template, organization: *organization, name: kubenodes roll}
    playbook: roll.yml
    ask_job_type_on_launch: true
    related:
      credentials: [*credential]
      survey_spec:
        name: Roll
        description: A blank answer leaves the inventory's value in force.
        spec:
          - *confirm
          - variable: survey_openstack_replace
            question_name: Machines or pools to replace
            question_description: One a line. Blank replaces the drifted ones.
            type: textarea
            required: false
          - variable: survey_openstack_max_surge
            question_name: New machines at a time
            question_description: A number or a percentage.
            type: text
            required: false
          - variable: survey_openstack_max_unavailable
            question_name: Machines deleted first at a time
            question_description: A number or a percentage.
            type: text
            required: false
          - variable: survey_openstack_resize_in_place
            question_name: Resize in place for a new flavor
            type: multiplechoice
            choices: ["no", "yes"]
            required: false
          - variable: survey_openstack_roll_control_plane
            question_name: Also roll masters and etcd hosts
            type: multiplechoice
            choices: ["no", "yes"]
            required: false
          - *dead
          - *drain

  - <<: *template
    name: kubenodes destroy
    description: Deletes all that the cluster owns. The job type Check previews it.
    natural_key: {type: job_template, organization: *organization, name: kubenodes destroy}
    playbook: destroy.yml
    ask_job_type_on_launch: true
    related:
      credentials: [*credential]
      survey_spec:
        name: Destroy
        description: This cannot be undone.
        spec:
          - *confirm
          - *delete_kept

workflow_job_templates:
  - name: kubenodes plan and provision
    description: Plans, waits for approval, then provisions.
    natural_key: *workflow
    organization: *organization
    survey_enabled: true
    related:
      survey_spec: *pace
      workflow_nodes:
        - identifier: plan
          natural_key: {type: workflow_job_template_node, workflow_job_template: *workflow, identifier: plan}
          workflow_job_template: *workflow
          unified_job_template: *plan
          related:
            success_nodes: [*approve_node]
        - identifier: approve
          natural_key: *approve_node
          workflow_job_template: *workflow
          related:
            create_approval_template:
              name: Approve the plan
              description: Read the output of the plan job first.
              timeout: 86400
            success_nodes: [*apply_node]
        - identifier: provision
          natural_key: *apply_node
          workflow_job_template: *workflow
          unified_job_template: *provision
