"""Real OpenStack services on loopback, with only the hardware faked. See docs/sandbox.md."""

from .conda import conda_prefix, install_python
from .lifecycle import down, is_up, up
from .processes import SandboxError
from .project import Project, admin, clouds_file

__all__ = ["Project", "SandboxError", "admin", "clouds_file", "conda_prefix", "down", "install_python", "is_up", "up"]
