"""The sandbox's command line."""

import argparse
import shlex
import sys

import yaml

from . import Project, SandboxError, down, is_up, processes, up
from .layout import LOGS


def main() -> None:
    args = _build_parser().parse_args()
    if args.command not in ("up", "down", "status") and not is_up():
        sys.exit("The sandbox is not up. Start it with: python -m tests.sandbox up")
    match args.command:
        case "up":
            up()
        case "down":
            down()
        case "status":
            _print_status()
        case "env":
            _print_exports(Project.named(args.name))
        case "project":
            _print_exports(Project.create(args.name, **dict(args.quotas)))
        case "knobs":
            Project.named(args.name).knobs(**dict(args.knobs))
        case "requests":
            print(*Project.named(args.name).requests(), sep="\n")


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tests.sandbox", description="Real OpenStack on loopback.")
    add_command = parser.add_subparsers(dest="command", required=True).add_parser
    add_command("up", help="start an empty cloud with the project demo, unless one is running")
    add_command("down", help="stop the cloud and delete its state")
    add_command("status", help="exit with 0 if the cloud is up")
    add_command("env", help="print a project's exports").add_argument("name", nargs="?", default="demo")
    add_command("requests", help="print a project's request log").add_argument("name", nargs="?", default="demo")
    project = add_command("project", help="add a project and print its exports")
    project.add_argument("name")
    project.add_argument("quotas", nargs="*", type=_parse_assignment, metavar="QUOTA=N")
    knobs = add_command("knobs", help="replace a project's knobs")
    knobs.add_argument("name")
    knobs.add_argument("knobs", nargs="*", type=_parse_assignment, metavar="KNOB=YAML")
    return parser


def _parse_assignment(argument: str) -> tuple[str, object]:
    key, separator, value = argument.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"{argument} is not NAME=VALUE")
    try:
        return key, yaml.safe_load(value)
    except yaml.YAMLError as error:
        raise argparse.ArgumentTypeError(f"the value of {key} is not YAML: {error}") from error


def _print_exports(project: Project) -> None:
    for key, value in project.env.items():
        print(f"export {key}={shlex.quote(value)}")


def _print_status() -> None:
    if is_up():
        print(f"up; logs in {LOGS}")
        return
    exited_names = [name for name, alive in processes.get_statuses().items() if not alive]
    sys.exit(f"down; exited: {', '.join(exited_names)}; logs in {LOGS}" if exited_names else "down")


try:
    main()
except (SandboxError, ValueError) as error:
    sys.exit(str(error))
