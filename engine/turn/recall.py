"""What she is told of the user: a little always, and the facts and passages that bear on a message."""

import re
from contextlib import suppress
from itertools import pairwise

from engine.commands.route import Route
from engine.errors import StoreError
from engine.inference.seam import capable
from engine.language.numbers import listed
from engine.language.person import to_you
from engine.language.statements import statement
from engine.language.words import stems
from engine.memory.conversations import Conversations
from engine.memory.fact_book import Fact
from engine.memory.fact_finder import MOST_RECALLED
from engine.memory.facts import Facts
from engine.memory.projects import Projects
from engine.notes.notes import Notes, Passage
from engine.persona.capsule import Capsule
from engine.review.allergens import offered
from engine.turn.needs import ToolMode
from engine.turn.prompts import prompts
from engine.turn.work import Work
from engine.types import Message

_RECALLING = ("open", "memory", "project")
_PINNED, _PROJECTS, _PROJECT = 1200, 900, 450  # characters
_FOLLOW_UP = re.compile(
    r"(?i)^\W*(?:and|but|so|then|also|what about|how about|what else|anything else|tell me more|go on|next"
    r"|why\W*$)\b"
    r"|\b(?:it|its|that|they|them|their|he|she|him|his|her|there|those)\b(?! (?:is|are) an? )|\bstep\b"
    r"|^\W*what(?:['’]s)? next|^\W*why\W*$"
)
_FEW_WORDS = 3
_MOST_OF_NOTES = 16_000  # characters


def given_notes(route: Route) -> bool:
    return route.kind in _RECALLING and route.factual and route.act is None


def follows_up(text: str) -> bool:
    return bool(_FOLLOW_UP.search(text)) and len(stems(text)) <= _FEW_WORDS


def _quoted(facts: list[Fact]) -> str:
    return " ".join(f"“{fact.text}”" for fact in facts)


