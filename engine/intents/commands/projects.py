"""Starting, updating and asking about projects."""

import re
from collections.abc import Callable

from engine.intents.commands.forget import AGREED, NO
from engine.intents.intent import CommandContext, Intent, Outcome, Utterance, saying, use_for
from engine.language.numbers import listed
from engine.language.person import sentence
from engine.language.words import stems
from engine.memory.projects import Project
from engine.tools.projects import ProjectTools

_LISTED = 15
_BRIEF = 2000  # characters
_SHORT_NAME = 6  # words
_NEW = (
    r"(?:(?:let's |i(?:'d like| want) to )?(?:start|create|make|add|begin|set up|open|track)|i'm starting"
    r"|i(?:'ve)? started) (?:an? )?(?:new )?"
)
_START = re.compile(
    rf"(?:{_NEW}|new )project(?:(?P<cue> called| named| for|[,:]| -)? (?P<name>.+?))?"
    r"(?:(?:[,.;:]| -)? (?:with (?:the|a) goal(?: of| to|:)?|(?:and )?(?:the|my) goal is(?: to)?|goal(?::"
    r"| is(?: to)?)|to(?= )) (?P<goal>.+))?"
)
_NOT_A_NAME = r"(?:what|how|why|who|when|tell me|remind|remember|forget|thanks?|yes|no|i|set an?)\b|\w+, "
_LIST = (
    r"(?:(?:list|show)(?: me)?(?: all)?(?: of)?(?: my| the| our)?(?: open| current| active)? projects"
    r"|my projects"
    r"|(?:what|which) projects (?:am i|are we|do i|have i)\b.*|what are my(?: open| current"
    r"| active)? projects|what am i working on)"
)
_P = r"(?:(?:the|my|our) )?(?:project )?(?P<name>[^,:;]+?)(?: project)?"
_STATUSES = {
    "done": (
        rf"(?:mark|set) {_P} (?:as |to )?(?:done|finished|completed?)|(?:i(?:'ve| have)? )?(?:finish(?:ed)?"
        rf"|completed?|close) {_P}|{_P}(?: is|'s) (?:done|finished|complete)"
    ),
    "paused": rf"(?:pause|shelve) {_P}|put {_P} on hold|{_P} is (?:paused|on hold)|mark {_P} (?:as )?paused",
    "active": rf"(?:resume|reopen|unpause) {_P}|mark {_P} (?:as )?active",
}
_FIELD = r"(?:the |my |our |its )?(?P<field>goal|next step)"
_SET = [
    rf"{_FIELD} (?:for|of|on|in) {_P}(?: is(?: now)?(?: to)?|:) (?P<text>.+)",
    rf"(?:set|change|update) {_FIELD} (?:for|of|on|in) {_P} to (?P<text>.+)",
]
_NOTE = rf"(?:add a )?note (?:for|on) {_P}: (?P<text>.+)"
_OF = [
    rf"(?:(?:for|on|in|update|about) )?{_P}(?:[,:]| -) (?P<rest>.+)",
    r"(?:for|on|in) (?:the |my |our )?(?P<name>.+?) project (?P<rest>.+)",
    rf"(?P<rest>(?:i|we) (?:tried|found) .+) (?:for|on|in) {_P}",
]
_PARTS = re.compile(
    r"(?:^|[,.;] (?:and |but |so )?| (?:and|but|so) )(?:(?:i|we)(?:'ve| have)? )?(?:(?P<tried>tried:?)"
    r"|(?P<found>(?:found(?: out)?|learned|discovered|(?:it )?turn(?:s|ed) out)(?: that|:)?)"
    r"|(?:the |my |our |its )?(?:(?P<next_step>next(?: step)?)|(?P<goal>goal))(?: is(?: now)?(?: to)?|:)) "
)
_QUESTIONS = {
    "next_step": rf"what(?:'?s| is) (?:the |my )?next(?: step)?(?: (?:for|on|in|of|with) {_P})?",
    "goal": rf"what(?:'?s| is) (?:the |my |its )goal(?: (?:for|of) {_P})?",
    "all": (
        rf"is {_P} (?:done|finished)(?: yet)?|how(?:'?s| is) {_P}(?: going| coming along)?|where (?:am i"
        rf"|are we|was i) (?:with|on) {_P}"
        rf"|(?:show(?: me)?|tell me about|(?:what(?:'?s| is) the )?status of) {_P}|what (?:have|did) (?:i"
        rf"|we) (?:tried|try|found|find)(?: so far)?(?: (?:for|on|in|with) {_P})?"
    ),
}


