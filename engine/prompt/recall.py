"""What she is told of the user: a little always, and the facts and passages that bear on a message."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from engine.errors import StoreError
from engine.intents.intent import Intent
from engine.language.numbers import plain
from engine.language.overlap import names_it
from engine.language.words import stems
from engine.memory.conversations import Conversations
from engine.memory.fact_doubts import Doubt, FactDoubts
from engine.memory.fact_finder import MOST_RECALLED
from engine.memory.fact_records import Fact
from engine.memory.facts import Facts, is_allergy
from engine.memory.projects import Projects
from engine.notes.notes import Notes, Passage
from engine.persona.persona import Persona
from engine.prompt.inputs import TurnInput
from engine.prompt.needs import Need
from engine.prompt.past_chats import PastChats, dated_line
from engine.prompt.texts import prompts
from engine.review.accounts import figures
from engine.runtime.policy import ModelPolicy, ToolMode
from engine.types import ATTACHED, Kind, Message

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


def given_notes(intent: Intent) -> bool:
    return intent.kind in _RECALLING and intent.factual and intent.act is None


def history_end(persona: Persona, leaf: str | None) -> str | None:
    return leaf if "conversation" in persona.memory else None


def follows_up(text: str) -> bool:
    return bool(_FOLLOW_UP.search(text)) and len(stems(text)) <= _FEW_WORDS


def as_pinned(facts: Sequence[Fact]) -> str:
    return prompts()["pinned"].format(facts=" ".join(f"“{fact.text}”" for fact in facts)) if facts else ""


@dataclass(frozen=True)
class Context:
    """What was recalled for one message."""

    facts: tuple[Fact, ...] = ()
    """Those that go with it."""
    relevant: tuple[Fact, ...] = ()
    """Every fact that bears on it."""
    passages: tuple[Passage, ...] = ()
    project: str = ""
    follows: bool = False
    """The message follows up the last, and has kept its passages."""
    doubts: tuple[Doubt, ...] = ()
    """Facts that bear on it and may have changed. She is not told those, but for an allergy."""
    said: tuple[Message, ...] = ()
    """From other chats."""
    digest: str = ""
    """Of an attached file that is too long to read. She is given it in place of the passages."""
    scope: str = ""
    """Tells her to cover all of that file, if the message asks for a summary."""


@dataclass(frozen=True)
class Recall:
    _facts: Facts
    _projects: Projects
    _notes: Notes
    _conversations: Conversations
    _doubts: FactDoubts
    _past: PastChats

    def pinned(self, persona: Persona) -> list[Fact]:
        facts, room = self._facts.pinned() if "facts" in persona.memory else [], _PINNED
        facts = [told for each in facts if (told := self._as_told(each))]
        return [fact for fact in facts if (room := room - len(fact.text)) >= 0]

    def _as_told(self, pinned: Fact) -> Fact | None:
        """One that may have changed is withheld. But she must not lose sight of an allergy or a medicine."""
        if is_allergy(pinned.said()) or not (later := self._doubts.rival(pinned)):
            return pinned
        named_again = isinstance(later, Fact) and later.pinned and names_it(pinned.text, later.text)
        if pinned.attribute != "medicine" or named_again:
            return None
        return replace(pinned, text=prompts()["doubted"].format(fact=pinned.text.rstrip(".")))

    def standing(self, persona: Persona, pinned: list[Fact], mode: ToolMode = "all") -> str:
        """The pinned facts and the open projects, which seldom change, and so go in the cached prefix.

        A model that is given only the tools that it needs would talk of nothing but the projects, so it gets
        those too as it needs them.
        """
        briefs = self._briefs() if "facts" in persona.memory and mode != "needed" else {}
        parts = [
            as_pinned(pinned),
            prompts()["projects"].format(projects="\n".join(briefs.values())) if briefs else "",
        ]
        return "\n\n".join(filter(None, parts))

    def for_program(self, text: str, persona: Persona) -> str:
        """All that she would be told with a message, for a program that runs the model itself."""
        pinned, knows = self.pinned(persona), "facts" in persona.memory
        facts = [each for each in self._facts.finder.bearing_on(text) if knows and each not in pinned]
        facts = [each for each in facts if not self._doubts.rival(each)]
        passages = self._notes.bearing_on(text) if "notes" in persona.memory else []
        recalled = worded([each.text for each in facts[:MOST_RECALLED]], passages, self._named(text) * knows)
        return f"{self.standing(persona, pinned)}\n\n{recalled}".strip()

    def gather(self, turn: TurnInput, intent: Intent) -> Context:
        if intent.kind not in _RECALLING:
            return Context()
        text, facts, passages, follows, doubts, withheld = turn.text, [], [], False, [], []
        knows, reads = (each in turn.persona.memory for each in ("facts", "notes"))
        with suppress(StoreError):  # a damaged index, or a full disk, need not cost the reply
            facts = self._facts.finder.bearing_on(text) if knows else []
            found = set(facts)
            passages = self._notes.bearing_on(text) if intent.factual and reads else []
            last = turn.previous if knows and reads else None
            headed = bool(last and self._notes.has_heading(last.sources[:1], text))
            spoken_of = [*last.facts, *filter(None, [last.context.get("fact")])] if last else []
            if last and (last.sources or spoken_of) and (headed or follows_up(text)):
                kept = self._last_read(turn)
                # A follow-up has too few words to find a better passage, unless it names another note.
                named = [each for each in passages if stems(text) & stems(each.about) - stems("step")]
                named = [] if headed and kept else named
                passages, follows = (named or kept or passages), bool(kept) and not named
                facts += [each for each in self._facts.among(spoken_of) if each.status == "active"]
            # Every turn is given the pinned ones, so a follow-up is no reason to ask about those.
            meant = [each for each in dict.fromkeys(facts) if each in found or not each.pinned]
            doubts = self._doubts.among(meant, turn.question)
            withheld = [each for each in facts if each.pinned and self._doubts.rival(each)]
        project = self._named(text) if knows else ""
        left_out = [*self.pinned(turn.persona), *withheld, *(each.fact for each in doubts)]
        given = [each for each in dict.fromkeys(facts) if each not in left_out][:MOST_RECALLED]
        return Context(tuple(given), tuple(facts), tuple(passages), project, follows, tuple(doubts))

    def widen(
        self, context: Context, turn: TurnInput, kind: Kind, need: Need, policy: ModelPolicy
    ) -> Context:
        """Once the model has said what the message needs: projects, past chats, and more notes or none."""
        passages, project, carried = list(context.passages), context.project, []
        if policy.tools == "needed" and "facts" in turn.persona.memory:
            about_them = kind == "project" or (need.word == "personal" and need.sure and not passages)
            project = "\n".join(self._briefs().values()) if about_them else self._touched(turn.text)
        from_notes = need.word in ("personal", "summary") or (
            need.word == "math" and bool(passages or not figures(plain(turn.text).text))
        )
        if policy.capable and from_notes and "notes" in turn.persona.memory:
            room = min(policy.abilities.context, _MOST_OF_NOTES)  # a character is about a quarter of a token
            with suppress(StoreError):
                last = [] if need.word == "summary" else self._last_read(turn)[:1]
                passages = list(dict.fromkeys([*last * follows_up(turn.text), *passages]))
                passages = self._notes.enough_for(turn.text, passages, room, whole=need.word == "summary")
                room -= sum(len(each.text) for each in passages)
                # Any question may go on from the last.
                carried = [each for each in last if each not in passages and len(each.text) <= room]
        elif policy.capable and need.word and policy.tools == "needed" and not need.may_be_a_question:
            passages = []
        said: list[Message] = []
        if policy.capable and kind in _RECALLING and "episodes" in turn.persona.memory:
            with suppress(StoreError):
                said = self._past.bearing_on(
                    turn.question, need, outside=policy.outside, noted=bool(passages)
                )
        doubts = () if need.word == "sharing" or need.tools else context.doubts  # it may settle them
        asked = need.word == "personal" and not passages and policy.capable and not policy.outside
        facts = self._near(turn, context.facts) if asked and "facts" in turn.persona.memory else context.facts
        read = (*passages, *carried)
        return replace(context, facts=facts, passages=read, project=project, said=tuple(said), doubts=doubts)

    def _near(self, turn: TurnInput, found: tuple[Fact, ...]) -> tuple[Fact, ...]:
        """For a question on the user's life. Pinned ones come again, since she overlooks her instructions."""
        with suppress(StoreError):
            near = self._facts.finder.near(turn.text, ())
            found += tuple(each for each in near if each.status == "active" and not self._doubts.rival(each))
        return tuple(dict.fromkeys(found))[:MOST_RECALLED]

    def _last_read(self, turn: TurnInput) -> list[Passage]:
        last = turn.previous
        return self._notes.still(last.sources) if last and last.parent not in self._facts.hidden() else []

    def last_exchange(self, turn: TurnInput) -> list[Message]:
        """The message before this one and her reply, unless they hold what she was told to forget."""
        hidden, leaf = self._facts.hidden(), history_end(turn.persona, turn.question.parent)
        return [each for each in self._conversations.thread(leaf, 2) if not each.is_among(hidden)]

    def in_view(self, turn: TurnInput) -> bool:
        """Whether the user has lately spoken of what they now ask about, other than in a command."""
        asked, hidden = stems(turn.text) - stems("remember know tell"), self._facts.hidden()
        return any(
            asked <= stems(said.text) and said.text != turn.text and said.id not in hidden
            for said, reply in pairwise(self._conversations.thread(turn.question.parent, 20))
            if said.role == "user" and not reply.by_code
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


def worded(
    facts: Sequence[str],
    passages: Sequence[Passage],
    project: str,
    said: Sequence[Message] = (),
    digest: str = "",
) -> str:
    notes, attached = (
        "\n\n".join(
            f"[{each.label}]\n{each.text}" for each in passages if each.path.startswith(ATTACHED) == wanted
        )
        for wanted in (False, True)
    )
    parts = [
        prompts()["notes"].format(passages=notes) if notes else "",
        prompts()["attached"].format(passages=digest or attached) if attached else "",
        prompts()["past"].format(lines="\n".join(map(dated_line, said))) if said else "",
        prompts()["project"].format(project=project) if project else "",
        prompts()["facts"].format(facts=" ".join(fact.rstrip(".") + "." for fact in facts)) if facts else "",
    ]
    return "".join(f"{part}\n\n" for part in parts if part)
