"""Write the roles' argument specs, the tables of docs/variables.md and the volume suboptions from the declarations."""

from pathlib import Path

from tests.variable_docs.specs import ROLES, render_argument_specs
from tests.variable_docs.suboptions import render_volume_suboptions
from tests.variable_docs.tables import replace_tables

ROOT = Path(__file__).parents[2]
VARIABLES_PAGE = ROOT / "docs/variables.md"
SERVER_MODULE = ROOT / "plugins/modules/os_boot_volume_server.py"


def render_files():
    """Return the expected text of each generated file, by path."""
    meta_directories = {role: ROOT / f"roles/{role}/meta" for role in ROLES}
    specs = {
        directory / "argument_specs.yml": render_argument_specs(role, (directory / "main.yml").read_text())
        for role, directory in meta_directories.items()
    }
    return specs | {
        VARIABLES_PAGE: replace_tables(VARIABLES_PAGE.read_text()),
        SERVER_MODULE: render_volume_suboptions(SERVER_MODULE.read_text()),
    }


if __name__ == "__main__":
    for path, text in render_files().items():
        path.write_text(text)
