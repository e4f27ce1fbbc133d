import shutil
import tarfile
from pathlib import Path

import yaml

from tests.integration.harness import ROOT
from tests.packaging.shipping import run_command

EXPECTED_TOP_LEVEL_ENTRIES = """
    CHANGELOG.md COPYING FILES.json MANIFEST.json README.md requirements.txt
    changelogs docs extensions meta playbooks plugins roles
""".split()


def test_tarball_contains_only_release_files(tarball):
    with tarfile.open(tarball) as archive:
        files = [Path(member.name) for member in archive if not member.isdir()]
    assert {file.parts[0] for file in files} == set(EXPECTED_TOP_LEVEL_ENTRIES)
    assert {file.parts[1] for file in files if file.parts[0] == "extensions"} == {"awx"}
    assert [file for file in files if file.suffix == ".pyc" or any(part[0] == "." for part in file.parts)] == []
    assert {path.relative_to(ROOT) for path in (ROOT / "plugins").rglob("*.py")} < set(files)
    assert tarball.stat().st_size < 1_000_000


def test_changelog_has_this_version():
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    assert version in yaml.safe_load((ROOT / "changelogs/changelog.yaml").read_text())["releases"]


def test_ansible_builder_finds_the_python_packages(collections):
    output = run_command("ansible-builder", "introspect", collections)
    for package in ("openstacksdk", "kubernetes", "python-hcl2"):
        assert package in output


def test_image_build_context_contains_the_tarball(tarball, tmp_path):
    shutil.copy(ROOT / "extensions/awx/execution-environment.yml", tmp_path)
    shutil.copy(tarball, tmp_path)
    run_command("ansible-builder", "create", "--output-filename", "Containerfile", cwd=tmp_path)
    # The image installs the collections from within this directory.
    build_directory = tmp_path / "context/_build"
    (collection,) = yaml.safe_load((build_directory / "requirements.yml").read_text())["collections"]
    assert (build_directory / collection["name"]).read_bytes() == tarball.read_bytes()
    assert "ARG EE_BASE_IMAGE" in (tmp_path / "context/Containerfile").read_text()
