"""Changing projects from a chat. Each change can be undone."""

import re
from contextlib import suppress
from typing import Annotated, Literal

from engine.clock import Clock
from engine.errors import InputError
from engine.language.calendar import date_words
from engine.language.detect import TRANSLATED
from engine.language.numbers import listed
from engine.language.person import sentence
from engine.language.phrases import phrase
from engine.language.when import day_of, read_parts
from engine.language.words import stems
from engine.memory.projects import Project, Projects
from engine.tools.tool import ASK, Caller

Part = Literal["goal", "next_step", "tried", "found", "status"]
_NAMES_A_DAY = {"day", "holiday", "pair", "weekday", "ahead", "days", "months", "last_day", "nth"}


class ProjectTools:
    def __init__(self, projects: Projects, clock: Clock) -> None:
        self.projects = projects
        self._clock = clock

    def update_project(
        self,
        caller: Caller,
        name: str,
        part: Annotated[Part, "tried, for any work done. goal replaces the whole aim"],
        text: Annotated[str, "for status: active, paused or done"],
        deadline: Annotated[str, "of a goal, in English, such as 'Easter' or '3 May'"] = "",
    ) -> str:
        """Record one of the user's projects' goal or progress. Giving a goal starts a new one."""
        found = self.projects.named(name)
        text = self._dated(text, deadline, caller.language) if part == "goal" else text
        if not found and part == "goal":
            return self.start(caller, name, text)[1]
        if len(found) != 1:
            names = [each.name for each in found or self.projects.all()[:10]]
            if names and caller.language in TRANSLATED:
                question = phrase("ask_which_project", caller.language, names=", ".join(names))
                raise InputError(f"Nothing was changed. {ASK}{question}")
            there_are = f" I have: {listed(names)}." * bool(names)
            to_start = f" To start one, say “start a project called {name}”." * (not found)
            raise InputError(f"Nothing was changed. {ASK}Which project is “{name}”?{there_are}{to_start}")
        return self.update(caller, found[0], **{part: text})

    def start(self, caller: Caller, name: str, goal: str = "") -> tuple[Project, str]:
        made, language = self.projects.add(name, goal), caller.language
        caller.did(
            phrase("card_project_started", language, name=made.name), "project", {"id": made.id}, [made.id]
        )
        aim = phrase("project_goal", language, text=sentence(made.goal or "."))
        return made, phrase("project_started", language, name=made.name) + f" {aim}" * bool(goal)

    def update(
        self, caller: Caller, project: Project, *, tried: str = "", found: str = "", **fields: str
    ) -> str:
        before = {name: getattr(project, name) for name in fields}
        changed = self.projects.change(project.id, **fields)
        said, language = [], caller.language
        undo = {"id": project.id, "fields": before}
        if tried or found or not fields:
            trial = self.projects.note(project.id, tried, found)
            undo["trial"] = trial.id
            said.append(sentence(trial.words(language)))
        elif changed == project:
            return phrase("project_unchanged", language, name=project.name)
        nothing = phrase("project_nothing", language)
        said += [
            phrase(f"project_{name}", language, text=sentence(getattr(changed, name) or nothing))
            for name in ("goal", "next_step")
            if name in fields
        ]
        what = "renamed" if "name" in fields else changed.status if "status" in fields else "noted"
        caller.did(phrase("card_project_updated", language, name=changed.name), "project", undo, [project.id])
        return " ".join([phrase(f"project_{what}", language, name=changed.name, old=project.name), *said])

    def _dated(self, goal: str, deadline: str, language: str) -> str:
        """A deadline that names no one day is left to the goal's own words."""
        parts = read_parts(re.sub(r"(?i)^(?:by|before|until) ", "", deadline)) or {}
        with suppress(InputError, ValueError, OverflowError):
            if parts.keys() & _NAMES_A_DAY and not parts.keys() & {"repeat", "clash", "unclear"}:
                day = date_words(day_of(parts, self._clock().date()), language)
                return phrase("project_deadline", language, goal=goal.rstrip("."), day=day)
        return goal if stems(deadline) <= stems(goal) else f"{goal.rstrip('.')} ({deadline})"

    def describe(self, project: Project, notes: int | None = 5) -> str:
        lines = [
            project.name + ("" if project.status == "active" else f" ({project.status})"),
            f"Goal: {project.goal or 'none yet'}",
            *(trial.words() for trial in self.projects.trials(project.id, notes)),
            f"Next step: {project.next_step or 'none yet'}" * (project.status != "done"),
        ]
        return "\n".join(filter(None, lines))
