"""The manual's pages that come from the code. To write them again: python -m tests.reference"""

from inspect import get_annotations, unwrap
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer

from app.cli import cli
from app.cli.commands import SECTIONS
from engine.switches import SWITCHES

DOCS = Path(__file__).resolve().parent.parent / "docs"
SETTINGS_OPENING = """# Settings

This page is generated. Change a setting in the app, or with `luna settings NAME VALUE`.
Each device has its own.
"""
OPENING = """# All commands

This page is generated. Each command follows `luna`. Most also take `--json`, and `--help` explains
each option. With no command, `luna` opens the app, and takes `--version` and `--self-test`.
"""


def leaves(command, path):
    if not hasattr(command, "list_commands"):
        yield path, command
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from leaves(command.get_command(None, name), f"{path} {name}")


def usage(path, command):
    arguments = [each for each in command.params if each.opts[0][0] != "-"]
    hints = get_annotations(unwrap(command.callback))
    choices = {name: "|".join(get_args(hint)) for name, hint in hints.items() if get_origin(hint) is Literal}
    names = [choices.get(each.name) or each.metavar or each.name.upper() for each in arguments]
    words = [
        name if each.required or name[0] == "[" else f"[{name}]"
        for name, each in zip(names, arguments, strict=True)
    ]
    options = [each for each in command.params if each not in arguments and not each.hidden]
    flags = ["/".join([*each.opts[:1], *each.secondary_opts]) for each in options]
    return " ".join([path, *words, *(each for each in flags if each not in ("--json", "--help"))])


def commands():
    root, lines = typer.main.get_command(cli), [OPENING]
    for heading, section in SECTIONS.items():
        lines += [f"## {heading}", "", "| Command | Does |", "|---|---|"]
        for name in section:
            for path, command in leaves(root.get_command(None, name), name):
                about = " ".join(command.help.split("\n\n")[0].split())
                lines.append("| `{}` | {} |".format(usage(path, command).replace("|", "\\|"), about))
        lines.append("")
    return "\n".join(lines)


def settings():
    lines = [SETTINGS_OPENING]
    for name, switch in SWITCHES.items():
        lines += [f"## `{name}`", "", f"{switch.title}.", ""]
        for at, choice in enumerate(switch.choices):
            lines.append(f"- `{choice}`{' (default)' * (not at)}: {switch.meaning(choice)}")
        lines.append("")
    return "\n".join(lines)


PAGES = {DOCS / "reference.md": commands, DOCS / "settings.md": settings}

if __name__ == "__main__":
    for path, text in PAGES.items():
        path.write_text(text(), encoding="utf-8")
