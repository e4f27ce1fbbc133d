"""Install OpenStack, its Python interpreter, MySQL and RabbitMQ into the cache directory."""

import subprocess
import sys
from pathlib import Path

from .conda import conda_prefix, install_python
from .layout import VENV

# Keystone's xmlschema and elementpath do not know the Unicode version of Python 3.15.
PYTHON_VERSION = "3.13"
WHEELS = [
    "cinder==29.0.0",
    "glance==33.0.0",
    "keystone==30.0.0",
    "neutron==29.0.0",
    "nova==34.0.0",
    "octavia==19.0.0",
    "openstack-placement==16.0.0",
    "gunicorn>=27,<28",
    "pymysql",
    "sqlalchemy<2.1",
]
STORE_SPECS = ["mysql-server 9.*", "rabbitmq-server 4.2.*"]


def install_stores() -> Path:
    return conda_prefix("stores", STORE_SPECS)


def install_venv(venv: Path, python: Path, requirements: list[str]) -> None:
    """Recreate `venv`, unless it was built on the same `python` with the same `requirements`."""
    requirements_file, expected = venv / "installed-wheels", "\n".join([str(python.resolve()), *requirements])
    if (venv / "bin/python").exists() and requirements_file.exists() and requirements_file.read_text() == expected:
        return
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--clear", "--python", python.resolve(), venv], check=True)
    subprocess.run([*uv, "pip", "install", "--python", venv, *requirements], check=True)
    requirements_file.write_text(expected)


def install_dependencies() -> None:
    install_stores()
    install_venv(VENV, install_python(PYTHON_VERSION), WHEELS)
