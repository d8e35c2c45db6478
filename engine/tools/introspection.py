"""What she can truthfully say about herself: measurements, handed over only when they are asked for."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated

from engine.errors import InputError
from engine.language.calendar import length_words
from engine.language.numbers import counted, listed
from engine.memory.conversations import Conversations
from engine.memory.history import History
from engine.memory.insights import Insights
from engine.review.confidence import percent
from engine.review.flags import MEANINGS
from engine.review.token_odds import least_likely
from engine.tools.tool import Caller
from engine.types import VERDICTS, Turn

_LOOKS_BACK = 60
_WORDS_SHOWN = 3


@dataclass(frozen=True)
class Introspection:
    _conversations: Conversations
    _history: History
    _insights: Insights
    _model: Callable[[], tuple[str, int] | None]
    """The model and where it runs, in words, and its context."""
    _counts: Mapping[str, Callable[[], int]]
    """What she keeps, by its name in the singular."""
    _started: float = field(default_factory=time.monotonic)

    def introspect(
        self, caller: Caller, back: Annotated[int, "1 for your last reply, 2 for the one before"] = 1
    ) -> str:
        """How sure you really were of an earlier reply. Only for when the user asks."""
        replies = self._earlier(caller)
        if not 1 <= back <= len(replies):
            raise InputError(
                f"I have given {counted(len(replies), 'answer')} in this conversation, so there is none to "
                "measure there."
            )
        return _measured(self._history.turn(replies[-back]))

    def self_status(self, caller: Caller) -> str:
        """Your model, context use, uptime, memory and today's record. Only for when the user asks."""
        loaded, today = self._model(), self._insights.by_day(1)[0]
        turns = [self._history.turn(reply) for reply in self._earlier(caller)[-5:]]
        used = next(
            (turn.usage.prompt_tokens + turn.usage.reply_tokens for turn in reversed(turns) if turn.model), 0
        )
        flags = listed([f"{name} {count}" for name, count in self._insights.flag_counts(1).items()]) or "none"
        average = f", {percent(today.confidence)} sure on average" if today.confidence is not None else ""
        lines = [
            f"Model: {loaded[0]}." if loaded else "Model: none is loaded at the moment.",
            f"Context: this conversation takes {used:,} of {loaded[1]:,} tokens." if loaded else "",
            f"Running for: {length_words(time.monotonic() - self._started)}.",
            f"Mood: {turns[-1].mood if turns else Turn.mood}.",
            f"Keeping: {listed([counted(count(), name) for name, count in self._counts.items()])}.",
            f"Today: {counted(today.replies, 'answer')} from the model{average}. Flags: {flags}.",
        ]
        return "\n".join(filter(None, lines))

    def _earlier(self, caller: Caller) -> list[str]:
        """Her replies before this message, but for those that were themselves such a report."""
        thread = self._conversations.thread(caller.question.parent, _LOOKS_BACK)
        reports = ("introspect", "self_status")
        return [
            each.id
            for each in thread
            if each.role == "assistant"
            and not (each.by_code and any(use.name in reports for use in each.tools))
        ]


def _measured(turn: Turn) -> str:
    used = listed(list(dict.fromkeys(use.name for use in turn.tools if use.status == "done")))
    if turn.confidence is None:
        return (
            "That was no guess: code wrote it by fixed rules, so there are no odds to give."
            if turn.model is None
            else "The server that wrote that gave no probabilities, so I cannot say how sure I was."
            if turn.reply
            else "I said nothing there."
        )
    lines = [
        f"I was {percent(turn.confidence)} sure of my words, on average. That is the model's own odds, "
        "which is not the same as being right."
    ]
    if turn.factual and turn.risk is not None:
        lines.insert(0, f"I put the chance that it was wrong at {'roughly ' * turn.rough}{turn.risk:.0%}.")
    for word, token in least_likely(turn.tokens, turn.user)[:_WORDS_SHOWN]:
        others = [
            f"“{other.text.strip()}” ({percent(other.p)})"
            for other in token.alternatives
            if other.text.strip()
        ][:2]
        within = f"In “{word}”, " * (word != token.text.strip())
        lines.append(
            f"{within}“{token.text.strip()}” was {percent(token.p)}"
            + f"; I nearly said {listed(others, 'or')}" * bool(others)
            + "."
        )
    lines += [f"Second look: {VERDICTS[turn.second_look]}"] if turn.second_look in VERDICTS else []
    raised = {flag["name"]: flag["evidence"] for flag in reversed(turn.flags) if flag["name"] in MEANINGS}
    lines += [
        f"Flagged: {MEANINGS[name].lower()} (“{evidence}”)." for name, evidence in reversed(raised.items())
    ]
    lines.append(
        f"{f'I used {used}' if used else 'I used no tool, so it came from the model alone'}. My mood was "
        f"{turn.mood}."
    )
    return "\n".join(lines)
