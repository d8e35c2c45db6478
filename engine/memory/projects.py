"""Projects: a goal, what was tried and found, and the next step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from engine.clock import Clock, iso
from engine.errors import InputError
from engine.language.phrases import phrase
from engine.language.words import shortened, stems
from engine.memory.conversations import plain_text
from engine.store.change import new_id
from engine.store.store import Store
from engine.store.tables import EntryRow

Status = Literal["active", "paused", "done"]
LIMITS = {"name": 80, "goal": 500, "next_step": 500, "tried": 1000, "found": 1000}
"""Characters."""
_REMOVED = "removed"  # what undoing its creation leaves


@dataclass(frozen=True)
class Project:
    id: str
    name: str
    goal: str
    next_step: str
    status: Status
    created: str


@dataclass(frozen=True)
class Trial:
    """Something that was tried, something that was found, or both."""

    id: str
    tried: str
    found: str
    time: str

    def words(self, language: str = "en") -> str:
        parts = {"project_tried": self.tried, "project_found": self.found}
        return ". ".join(phrase(key, language, text=text) for key, text in parts.items() if text)


def _project(row: Any) -> Project:
    return Project(row.id, row.name, row.goal or "", row.next_step or "", row.status, row.created)


def _checked(**fields: str | None) -> dict[str, str]:
    given = {name: " ".join(plain_text(text).split()) for name, text in fields.items() if text is not None}
    for name, text in given.items():
        if name == "status" and text not in get_args(Status):
            raise InputError(f"A project can be {', '.join(get_args(Status))}, but not {text!r}.")
        if len(text) > LIMITS.get(name, len(text)):
            what = {"tried": "note of what was tried", "found": "note of what was found"}.get(
                name, name.replace("_", " ")
            )
            raise InputError(
                f"A project's {what} can be {LIMITS[name]:,} characters long, and that is {len(text):,}."
            )
    if given.get("name") == "":
        raise InputError("A project needs a name.")
    return given


class Projects:
    def __init__(self, store: Store, clock: Clock, on_erase: Callable[[], None]) -> None:
        self._store = store
        self._clock = clock
        self._on_erase = on_erase

    def all(self) -> list[Project]:
        """The last changed first."""
        return list(
            map(_project, self._store.rows("project", "WHERE status != ? ORDER BY position DESC", _REMOVED))
        )

    def get(self, project: str) -> Project:
        """By its name, its id or the start of its id."""
        named = (each for each in self.all() if each.name.casefold() == project.strip().casefold())
        return next(named, None) or _project(self._store.find("project", project))

    def named(self, words: str) -> list[Project]:
        """Those that the words could mean, open ones before done ones."""
        wanted, projects = stems(words) - stems("project"), self.all()
        found = [each for each in projects if each.name.casefold() == words.strip().casefold()] or [
            each for each in projects if wanted and wanted <= stems(each.name)
        ]
        return [each for each in found if each.status != "done"] or found

    def add(self, name: str, goal: str = "", next_step: str = "") -> Project:
        fields, row = _checked(name=name, goal=goal, next_step=next_step), new_id()
        with self._store.transaction():
            self._refuse_twin(fields["name"], row)
            self._write(row, {**fields, "status": "active", "created": iso(self._clock())})
            return self.get(row)

    def change(
        self,
        project: str,
        *,
        name: str | None = None,
        goal: str | None = None,
        next_step: str | None = None,
        status: str | None = None,
    ) -> Project:
        fields = _checked(name=name, goal=goal, next_step=next_step, status=status)
        with self._store.transaction():
            old = self.get(project)
            if fields.get("name", old.name) != old.name:  # two devices may each have made one of that name
                self._refuse_twin(fields["name"], old.id)
            self._write(old.id, {key: text for key, text in fields.items() if getattr(old, key) != text})
            return self.get(old.id)

    def note(self, project: str, tried: str = "", found: str = "", *, next_step: str | None = None) -> Trial:
        """If any part is refused, none is kept."""
        fields, row, now = _checked(tried=tried, found=found), new_id(), iso(self._clock())
        if not any(fields.values()):
            raise InputError("Say what was tried, or what was found.")
        with self._store.transaction():
            owner = (self.get(project) if next_step is None else self.change(project, next_step=next_step)).id
            placed = {"project": owner, "time": now, "position": self._store.next_position("entry")}
            self._store.write("entry", row, fields | placed, derived_from=[owner])
            self._write(owner, {})
        return Trial(row, fields["tried"], fields["found"], now)

    def trials(self, project: str, limit: int | None = None) -> list[Trial]:
        """The latest `limit`, oldest first."""
        query = EntryRow.select().where((EntryRow.project == project) & EntryRow.removed.is_null())
        rows = self._store.read(query.order_by(EntryRow.position.desc()).limit(limit))
        return [Trial(row.id, row.tried, row.found, row.time) for row in reversed(rows)]

    def strike(self, trial: str, struck: bool = True) -> None:
        """Take a note off its project's list, or put it back."""
        self._store.write(
            "entry", self._store.find("entry", trial).id, {"removed": iso(self._clock()) if struck else None}
        )

    def erase(self, project: str) -> None:
        """Remove it and its notes from the disk. This cannot be undone."""
        self._store.erase("project", self.get(project).id)
        self._on_erase()

    def merge_twins(self) -> None:
        """Those of one name that two devices made apart. Where their goals differ, a card asks."""
        first: dict[str, Project] = {}
        with self._store.transaction():
            for each in sorted(self.all(), key=lambda each: each.id):
                if (kept := first.setdefault(each.name.casefold(), each)) != each:
                    given = {"goal": each.goal, "next_step": each.next_step}
                    for name, text in ((name, text) for name, text in given.items() if text):
                        with self._store.as_of(0 if getattr(kept, name) else self._store.head):
                            self._write(kept.id, {name: text})
                    if each.status == "active" != kept.status:
                        self._write(kept.id, {"status": "active"})
                    self._write(each.id, {"status": _REMOVED, "twin": kept.id})
            strays = (
                "SELECT entry.id, twin FROM project JOIN entry ON entry.project = project.id WHERE twin > ''"
            )
            for entry, owner in self._store.sql(strays):
                self._store.write("entry", entry, {"project": owner})

    def undo(self, record: Mapping[str, Any]) -> None:
        """With no fields and no trial, what is undone is its creation."""
        if record.get("trial"):
            self.strike(record["trial"])
        fields = record.get("fields") or ({} if record.get("trial") else {"status": _REMOVED})
        self._write(record["id"], fields)

    def brief(self, project: Project, most: int) -> str:
        """For a prompt, in at most `most` characters. The oldest notes are the first to go."""
        parts = {"Goal": project.goal, "Next step": project.next_step}
        room = max((most - len(project.name)) // 2 - 15, 20)
        line = project.name + " (paused)" * (project.status == "paused") + "."
        line += "".join(
            f" {label}: {shortened(text, room).rstrip('.')}." for label, text in parts.items() if text
        )
        notes = ""
        for trial in reversed(self.trials(project.id, 5)):
            if len(line) + len(more := f" {shortened(trial.words(), 200).rstrip('.')}.{notes}") > most:
                break
            notes = more
        return line + notes

    def _refuse_twin(self, name: str, row: str) -> None:
        for other in self.all():
            if other.id != row and other.name.casefold() == name.casefold():
                raise InputError(
                    "There is already a project called "
                    f"“{other.name}”{', which is done' * (other.status == 'done')}."
                )

    def _write(self, row: str, fields: Mapping[str, Any]) -> None:
        self._store.write("project", row, {**fields, "position": self._store.next_position("project")})