class Recall:
    def __init__(self, facts: Facts, projects: Projects, notes: Notes, conversations: Conversations) -> None:
        self._conversations = conversations
        self._facts = facts
        self._projects = projects
        self._notes = notes

    def standing(self, capsule: Capsule, mode: ToolMode = "all") -> tuple[list[Fact], str]:
        """The pinned facts, and the text that holds them and the open projects.

        It seldom changes, so it goes in the part of the prompt that stays read. A model that is given only
        the tools that it needs would talk of nothing but the projects, so it gets those too as it needs them.
        """
        if "facts" not in capsule.memory:
            return [], ""
        pinned, room = [], _PINNED
        for fact in self._facts.pinned():
            pinned += [fact] * ((room := room - len(fact.text)) >= 0)
        parts = [
            prompts()["pinned"].format(facts=_quoted(pinned)) if pinned else "",
            prompts()["projects"].format(projects="\n".join(briefs.values()))
            if mode != "needed" and (briefs := self._briefs())
            else "",
        ]
        return pinned, "\n\n".join(filter(None, parts))

    def standing_for(self, work: Work) -> tuple[list[Fact], str]:
        """As it was when the turn first asked."""
        work.standing = work.standing or self.standing(work.capsule, work.tool_mode)
        return work.standing

    def for_program(self, text: str, capsule: Capsule) -> str:
        """All that she would be told with a message, for a program that runs the model itself."""
        (pinned, standing), knows = self.standing(capsule), "facts" in capsule.memory
        facts = [each for each in self._facts.finder.bearing_on(text) if knows and each not in pinned]
        passages = self._notes.bearing_on(text) if "notes" in capsule.memory else []
        return f"{standing}\n\n{worded(facts[:MOST_RECALLED], passages, self._named(text) * knows)}".strip()

    def gather(self, work: Work) -> None:
        """Leaves them in `work`."""
        if work.kind not in _RECALLING or any("search" in use.name for use in work.tools):
            return
        text, facts, passages = work.question.text, [], []
        knows, reads = (each in work.capsule.memory for each in ("facts", "notes"))
        with suppress(StoreError):  # a damaged index, or a full disk, need not cost the reply
            facts = self._facts.finder.bearing_on(text) if knows else []
            passages = self._notes.bearing_on(text) if work.factual and reads else []
            last = work.previous if knows and reads else None
            headed = bool(last and self._notes.has_heading(last.sources[:1], text))
            spoken_of = [*last.facts, *filter(None, [last.context.get("fact")])] if last else []
            if last and (last.sources or spoken_of) and (headed or follows_up(text)):
                kept = self._notes.still(last.sources) if last.parent not in self._facts.hidden() else []
                # A follow-up has too few words to find a better passage, unless it names another note.
                named = [each for each in passages if stems(text) & stems(each.about) - stems("step")]
                named = [] if headed and kept else named
                passages, work.follows = (named or kept or passages), bool(kept) and not named
                facts += [each for each in self._facts.among(spoken_of) if each.status == "active"]
        work.relevant, pinned = facts, self.standing_for(work)[0]
        facts = [each for each in dict.fromkeys(facts) if each not in pinned][:MOST_RECALLED]
        work.rely_on(facts)
        work.cite(each.source() for each in passages)
        work.bearing, work.passages, work.project = facts, passages, self._named(text) if knows else ""

    def widen(self, work: Work) -> None:
        """Once the model has said what the message needs: more of the notes, or none."""
        text, need = work.question.text, work.need
        if work.tool_mode == "needed" and "facts" in work.capsule.memory and not work.tools:
            about_them = work.kind == "project" or (
                need.word in ("personal", "think") and need.sure and not work.passages
            )
            work.project = "\n".join(self._briefs().values()) if about_them else self._touched(text)
        if not work.abilities or not capable(work.abilities) or not need.word or work.tools:
            return
        passages = work.passages
        if need.word in ("personal", "summary") and "notes" in work.capsule.memory:
            room = min(work.abilities.context, _MOST_OF_NOTES)  # a character is about a quarter of a token
            with suppress(StoreError):
                passages = self._notes.enough_for(text, passages, room, whole=need.word == "summary")
        elif work.tool_mode == "needed" and not need.may_be_a_question:
            passages = []
        work.passages, work.sources = passages, [each.source() for each in passages]

    def last_exchange(self, work: Work) -> list[Message]:
        """The message before this one and her reply, unless they hold what she was told to forget."""
        if "conversation" not in work.capsule.memory:
            return []
        hidden = self._facts.hidden()
        return [
            each for each in self._conversations.thread(work.question.parent, 2) if not each.is_among(hidden)
        ]

    @staticmethod
    def caution(work: Work) -> None:
        """A model that has been told of an allergy may still suggest the very thing."""
        foods = {fact.text: food for fact in work.relevant if (food := offered(work.answer, fact.text))}
        if foods:
            unobvious = dict.fromkeys(
                f"“{food}”" for fact, food in foods.items() if stems(food) - stems(fact)
            )
            about = f" with {listed(list(unobvious))}" if unobvious else ""
            told = ", and that ".join(map(to_you, foods))
            work.caution = f"{work.caution} Take care{about}: you told me that {told}.".lstrip()

    def in_view(self, work: Work) -> bool:
        """Whether the user has lately spoken of what they now ask about, other than in a command."""
        asked, hidden = stems(work.question.text) - stems("remember know tell"), self._facts.hidden()
        return any(
            asked <= stems(said.text) and said.text != work.question.text and said.id not in hidden
            for said, reply in pairwise(self._conversations.thread(work.question.parent, 20))
            if said.role == "user" and not reply.by_code
        )

    def link(self, work: Work, reply: str) -> None:
        """Note the facts that a reply repeats, so that forgetting one hides this turn too."""
        said = stems(reply)
        values = {fact.id: stems(statement(fact.text).value) or stems(fact.text) for fact in work.facts}
        self._facts.mention(
            (id_ for id_, value in values.items() if 2 * len(value & said) > len(value)), work.question.id
        )

    def _briefs(self) -> dict[str, str]:
        """The last changed come first, and those that do not fit are left out."""
        open_ = sorted(
            (each for each in self._projects.all() if each.status != "done"), key=lambda each: each.status
        )
        briefs, room = {}, _PROJECTS
        for project in open_:
            brief = self._projects.brief(project, min(max(_PROJECTS // len(open_), 180), _PROJECT))
            if (room := room - len(brief)) < 0:
                break
            briefs[project.id] = brief
        return briefs

    def _touched(self, text: str) -> str:
        """The open projects of which the message has a word of the name, or two of the rest."""
        said = stems(text)
        return "\n".join(
            self._projects.brief(each, _PROJECT)
            for each in self._projects.all()
            if each.status != "done"
            and (said & stems(each.name) or len(said & stems(f"{each.goal} {each.next_step}")) > 1)
        )[:_PROJECTS]

    def _named(self, text: str) -> str:
        """A project that the message names, if her instructions had no room for all of it."""
        said = stems(text)
        for project in self._projects.all():
            if project.status != "done" and stems(project.name) and stems(project.name) <= said:
                brief = self._projects.brief(project, _PROJECT)
                return brief if brief != self._briefs().get(project.id) else ""
        return ""


def worded(facts: list[Fact], passages: list[Passage], project: str) -> str:
    quoted = "\n\n".join(f"[{each.label}]\n{each.text}" for each in passages)
    parts = [
        prompts()["notes"].format(passages=quoted) if passages else "",
        prompts()["project"].format(project=project) if project else "",
        prompts()["facts"].format(facts=" ".join(fact.text.rstrip(".") + "." for fact in facts))
        if facts
        else "",
    ]
    return "".join(f"{part}\n\n" for part in parts if part)
