# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..modules.os_boot_volume_server import OPTIONS, converge_servers
from ..plugin_utils._ansible.module_action import ModuleAction
from ..plugin_utils._option_hints import SERVER_HINTS


class ActionModule(ModuleAction):
    options = OPTIONS
    option_hints = SERVER_HINTS
    module_function = converge_servers
