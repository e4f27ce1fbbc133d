"""Programs from conda-forge, installed into the cache directory."""

import asyncio
import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

lazy import rattler

from .layout import CACHE


def conda_prefix(name: str, specs: Sequence[str]) -> Path:
    """Return the conda prefix `name`, installing `specs` into it if needed. Safe for concurrent processes."""
    prefix = CACHE / "conda" / name
    specs_file, expected_specs = prefix / "installed-specs", "\n".join(specs)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with (prefix.parent / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not specs_file.exists() or specs_file.read_text() != expected_specs:
            shutil.rmtree(prefix, ignore_errors=True)
            subprocess.run(
                [sys.executable, "-W", "ignore", "-m", __name__, prefix, *specs],
                cwd=Path(__file__).parents[2],
                check=True,
            )
            specs_file.write_text(expected_specs)
    return prefix


def install_python(version: str) -> Path:
    """Return the path of conda-forge's Python interpreter for the minor `version`."""
    return conda_prefix(f"python{version}", [f"python={version}"]) / "bin/python"


async def _install_packages(prefix: Path, specs: Sequence[str]) -> None:
    download_directory = CACHE / "conda-downloads"
    records = await rattler.solve(
        ["conda-forge"],
        list(specs),
        gateway=rattler.Gateway(cache_dir=download_directory / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=download_directory / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install_packages(Path(sys.argv[1]), sys.argv[2:]))
    os._exit(0)  # rattler's threads can crash an interpreter that shuts down normally.
