"""Run jobs through ansible-runner, with input in the format of AWX's source of October 2024."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import ansible_runner
import yaml
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tests.integration.harness import PUBLIC_KEY, ROOT, build_environment

AWX_DIRECTORY = ROOT / "extensions/awx"
DEFINITIONS = {
    kind: objects
    for name in ("prerequisites.yml", "cluster.yml")
    for kind, objects in yaml.safe_load((AWX_DIRECTORY / name).read_text()).items()
    if kind != "shared"
}


def find_definition(kind, name):
    (definition,) = (entry for entry in DEFINITIONS[kind] if entry["name"] == name)
    return definition


def inject_builtin_credential(project, directory):
    """Return the environment that the built-in OpenStack credential injects. Its domain is `domain_name`."""
    auth = {key: project.auth[key] for key in ("auth_url", "username", "password", "project_name")}
    cloud = {"auth": auth | {"domain_name": "Default"}, "verify": True}
    path = directory / "stock-credential"
    path.write_text(yaml.safe_dump({"clouds": {"devstack": cloud}}))
    return {"OS_CLIENT_CONFIG_FILE": str(path)}


def inject_credential(type_name, directory, **inputs):
    """Return the `env` and `extra_vars` that a credential of the type `type_name` injects into a job."""
    injectors = find_definition("credential_types", type_name)["injectors"]
    tower = SimpleNamespace(filename=SimpleNamespace())

    def render_template(template):
        nonempty_inputs = {name: value for name, value in inputs.items() if value}
        return ImmutableSandboxedEnvironment().from_string(template).render(tower=tower, **nonempty_inputs)

    for label in sorted(injectors["file"], key=lambda label: (len(label), label)):
        (directory / label).write_text(render_template(injectors["file"][label]))
        if label == "template":
            tower.filename = str(directory / label)
        else:
            setattr(tower.filename, label.partition(".")[2], str(directory / label))
    return {
        part: {key: render_template(value) for key, value in injectors.get(part, {}).items()}
        for part in ("env", "extra_vars")
    }


def render_unsafe_yaml(variables):
    """Tag every string in `variables` as `!unsafe`, as AWX does at launch, so that Jinja is not evaluated."""
    tags = {name: "!unsafe " if isinstance(value, str) else "" for name, value in variables.items()}
    return "".join(f"{name}: {tags[name]}{json.dumps(value)}\n" for name, value in variables.items())


@dataclass
class Job:
    output: str
    artifacts: dict
    writes: list[str]


class Awx:
    """A copy of the collection's AWX project, and the inventory that AWX has stored from it."""

    def __init__(self, project, directory, credential, **variables):
        self.project, self.directory, self.revision = project, Path(directory), "first"
        self.env = build_environment(project)
        del self.env["OS_CLOUD"]
        self.env |= credential
        self.checkout = shutil.copytree(AWX_DIRECTORY / "project", self.directory / "project")
        self.stored_inventory = {"all": {"vars": {}}}
        self.set_variables(public_key=PUBLIC_KEY, **variables)

    def set_variables(self, **variables):
        path = self.checkout / "inventory/group_vars/all.yml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | variables))

    def sync_inventory(self):
        (source,) = DEFINITIONS["inventory_sources"]
        path = self.checkout / source["source_path"]
        command = ["ansible-inventory", "--list", "--export", "-i", path, "--playbook-dir", path.parent]
        env = self.env | {"ANSIBLE_INVENTORY_UNPARSED_FAILED": "True"}
        exported = json.loads(subprocess.check_output(command, env=env, stdin=subprocess.DEVNULL))
        exported["_meta"] = {"hostvars": exported["_meta"]["hostvars"]}
        exported["all"]["vars"] = self.stored_inventory["all"]["vars"] | exported["all"]["vars"]
        self.stored_inventory = exported

    def launch_job(self, name, answers=None, fails=False, check=False, **extra_vars):
        template = find_definition("job_templates", f"kubenodes {name}")
        assert set(answers or ()) <= {question["variable"] for question in template["related"]["survey_spec"]["spec"]}
        return self._run_template(template, extra_vars | (answers or {}), fails, check)

    def read_variables(self, *names):
        """Return the values that a user's own playbook gets from the stored inventory, or "undefined"."""
        values = {name: f"{{{{ {name} if {name} is defined else 'undefined' }}}}" for name in names}
        play = {"hosts": "localhost", "gather_facts": False, "tasks": [{"set_stats": {"data": values}}]}
        (self.checkout / "read_variables.yml").write_text(yaml.safe_dump([play]))
        artifacts = self._run_template({"playbook": "read_variables.yml"}, {}, fails=False, check=False).artifacts
        return [artifacts[name] for name in names]

    def _run_template(self, template, extra_vars, fails, check):
        script, variables_file = self.directory / "hosts", self.directory / "launch.yml"
        script.write_text(f"#!/bin/sh\ncat <<'END'\n{json.dumps(self.stored_inventory)}\nEND\n")
        script.chmod(0o700)
        variables_file.write_text(
            render_unsafe_yaml({"awx_job_id": 1, "awx_project_revision": self.revision} | extra_vars)
        )
        flags = []
        if check or template.get("job_type") == "check":
            flags.append("--check")
        if template.get("diff_mode"):
            flags.append("--diff")
        self.project.forget_requests()
        runner = ansible_runner.run(
            private_data_dir=str(self.directory),
            playbook=template["playbook"],
            inventory=str(script),
            cmdline=" ".join([*flags, "-e", f"@{variables_file}"]),
            envvars=self.env,
            suppress_env_files=True,
            quiet=True,
        )
        events = list(runner.events)
        output = "\n".join(event.get("stdout", "") for event in events)
        assert runner.status == ("failed" if fails else "successful"), output
        (stats,) = (event["event_data"] for event in events if event["event"] == "playbook_on_stats")
        return Job(output, stats.get("artifact_data", {}), self.project.writes())
