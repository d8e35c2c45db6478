"""Changing projects from a chat. Each change can be undone."""

from typing import Annotated, Literal

from engine.errors import InputError
from engine.language.numbers import listed
from engine.language.person import sentence
from engine.memory.projects import Project, Projects
from engine.tools.tool import Caller

Part = Literal["goal", "next_step", "tried", "found", "status"]
_STATUS = {"active": "is under way again", "paused": "is paused", "done": "is done"}


class ProjectTools:
    def __init__(self, projects: Projects) -> None:
        self.projects = projects

    def update_project(
        self,
        caller: Caller,
        name: str,
        part: Annotated[Part, "tried, for any work done. goal replaces the whole aim"],
        text: Annotated[str, "for status: active, paused or done"],
    ) -> str:
        """Record one of the user's projects' goal or progress. Giving a goal starts a new one."""
        found = self.projects.named(name)
        if not found and part == "goal":
            return self.start(caller, name, text)[1]
        if len(found) != 1:
            names = listed([each.name for each in found or self.projects.all()[:10]]) or "none"
            raise InputError(f"{name!r} does not name one project. There are: {names}.")
        return self.update(caller, found[0], **{part: text})

    def start(self, caller: Caller, name: str, goal: str = "") -> tuple[Project, str]:
        made = self.projects.add(name, goal)
        caller.did(f"Started the project {made.name}", "project", {"id": made.id}, [made.id])
        return made, f"I've started the project {made.name}." + f" Goal: {sentence(made.goal or '.')}" * bool(
            goal
        )

    def update(
        self, caller: Caller, project: Project, *, tried: str = "", found: str = "", **fields: str
    ) -> str:
        before = {name: getattr(project, name) for name in fields}
        changed = self.projects.change(project.id, **fields)
        said = []
        undo = {"id": project.id, "fields": before}
        if tried or found or not fields:
            trial = self.projects.note(project.id, tried, found)
            undo["trial"] = trial.id
            said.append(sentence(trial.words()))
        elif changed == project:
            return f"{project.name} already has that."
        labels = {"goal": "Goal", "next_step": "Next step"}
        said += [
            f"{label}: {sentence(getattr(changed, name) or 'none')}"
            for name, label in labels.items()
            if name in fields
        ]
        opening = (
            f"{changed.name} {_STATUS[changed.status]}."
            if "status" in fields
            else f"Noted for {changed.name}."
        )
        opening = f"{project.name} is now called {changed.name}." if "name" in fields else opening
        caller.did(f"Updated the project {changed.name}", "project", undo, [project.id])
        return " ".join([opening, *said])

    def describe(self, project: Project, notes: int | None = 5) -> str:
        lines = [
            project.name + ("" if project.status == "active" else f" ({project.status})"),
            f"Goal: {project.goal or 'none yet'}",
            *(trial.words() for trial in self.projects.trials(project.id, notes)),
            f"Next step: {project.next_step or 'none yet'}" * (project.status != "done"),
        ]
        return "\n".join(filter(None, lines))
