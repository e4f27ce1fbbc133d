import re

import pytest

from tests.integration.harness import ROOT, list_resource_ids
from tests.molecule.runner import Molecule

FAST_SCENARIO = "volume_separation"
SCENARIOS = sorted(path.parent.name for path in ROOT.glob("extensions/molecule/*/molecule.yml"))


@pytest.mark.parametrize(
    "scenario", [pytest.param(name, marks=[] if name == FAST_SCENARIO else pytest.mark.campaign) for name in SCENARIOS]
)
def test_scenario_passes_and_leaves_no_resources(project, cloud, tmp_path, scenario):
    output = Molecule(project, ROOT, tmp_path, scenario).run_command("test")
    # Molecule skips a step whose playbook it does not find.
    for step in ("idempotence", "verify"):
        assert re.search(f"{step}.*Executed: Successful", output), output
    assert any(re.match("POST nova .*/servers$", request) for request in project.writes())
    assert list_resource_ids(cloud) == {}
