"""The names that programs rely on. To add the new ones to the list: python -m tests.released.interface"""

import tempfile
from contextlib import ExitStack
from dataclasses import fields, is_dataclass
from inspect import signature
from pathlib import Path

import httpx
import typer

import engine
from app.cli import cli
from tests.devices import House

LISTED = Path(__file__).with_name("interface.txt")


def commands(command, path):
    yield " ".join([path, *sorted(name for each in command.params for name in each.opts if name[0] == "-")])
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from commands(command.get_command(None, name), f"{path}.{name}")


def python():
    yield " ".join(["engine", *sorted(engine.__all__)])
    for name in sorted(engine.__all__):
        if is_dataclass(kind := getattr(engine, name)):
            yield " ".join([f"engine.{name}", *(each.name for each in fields(kind))])
    for kind in (engine.Companion, engine.Reply):
        for name, method in vars(kind).items():
            if callable(method) and not name.startswith("_"):
                yield " ".join([f"engine.{kind.__name__}.{name}", *list(signature(method).parameters)[1:]])


def http(house):
    luna = house.desktop()
    headers = {"Authorization": f"Bearer {luna.links.tokens.create('Listing', 'full')[1]}"}
    schema = (
        httpx.get(f"{luna.server.listening.local_url}/openapi.json", headers=headers, trust_env=False)
        .raise_for_status()
        .json()
    )
    for path, methods in schema["paths"].items():
        for method, about in methods.items():
            yield " ".join([f"{method}:{path}", *(each["name"] for each in about.get("parameters", ()))])
    for name, about in schema["components"]["schemas"].items():
        yield " ".join([f"json:{name}", *about.get("properties", ())])


def interface(house):
    """A line for each thing: its name, and then its flags, parameters or fields."""
    return [*commands(typer.main.get_command(cli), "luna"), *python(), *http(house)]


def missing(then, now):
    held = {name: set(parts) for name, *parts in map(str.split, now)}
    return [
        " ".join([name, *parts])
        for name, *parts in map(str.split, then)
        if name not in held or not held[name] >= set(parts)
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        now = interface(House(Path(folder), cleanup))
    if LISTED.exists() and (gone := missing(LISTED.read_text(encoding="utf-8").splitlines(), now)):
        raise SystemExit("\n".join(["These were released, and have to keep working:", *gone]))
    LISTED.write_text("".join(f"{line}\n" for line in now), encoding="utf-8")
