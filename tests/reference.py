"""docs/reference.md, from the commands themselves. To write it again: python -m tests.reference"""

from pathlib import Path

import typer

from app.cli import cli
from app.cli.commands import SECTIONS

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
OPENING = """# All commands

This page is generated. Each command follows `luna`. Most also take `--json`, and `--help` explains each option. With no command, \
`luna` opens the app, and takes `--version` and `--self-test`.
"""


def leaves(command, path):
    if not hasattr(command, "list_commands"):
        yield path, command
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from leaves(command.get_command(None, name), f"{path} {name}")


def usage(path, command):
    arguments = [each for each in command.params if each.opts[0][0] != "-"]
    names = [(each.metavar or each.name.upper()).strip("[]") for each in arguments]
    words = [name if each.required else f"[{name}]" for name, each in zip(names, arguments, strict=True)]
    options = [each for each in command.params if each not in arguments and not each.hidden]
    flags = ["/".join([*each.opts[:1], *each.secondary_opts]) for each in options]
    return " ".join([path, *words, *(each for each in flags if each not in ("--json", "--help"))])


def page():
    root, lines = typer.main.get_command(cli), [OPENING]
    for heading, section in SECTIONS.items():
        lines += [f"## {heading}", "", "| Command | Does |", "|---|---|"]
        for name in section:
            for path, command in leaves(root.get_command(None, name), name):
                about = " ".join(command.help.split("\n\n")[0].split())
                lines.append("| `{}` | {} |".format(usage(path, command).replace("|", "\\|"), about))
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
