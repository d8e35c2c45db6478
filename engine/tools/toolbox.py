"""The tools on offer, and what the user has allowed them. Both belong to this device."""

from collections.abc import Callable, Container, Sequence

from engine.clock import Clock
from engine.memory.actions import Actions
from engine.memory.reminders import Reminders
from engine.paths import Paths
from engine.settings import Settings
from engine.tools.dates import Dates
from engine.tools.facts import FactTools
from engine.tools.files import Files
from engine.tools.introspection import Introspection
from engine.tools.lookups import Lookups
from engine.tools.projects import ProjectTools
from engine.tools.reminders import ReminderTools
from engine.tools.sums import calculate
from engine.tools.tool import Tool, tool
from engine.tools.web import Web

_ALWAYS = "always_allowed"
ACTING = frozenset(
    ("set_reminder", "change_reminder", "remember_fact", "update_fact", "forget_fact", "update_project")
)
"""Those that change what she keeps."""
CHAINED = frozenset(("read_file", "edit_file"))
"""Those whose result may call for another step."""
OWN = (
    ACTING
    | CHAINED
    | {
        *("get_datetime", "calculate", "list_reminders", "introspect", "self_status"),
        *("search_history", "search_notes", "web_search", "reflect_now"),
    }
)
"""The names of her own, whether or not they are on offer."""
_MOST_CHOICES = 12
_NEEDS = {
    **dict.fromkeys(("remember_fact", "update_fact", "forget_fact", "update_project"), "facts"),
    "search_history": "episodes",
    "search_notes": "notes",
    "reflect_now": "lessons",
}
_FOR_GUESTS = ("get_datetime", "calculate", "introspect")


class Toolbox:
    def __init__(
        self,
        paths: Paths,
        settings: Settings,
        clock: Clock,
        reminders: Reminders,
        actions: Actions,
        introspection: Introspection,
        facts: FactTools,
        projects: ProjectTools,
        lookups: Lookups,
        more: Sequence[Tool],
        *,
        guest: bool,
    ) -> None:
        self.guest = guest
        self.facts = facts
        self.projects = projects
        self.lookups = lookups
        self.introspection = introspection
        self.dates = Dates(clock)
        self.reminders = ReminderTools(reminders, clock)
        self.web = Web(settings)
        self.files = Files(paths, settings)
        actions.undo_with("reminder", self.reminders.undo)
        actions.undo_with("file", self.files.undo)
        actions.undo_with("fact", facts.facts.undo)
        actions.undo_with("project", projects.projects.undo)
        self._settings = settings
        self._built_in = OWN | {each.spec.name for each in more}
        self._sources: list[Callable[[], Sequence[Tool]]] = [lambda: more]
        notes = self.reminders
        self._standing = [
            tool(each)
            for each in (
                self.dates.get_datetime,
                calculate,
                notes.set_reminder,
                notes.list_reminders,
                notes.change_reminder,
                introspection.introspect,
                introspection.self_status,
                facts.remember_fact,
                facts.update_fact,
                facts.forget_fact,
                lookups.search_history,
                projects.update_project,
            )
        ]

    def provide(self, source: Callable[[], Sequence[Tool]]) -> None:
        """Offer more tools. `source` is asked at each turn, so it must be quick."""
        self._sources.append(source)

    def is_plugin(self, name: str) -> bool:
        """Then she cannot know what it does, nor whether one call of it is enough."""
        return name not in self._built_in

    def choices(self, name: str, text: str) -> str:
        """What a tool can be used on, a line each, for a model that sees nothing else."""
        if name == "change_reminder":
            return self.reminders.lines(self.reminders.store.open())
        return "\n".join(self.items(name, text))

    def items(self, name: str, text: str) -> list[str]:
        """The same, by name alone."""
        if name == "change_reminder":
            return [each.text for each in self.reminders.store.open()[:_MOST_CHOICES]]
        if name == "update_project":
            return [each.name for each in self.projects.projects.all()[:_MOST_CHOICES]]
        if name == "forget_fact":
            facts = self.facts.facts
            likely = dict.fromkeys([*facts.finder.bearing_on(text), *facts.all(limit=_MOST_CHOICES)])
            return [fact.text for fact in list(likely)[:_MOST_CHOICES]]
        return []

    def offered(self, memory: Container[str] | None = None) -> dict[str, Tool]:
        """The list opens a prompt, so it changes only when a setting does.

        `memory` is what a persona may use.
        """
        if self.guest:
            return {each.spec.name: each for each in self._standing if each.spec.name in _FOR_GUESTS}
        tools = list(self._standing)
        if self.lookups.notes.folders.paths():
            tools.append(tool(self.lookups.search_notes))
        if self.web.engine:
            tools.append(tool(self.web.web_search))
        if self.files.folders():
            tools += self.files.tools()
        named: dict[str, Tool] = {}
        for each in [*tools, *(each for source in self._sources for each in source())]:
            if memory is None or each.spec.name not in _NEEDS or _NEEDS[each.spec.name] in memory:
                named.setdefault(each.spec.name, each)
        return named

    def always_allowed(self) -> dict[str, str]:
        """Each scope that needs no approval, and what it allows."""
        return dict(self._settings.get(_ALWAYS, {}))

    def allow_always(self, scope: str, what: str) -> None:
        self._settings.set_entry(_ALWAYS, scope, what)

    def ask_again(self, scope: str) -> None:
        self._settings.set_entry(_ALWAYS, scope, None)
