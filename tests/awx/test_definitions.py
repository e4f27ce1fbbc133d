"""The rules that AWX's source of October 2024 applies on import. Each test names the file that has them."""

import re
from types import SimpleNamespace

import pytest
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._awx.survey import QUESTION_BY_VARIABLE
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.names import (
    CONNECTION_OPTION_BY_VARIABLE,
    LIFECYCLE_VARIABLES,
)
from jinja2 import Environment, StrictUndefined

from tests.awx.awx import AWX_DIRECTORY, DEFINITIONS, find_definition

# awxkit/api/pages: each kind's type, the parts of its natural key, and the other allowed fields.
KINDS = {
    "execution_environments": ("execution_environment", "name", "image pull"),
    "credential_types": ("credential_type", "name kind", "inputs injectors"),
    "projects": ("project", "organization name", "scm_type scm_url scm_update_on_launch default_environment"),
    "inventory": ("inventory", "organization name", ""),
    "inventory_sources": (
        "inventory_source",
        "organization name inventory",
        "source source_project source_path credential execution_environment overwrite overwrite_vars update_on_launch",
    ),
    "job_templates": (
        "job_template",
        "organization name",
        "project inventory execution_environment playbook job_type diff_mode survey_enabled ask_job_type_on_launch"
        " ask_limit_on_launch",
    ),
    "workflow_job_templates": ("workflow_job_template", "organization name", "survey_enabled"),
    "workflow_nodes": ("workflow_job_template_node", "workflow_job_template identifier", "unified_job_template"),
}
(WORKFLOW,) = DEFINITIONS["workflow_job_templates"]
NODES = WORKFLOW["related"]["workflow_nodes"]
OBJECTS = [(kind, entry) for kind, objects in (DEFINITIONS | {"workflow_nodes": NODES}).items() for entry in objects]
SURVEY_TEMPLATES = [*DEFINITIONS["job_templates"], WORKFLOW]
IDENTIFIER = r"[A-Za-z_]\w*"


def iterate_references(value):
    if isinstance(value, dict) and "type" in value and not {"variable", "id"} & set(value):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from iterate_references(item)


def test_objects_have_natural_keys_and_known_fields():
    """awxkit/api/pages/api.py drops a field that it does not know, and nulls a reference that it cannot find."""
    for kind, entry in OBJECTS:
        type_, parts, fields = KINDS[kind]
        key = entry["natural_key"]
        assert (key["type"], set(key)) == (type_, {"type", *parts.split()})
        assert all(entry[part] == key[part] for part in parts.split() if part != "organization")
        assert set(entry) <= {"natural_key", "related", "description", *parts.split(), *fields.split()}
    defined_keys = [entry["natural_key"] for _, entry in OBJECTS]
    assert {key["type"] for key in iterate_references(DEFINITIONS) if key not in defined_keys} == {
        "organization",
        "credential",
    }


def test_project_has_the_playbooks_and_the_source():
    """awx/main/utils/ansible.py finds a playbook by one of these lines."""
    for template in DEFINITIONS["job_templates"]:
        text = (AWX_DIRECTORY / "project" / template["playbook"]).read_text()
        assert re.search(r"(?m)^[ -]*(hosts|ansible\.builtin\.import_playbook):", text)
    assert (AWX_DIRECTORY / "project" / DEFINITIONS["inventory_sources"][0]["source_path"]).is_file()


@pytest.mark.parametrize("template", SURVEY_TEMPLATES, ids=lambda template: template["name"])
def test_survey_spec_is_valid(template):
    """awx/api/views/__init__.py, _validate_spec_data."""
    survey = template["related"]["survey_spec"]
    assert template["survey_enabled"]
    assert {key: type(value) for key, value in survey.items()} == {"name": str, "description": str, "spec": list}
    variables = [question["variable"] for question in survey["spec"]]
    assert 0 < len(variables) == len(set(variables))
    for question in survey["spec"]:
        assert question["type"] in "text textarea password integer float multiplechoice multiselect".split()
        assert (type(question["question_name"]), type(question["required"])) == (str, bool)
        assert all(type(question.get(limit, 0)) is int for limit in ("min", "max"))
        if question["type"].startswith("multi"):
            assert {type(choice) for choice in question["choices"]} == {str}


@pytest.mark.parametrize("template", SURVEY_TEMPLATES, ids=lambda template: template["name"])
def test_survey_has_only_per_run_variables(template):
    questions = template["related"]["survey_spec"]["spec"]
    assert {question["variable"] for question in questions} <= {
        f"survey_{name}" for name in (*CONNECTION_OPTION_BY_VARIABLE, *LIFECYCLE_VARIABLES)
    }
    assert not any("default" in question for question in questions)
    is_destructive = template.get("playbook") in ("scale_down.yml", "roll.yml", "destroy.yml")
    required = [question["variable"] for question in questions if question["required"]]
    assert required == (["survey_openstack_confirm"] if is_destructive else [])


def test_errors_use_the_names_of_the_survey_questions():
    questions = [question for each in SURVEY_TEMPLATES for question in each["related"]["survey_spec"]["spec"]]
    expected = {(question["variable"].removeprefix("survey_"), question["question_name"]) for question in questions}
    assert set(QUESTION_BY_VARIABLE.items()) == expected


@pytest.mark.parametrize("definition", DEFINITIONS["credential_types"], ids=lambda definition: definition["name"])
def test_credential_type_is_valid(definition):
    """awx/main/fields.py, CredentialTypeInputField and CredentialTypeInjectorField."""
    inputs, injectors = definition["inputs"], definition["injectors"]
    ids = [field["id"] for field in inputs["fields"]]
    assert definition["kind"] in ("cloud", "net")
    assert set(inputs) <= {"fields", "required"}
    assert set(inputs["required"]) <= set(ids)
    assert len(ids) == len(set(ids) - {"tower"})
    for field in inputs["fields"]:
        assert {"id", "label"} <= set(field) <= {"id", "label", "type", "help_text", "multiline", "secret"}
        assert (bool(re.fullmatch(IDENTIFIER, field["id"])), field["type"]) == (True, "string")

    assert set(injectors) <= {"file", "env", "extra_vars"}
    assert all(name.startswith("OS_") for name in injectors.get("env", ()))  # AWX blocks ANSIBLE_* and others
    labels = list(injectors["file"])
    assert labels == ["template"] or all(re.fullmatch(rf"template\.{IDENTIFIER}", label) for label in labels)
    files = "file" if labels == ["template"] else SimpleNamespace(**{entry.split(".")[1]: "file" for entry in labels})
    template_variables = dict.fromkeys(ids, "value") | {"tower": SimpleNamespace(filename=files)}
    for templates in injectors.values():
        for template in templates.values():
            assert Environment(undefined=StrictUndefined).from_string(template).render(template_variables)


def test_workflow_provisions_only_after_approval():
    plan, approve, provision = NODES
    assert plan["unified_job_template"] == find_definition("job_templates", "kubenodes plan")["natural_key"]
    assert plan["related"] == {"success_nodes": [approve["natural_key"]]}
    assert set(approve["related"]["create_approval_template"]) == {"name", "description", "timeout"}
    assert set(approve["related"]) == {"create_approval_template", "success_nodes"}
    assert approve["related"]["success_nodes"] == [provision["natural_key"]]
    assert provision["unified_job_template"] == find_definition("job_templates", "kubenodes provision")["natural_key"]
