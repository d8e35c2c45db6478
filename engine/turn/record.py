"""Saving a draft as a turn."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from engine.behaviour import Behaviour
from engine.errors import DiskFullError
from engine.intents.intent import Outcome
from engine.language.phrases import phrase
from engine.memory.fact_records import FactRecords
from engine.memory.history import History
from engine.memory.quotations import draws_on, repeats
from engine.persona.emphasis import emphasis
from engine.persona.personality import mood_for
from engine.review.flags import Review, Seen, review
from engine.review.risk import DOUBTFUL, FLAGGED, Assessment
from engine.review.specifics import values, without_code
from engine.turn.draft import Draft
from engine.turn.estimate_risk import EstimateRisk
from engine.turn.generator import Generator
from engine.types import Finish, Round, Turn

_A_SITE = r"(?:https?://|www\.)[^/]+/?"


@dataclass(frozen=True)
class Record:
    _history: History
    _facts: FactRecords
    _behaviour: Behaviour
    _estimate_risk: EstimateRisk
    _make_room: Callable[[], None]

    def __call__(self, draft: Draft, model: Generator, *, by_command: bool = False) -> Turn:
        """A failure is raised, once any words are saved. But a reply with steps or advice tells of it."""
        shown = (draft.annotations.lost + draft.text).strip()
        if draft.error and not (draft.uses or draft.annotations.caution):
            if shown:
                self._save(draft, model, by_command)
            raise draft.error
        if draft.error:
            failure = phrase("could_not_finish", draft.turn.language, error=draft.error)
            draft = (
                draft.annotated(closing=failure)
                if shown
                else replace(draft, outcome=Outcome(failure), answer=None)
            )
        return self._save(draft, model, by_command)

    def _save(self, draft: Draft, model: Generator, by_command: bool) -> Turn:
        turn = _as_turn(draft, model, self._estimate_risk(draft, model), by_command)
        told, question = draft.briefing, draft.turn.question
        if turn.model and not draft.turn.persona.task and self._behaviour.on("emphasis"):
            start = len(draft.annotations.lost + draft.annotations.opening)
            marks = emphasis(draft.text, mood_for(question.text))
            turn = replace(
                turn, emphasis=tuple(replace(e, start=start + e.start, end=start + e.end) for e in marks)
            )
        context = dict(draft.outcome.context if draft.outcome else draft.annotations.for_next)
        context |= {"shift": shift} if turn.factual and (shift := self._estimate_risk.shift(model)) else {}
        context |= {"unsaved_context": True} if draft.turn.options.instructions else {}
        context |= {"need": draft.need.word} if draft.need.word else {}
        context |= (
            {}
            if "facts" in draft.turn.persona.memory and self._behaviour.on("noticing")
            else {"private": True}
        )
        drawn_on = [each.id for each in draft.context.said if draws_on(turn, each.text)]
        record = partial(
            self._history.record,
            question,
            turn,
            context,
            [fact.id for fact in draft.all_facts],
            "" if draft.tokens else draft.text,
            [*draft.quoted, *drawn_on, *filter(None, [context.get("quoted")])],
            f"{told.opening}\n{told.standing}" if told else "",
        )
        try:
            saved = record()
        except DiskFullError:
            self._make_room()
            saved = record()
        # Forgetting a fact then hides the turns that repeat it too.
        if repeated := [fact.id for fact in draft.all_facts if repeats(saved, fact)]:
            with suppress(DiskFullError):  # the reply is saved, and forgetting a fact looks for quotes again
                self._facts.mention(repeated, question.id)
        return saved


def _seen(draft: Draft, assessed: Assessment) -> Seen:
    """General knowledge that she may well be right about needs no source.

    Nor does a figure that she has worked out, or has chosen for a plan or a draft. A link to a page does.
    """
    doubtful = [each.text for each in assessed.claims if each.risk >= FLAGGED]
    general = draft.need.word not in ("", "personal", "summary")
    known = [each.text for each in assessed.claims if general and each.risk < FLAGGED]
    notes, seen = draft.annotations, draft.seen()
    worked = notes.worked_out or draft.intent.kind == "reasoning" or draft.need.word in ("math", "think")
    chosen = notes.open_ended or (draft.need.word == "write" and not notes.hedge)
    knows_sites = draft.need.word == "general" and (assessed.risk or 1) < DOUBTFUL  # but not their pages
    for each in values(without_code(draft.text)):
        a_figure = each.kind not in ("link", "path", "number")
        if (a_figure and (worked or chosen)) or (knows_sites and re.fullmatch(_A_SITE, each.text)):
            known.append(each.text)
    return replace(seen, doubtful=doubtful, trusted=known)


def _as_turn(draft: Draft, model: Generator, assessed: Assessment, by_command: bool) -> Turn:
    question, notes, answer, outcome = draft.turn.question, draft.annotations, draft.answer, draft.outcome
    after = "\n\n".join(filter(None, (notes.caution, notes.admission, notes.hedge or notes.closing)))
    said = notes.opening + (f"{draft.text.rstrip()}\n\n{after}" if after else draft.text)
    said = "\n\n".join(filter(None, (outcome.text, notes.caution))) if outcome else said
    found, wrote = (Review((), ()), None) if outcome else (review(_seen(draft, assessed)), model.selected)
    rounds = [step.as_round() for step in draft.steps if not by_command]
    rounds += [Round(answer.thinking, "answer", answer.end.thinking_closed)] if answer else []
    parts = draft.briefing.parts if draft.briefing and not outcome else ()
    start = len(notes.lost + notes.opening)
    return Turn(
        *(draft.turn.id, question.conversation, question.time, question.text, notes.lost + said),
        "interrupted" if draft.error and not outcome else cast(Finish, draft.finish),
        model=wrote.name if wrote else None,
        device=wrote.device if wrote else None,
        kind=draft.intent.kind,
        mood=draft.turn.mood,
        persona=draft.turn.persona.name,
        tokens=draft.tokens,
        risk=assessed.risk,
        claims=tuple(
            replace(each, start=start + each.start, end=start + each.end) for each in assessed.claims
        ),
        factual=assessed.states_a_fact,
        fit=wrote.fit.name or None if wrote and draft.tokens and not (answer and answer.thinking) else None,
        hedged=bool(notes.hedge),
        rounds=tuple(rounds),
        tools=tuple(draft.uses),
        flags=found.flags,
        specifics=found.specifics,
        second_look=notes.second_look,
        attempts=notes.attempts,
        drafts=notes.rejected,
        sources=draft.sources,
        usage=model.stream.usage,
        timing=model.stream.timing(notes.second_look_s, by_code=bool(outcome)),
        told=tuple(
            {"kind": each.kind, "id": each.item.id, "text": each.item.text} for each in parts if each.item
        ),
    )