def _any_of(pattern: str, words: str) -> re.Match[str] | None:
    """Each alternative may have its own group called `name`."""
    counter = iter(range(100))
    return re.fullmatch(re.sub(r"\?P<name>", lambda _: f"?P<name{next(counter)}>", pattern), words)


def _name(found: re.Match[str]) -> str:
    return next((text for group, text in found.groupdict().items() if group.startswith("name") and text), "")


class ProjectCommands:
    def __init__(self, tools: ProjectTools) -> None:
        self._tools = tools
        self._projects = tools.projects

    def read(self, utterance: Utterance) -> Intent | None:
        doomed = re.fullmatch(rf"(?:delete|remove|erase) {_P}", utterance.words)
        if doomed and "project" in utterance.words and self._projects.named(doomed["name"]):
            return saying(
                "project",
                "Erasing cannot be undone, so do that on the Projects screen. I can mark it done, or "
                "pause it.",
            )
        if re.fullmatch(_LIST, utterance.words):
            return self._listing()
        return (
            self._answered(utterance)
            or self._start(utterance)
            or self._ask(utterance)
            or (
                None
                if "?" in utterance.plain.text[-2:] and utterance.span[0] == 0
                else self._update(utterance)
            )
        )

    def _listing(self) -> Intent:
        open_ = [each for each in self._projects.all() if each.status != "done"]
        lines = [
            f"• {each.name}{' (paused)' * (each.status == 'paused')}"
            + f". Next step: {each.next_step}" * bool(each.next_step)
            for each in open_[:_LISTED]
        ]
        lines += [f"The Projects screen has {len(open_) - _LISTED:,} more."] * (len(open_) > _LISTED)
        words = "\n".join(lines) or "You have no open projects. Say “start a project called” and its name."
        return saying("project", words, {"project": open_[0].id} if len(open_) == 1 else {})

    def _start(self, utterance: Utterance) -> Intent | None:
        found = _START.fullmatch(utterance.words)
        if not found and "naming_project" in utterance.context and "?" not in utterance.plain.text:
            if re.fullmatch(r"no|never ?mind|cancel|forget it", utterance.words):
                return saying("project", "All right.")
            name, goal = utterance.source(0, len(utterance.words)), utterance.context["naming_project"]
            if not 0 < len(name.split()) <= _SHORT_NAME or re.match(_NOT_A_NAME, utterance.words):
                return None
        elif (
            not found
            or ("?" in utterance.plain.text[-2:] and utterance.words.startswith("i"))
            or (
                found["name"]
                and not found["cue"]
                and re.match(
                    r"(?:plan|proposal|in|with|at|on|report|management|idea|timeline|brief|and|today|last|this)\b",
                    found["name"],
                )
            )
        ):
            return None
        else:
            name, goal = (
                utterance.source(*found.span(part)) if found[part] else "" for part in ("name", "goal")
            )
            if name.lower().startswith("to "):
                name, goal = "", name[3:]
        name = re.sub(r"(?i)^(?:my|our) ", "", name).strip("\"'“”‘’")
        if not name and len(goal.split()) <= _SHORT_NAME:  # "a project to repaint the kitchen"
            name, goal = goal, ""
        if not name:
            return saying("project", "What is the project called?", {"naming_project": goal})

        def act(command: CommandContext) -> Outcome:
            given, title = {"name": name, "part": "goal", "text": goal}, name[0].upper() + name[1:]
            made, words = use_for(
                command, "update_project", given, lambda: self._tools.start(command, title, goal)
            )
            return Outcome(
                words + " Tell me its goal, or its next step, when you like." * (not goal),
                {"project": made.id},
            )

        return Intent("project", act=act)

    def _ask(self, utterance: Utterance) -> Intent | None:
        for part, pattern in _QUESTIONS.items():
            if found := _any_of(pattern, utterance.words):

                def tell(project: Project, part: str = part) -> Intent:
                    words = self._tools.describe(project)
                    if part != "all":
                        text, label = getattr(project, part), part.replace("_", " ")
                        words = (
                            f"The {label} for {project.name}: {sentence(text)}"
                            if text
                            else f"{project.name} has no {label} yet."
                        )
                    return saying("project", words, {"project": project.id})

                if _name(found) and part == "all" and not self._surely(utterance, _name(found)):
                    return None
                return self._with_project(utterance, _name(found), tell)
        return None

    def _update(self, utterance: Utterance) -> Intent | None:
        words = utterance.words
        for status, pattern in _STATUSES.items():
            if (found := _any_of(pattern, words)) and self._surely(utterance, _name(found)):
                return self._changing(utterance, _name(found), {"status": status})
        if (found := re.fullmatch(rf"rename {_P} to (?P<text>.+)", words)) and self._surely(
            utterance, found["name"]
        ):
            return self._changing(utterance, found["name"], {"name": utterance.source(*found.span("text"))})
        for pattern in _SET:
            if found := re.fullmatch(pattern, words):
                return self._changing(
                    utterance,
                    found["name"],
                    {found["field"].replace(" ", "_"): utterance.source(*found.span("text"))},
                )
        for pattern in _OF:
            found = re.fullmatch(pattern, words)
            parts = _parts(utterance, *found.span("rest")) if found else {}
            if found and parts and (route := self._changing(utterance, found["name"], parts)):
                return route
        if found := re.fullmatch(_NOTE, words):
            return self._changing(utterance, found["name"], {"found": utterance.source(*found.span("text"))})
        parts = _parts(utterance, 0, len(words)) if "project" in utterance.context else {}
        if not parts:
            return None
        return self._with_project(utterance, "", lambda project: self._unnamed(utterance, project, parts))

    def _unnamed(self, utterance: Utterance, project: Project, parts: dict[str, str]) -> Intent:
        """ "I tried sushi" may be a new subject, so with nothing that ties it to the project, she asks."""
        known = stems(self._projects.brief(project, _BRIEF)) - stems("goal next step tried found")
        if parts.keys() - {"tried", "found"} or known & stems(" ".join(parts.values())):
            return self._change(project, parts)
        return saying(
            "project", f"Shall I note that for {project.name}?", {"project": project.id, "noting": parts}
        )

    def _answered(self, utterance: Utterance) -> Intent | None:
        if parts := utterance.context.get("noting"):
            if re.fullmatch(AGREED, utterance.answer):
                return self._changing(utterance, "", parts)
            if re.fullmatch(NO, utterance.answer):
                return saying("project", "All right, I won't.")
        return None

    def _surely(self, utterance: Utterance, name: str) -> bool:
        """ "The shed is done" needs all of a project's name, or the word "project"."""
        if name in ("it", "that", "this", "project"):
            return "project" in utterance.context or name == "project"
        return "project" in utterance.words or any(
            each.name.lower() == name for each in self._projects.named(name)
        )

    def _changing(self, utterance: Utterance, name: str, parts: dict[str, str]) -> Intent | None:
        return self._with_project(utterance, name, lambda project: self._change(project, parts))

    def _change(self, project: Project, parts: dict[str, str]) -> Intent:
        given = {"name": project.name, "part": ", ".join(parts), "text": "; ".join(parts.values())}

        def act(command: CommandContext) -> Outcome:
            words = command.use(
                "update_project", given, lambda: self._tools.update(command, project, **parts)
            )
            return Outcome(words, {"project": project.id})

        return Intent("project", act=act)

    def _with_project(
        self, utterance: Utterance, name: str, then: Callable[[Project], Intent]
    ) -> Intent | None:
        everyone = self._projects.all()
        if name in ("", "it", "that", "this", "project"):
            found = [each for each in everyone if each.id == utterance.context.get("project")]
            found = found or [each for each in everyone if each.status != "done" and name == "project"]
        else:
            found = self._projects.named(name)
        if len(found) == 1:
            return then(found[0])
        if found:
            return saying(
                "project",
                f"That could be {listed([each.name for each in found[:5]], 'or')}. Say it again with the "
                "name.",
            )
        # "The goal of the Manhattan project" is a question for the model.
        if re.match(
            r"(?:mark|pause|resume|reopen|rename) .*project\b|.*\b(?:my|our) [\w ]*project\b", utterance.words
        ) and not re.match(r"how|tell|i\b", utterance.words):
            return saying("project", "I have no project of that name. Say “list my projects” to see them.")
        return None


def _parts(utterance: Utterance, start: int, end: int) -> dict[str, str]:
    """ "I tried glue and found it too weak; next step is screws", taken apart."""
    marks = list(_PARTS.finditer(utterance.words[start:end]))
    if not marks or marks[0].start():
        return {}
    ends = [start + mark.start() for mark in marks[1:]] + [end]
    parts = {
        mark.lastgroup or "": utterance.source(start + mark.end(), stop)
        for mark, stop in zip(marks, ends, strict=True)
    }
    if "found" not in parts and (
        both := re.fullmatch(r"(.+?),? (?:and|but) ((?:it|they|that) .+)", parts.get("tried", ""))
    ):
        parts["tried"], parts["found"] = both.groups()
    return parts
