"""A persona: its unchanging prompt, example exchanges, a grader, and the memory that it may use."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.files import disk_errors, size_text
from engine.language.tone import substance
from engine.memory.conversations import plain_text
from engine.paths import ASSETS
from engine.persona import cards
from engine.text_files import readable
from engine.types import LUNA

MEMORIES = ("conversation", "facts", "notes", "episodes", "lessons")
MOST_BYTES, MOST_LISTED = 200_000, 50
_LONGEST = {
    "title": 40, "about": 200, "prompt": 12_000, "brief": 500, "rubric": 500, "never": 100,
    "user": 1000, "reply": 1500, "cues": 300, "greeting": 6000, "picture": 100_000,
}  # fmt: skip
_SHOTS = 3


@dataclass(frozen=True)
class Example:
    user: str
    reply: str
    cues: str = ""
    """More words that should find it."""


@dataclass(frozen=True)
class Persona:
    name: str
    title: str
    prompt: str
    about: str = ""
    brief: str = ""
    """The prompt for a tiny model, which recites a long one back instead of answering."""
    task: bool = False
    """Each message is material to work on: it is never a command, and there are no tools."""
    memory: tuple[str, ...] = MEMORIES
    examples: tuple[Example, ...] = ()
    never: tuple[str, ...] = ()
    """Phrases that are out of character."""
    rubric: str = ""
    greeting: str = ""
    """It opens each new conversation."""
    picture: str = ""
    """A small JPEG, in Base64."""

    def system(self, brief: bool) -> str:
        return self.brief if brief and self.brief else self.prompt

    def examples_for(self, text: str) -> list[Example]:
        """The nearest, if any is near. A task always has a few, with the nearest last."""
        said = substance(text)

        def nearness(example: Example) -> int:
            return 2 * len(said & substance(example.cues)) + len(said & substance(example.user))

        ranked = sorted(self.examples, key=nearness)
        return ranked[-_SHOTS:] if self.task else [each for each in ranked[-1:] if nearness(each) >= 2]

    def as_table(self) -> dict[str, Any]:
        """As its file has it."""
        return {
            **{name: getattr(self, name) for name in ("title", "about", "prompt", "brief", "task")},
            **{name: text for name in ("greeting", "picture") if (text := getattr(self, name))},
            "memory": list(self.memory),
            "grader": {"never": list(self.never), "rubric": self.rubric},
            "examples": [vars(each) for each in self.examples],
        }


def name_for(title: str) -> str:
    return re.sub(r"[\W_]+", "-", title.casefold()).strip("-")


def parse_persona(table: Mapping[str, Any], *, strict: bool = True) -> Persona:
    """Without `strict`, keys from a later version are let by."""

    def part(value: Any, where: str, keys: str) -> Mapping[str, Any]:
        if not isinstance(value, Mapping):
            raise InputError(f"{where} should be a table of: {keys}.")
        if strict and (unknown := value.keys() - set(keys.split(", "))):
            raise InputError(f"{where} has no field {min(unknown)!r}. Its fields are: {keys}.")
        return value

    def example(value: Any) -> Example:
        own = part(value, "An example", "user, reply, cues")
        return Example(
            *(_text(name, own.get(name, ""), name != "cues") for name in ("user", "reply", "cues"))
        )

    part(table, "A persona", "title, about, prompt, brief, task, memory, grader, examples, greeting, picture")
    grader = part(table.get("grader", {}), "The grader", "never, rubric")
    if not isinstance(task := table.get("task", False), bool):
        raise InputError("A persona's task is true or false.")
    memory = _listed("memory", table.get("memory", [] if task else list(MEMORIES)))
    if strict and (unknown := [each for each in memory if each not in MEMORIES]):
        raise InputError(f"A persona's memory can hold {', '.join(MEMORIES)}, but not {unknown[0]!r}.")
    title = " ".join(_text("title", table.get("title", ""), True).split())
    if not name_for(title):
        raise InputError("In a persona, “title” needs a letter or a digit.")
    picture = _text("picture", table.get("picture", ""), False)
    if not re.fullmatch(r"(?:/9j/[A-Za-z0-9+/]+=*)?", picture):  # an address would be fetched
        raise InputError("A persona's picture should be a JPEG, in Base64.")
    return Persona(
        name_for(title),
        title,
        _text("prompt", table.get("prompt", ""), True),
        _text("about", table.get("about", ""), False),
        _text("brief", table.get("brief", ""), False),
        task=task,
        memory=tuple(memory),
        examples=tuple(map(example, _listed("examples", table.get("examples", [])))),
        never=tuple(_text("never", each, True) for each in _listed("never", grader.get("never", []))),
        rubric=_text("rubric", grader.get("rubric", ""), False),
        greeting=_text("greeting", table.get("greeting", ""), False),
        picture=picture,
    )


def from_file(path: Path) -> Persona:
    """TOML, a character card, or a .md or .txt file that is all prompt. Its title defaults to its name."""
    with disk_errors(f"read {path}"):
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        card = path.suffix.lower() in (".json", ".png")
        if path.stat().st_size > (most := cards.MOST_BYTES if card else MOST_BYTES):
            raise InputError(f"{path.name} is too large: a persona's file can be {size_text(most)}.")
        data = path.read_bytes()
    if card:
        return parse_persona(cards.table_of(data, path.name))
    text = readable(data, path.name)
    try:
        table = {"prompt": text} if path.suffix.lower() in (".md", ".txt") else tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from error
    return parse_persona({"title": path.stem[: _LONGEST["title"]], **table})


@cache
def shipped() -> dict[str, Persona]:
    tables = (
        tomllib.loads(path.read_text(encoding="utf-8")) for path in (ASSETS / "personas").glob("*.toml")
    )
    found = sorted(map(parse_persona, tables), key=lambda each: (each.name != LUNA, each.name))
    return {each.name: each for each in found}


def _text(name: str, value: Any, needed: bool) -> str:
    if not isinstance(value, str):
        raise InputError(f"In a persona, “{name}” should be text.")
    if len(text := plain_text(value)) > _LONGEST[name]:
        raise InputError(
            f"In a persona, “{name}” can be {_LONGEST[name]:,} characters long, and this has {len(text):,}."
        )
    if needed and not text:
        raise InputError(f"In a persona, “{name}” cannot be empty.")
    return text


def _listed(name: str, value: Any) -> list[Any]:
    if not isinstance(value, list) or len(value) > MOST_LISTED:
        raise InputError(f"In a persona, “{name}” should be a list of at most {MOST_LISTED}.")
    return value
