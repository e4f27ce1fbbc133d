"""Create each service's tables with its management tool. This takes most of the time of a first start."""

import os
from concurrent.futures import ThreadPoolExecutor

from . import processes
from .config import get_config_path
from .layout import PASSWORD, REGION, get_internal_url, get_public_url


def create_schemas() -> None:
    owner_options = f"--keystone-user {os.geteuid()} --keystone-group {os.getegid()}"
    bootstrap = (
        f"bootstrap --bootstrap-password {PASSWORD} --bootstrap-region-id {REGION}"
        f" --bootstrap-public-url {get_public_url('keystone')} --bootstrap-internal-url {get_internal_url('keystone')}"
    )
    commands_by_tool = {
        "neutron-db-manage": ["upgrade heads"],
        "nova-manage": ["api_db sync", "cell_v2 map_cell0", "cell_v2 create_cell --name cell1", "db sync"],
        "keystone-manage": ["db_sync", f"fernet_setup {owner_options}", f"credential_setup {owner_options}", bootstrap],
        "octavia-db-manage": ["upgrade head"],
        "cinder-manage": ["db sync"],
        "glance-manage": ["db_sync"],
        "placement-manage": ["db sync"],
    }
    with ThreadPoolExecutor(len(commands_by_tool)) as executor:
        for future in [
            executor.submit(run_manage_commands, tool, *commands) for tool, commands in commands_by_tool.items()
        ]:
            future.result()


def run_manage_commands(tool: str, *commands: str) -> None:
    for command in commands:
        processes.run_process(tool, tool, "--config-file", get_config_path(tool.split("-")[0]), *command.split())
