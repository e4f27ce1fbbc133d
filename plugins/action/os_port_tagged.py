# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..modules.os_port_tagged import OPTIONS, converge_ports
from ..plugin_utils._ansible.module_action import ModuleAction
from ..plugin_utils._option_hints import PORT_HINTS


class ActionModule(ModuleAction):
    options = OPTIONS
    option_hints = PORT_HINTS
    module_function = converge_ports
