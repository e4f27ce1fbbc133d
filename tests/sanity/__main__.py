"""Run `ansible-test sanity` and antsibull-docs' lint on the files that are released."""

import subprocess
import sys
import tempfile
from pathlib import Path
from shutil import copytree, ignore_patterns

ROOT = Path(__file__).parents[2]
# The other checks download pip from outside PyPI before they start. ruff, mypy, ansible-lint, antsibull and
# tests/packaging check the same things.
CHECKS = """
    action-plugin-docs compile empty-init ignores line-endings no-assert no-get-exception no-illegal-filenames
    no-smart-quotes replace-urlopen shebang symlinks use-argspec-type-path use-compat-six
""".split()


def main() -> int:
    with tempfile.TemporaryDirectory() as temp_directory:
        # ansible-test requires regular files at this path.
        collection = Path(temp_directory, "ansible_collections/kubenodes/openstack")
        copytree(ROOT, collection, ignore=ignore_patterns(".*", "__pycache__", "tests"))
        (collection / "tests").mkdir()
        (collection / "tests/config.yml").write_text((ROOT / "tests/config.yml").read_text())
        python = "{}.{}".format(*sys.version_info)
        commands = (
            ["ansible-test", "sanity", "--local", "--python", python, *(f"--test={check}" for check in CHECKS)],
            ["antsibull-docs", "lint-collection-docs", "--plugin-docs", "--skip-rstcheck", "."],
            ["antsibull-changelog", "lint"],
            ["antsibull-changelog", "lint-changelog-yaml", "changelogs/changelog.yaml"],
        )
        return max(subprocess.run(command, cwd=collection, stdin=subprocess.DEVNULL).returncode for command in commands)


if __name__ == "__main__":
    sys.exit(main())
