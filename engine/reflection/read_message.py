"""What the model makes of one message: the facts in it, and what becomes of those that she knew.

docs/performance.md says which messages the odds here were set on. Nothing here changes the store.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from engine.language.overlap import names_it, unsaid
from engine.language.statements import ME, Statement, statement
from engine.language.words import stems
from engine.memory.fact_finder import FactFinder
from engine.memory.fact_records import MAX_FACT, Fact
from engine.memory.facts import always_pinned, is_before
from engine.prompt.questions import Odds, question
from engine.reflection.holds_a_fact import Holds, holds_a_fact
from engine.reflection.private_questions import Questioner
from engine.reflection.proposed_facts import proposed, with_the_reaction
from engine.review.accounts import figures
from engine.types import Message

Fate = Literal["stands", "doubted", "outdated"]
COMPARED = 3
"""Known facts, for each message or new fact."""
_MEANT = 0.7  # that it is no what-if. This doubts too many true messages to be asked of every one
_VITAL, _LASTING, _MAY_LAST = 0.5, 0.75, 0.35  # of what kind of fact it is
_BORNE_OUT, _PLAINLY_VITAL, _REPEATED = 0.3, 0.7, 0.8
_WORTH_RESTATING, _DOUBTED, _OUTDATED = 0.05, 0.2, 0.5  # that a message outdates a fact
_DOUBTED_BY_A_FACT, _OUTDATED_BY_A_FACT = 0.35, 0.9  # no chat may show this, so it takes more
_DOUBTED_FROM_AFAR = 0.9
_ONLY_TASTE = 0.9  # that what it took for an allergy is a dislike
_RARER = 3  # times: a change is so much rarer in life than among the pairs that its probe was fitted on
_LINES = 120  # tokens


@dataclass(frozen=True)
class Reading:
    found: dict[Statement, Fact | None] = field(default_factory=dict)
    """Each fact in it, and any known one that it repeats."""
    fates: dict[Fact, tuple[Fate, Statement | None]] = field(default_factory=dict)
    """Of the nearest known facts, each with what would take its place."""


def read_message(
    message: Message, earlier: str, finder: FactFinder, ask: Questioner, *, drafting: bool
) -> Reading:
    """`earlier` is what a short message may answer or correct."""
    heard = _after(earlier, message.text)
    if not (holds := holds_a_fact(message.text, heard, ask, drafting=drafting)).may_change:
        return Reading()
    sure, found = holds.sure, _found(message, earlier, holds, ask) if holds.likely else []
    if earlier and not found:
        return Reading()  # it was the message before that held one
    near = finder.near(f"{earlier} {message.text}", found)
    near = [each for each in near if each.status != "retired" or is_before(message.time, each.until or "")]
    judged: dict[Fact, Odds] = {}
    for known in [each for each in near if not each.until and each.status != "forgotten"][:COMPARED]:
        if is_before(message.time, known.since):  # as when an import is read
            found = [each for each in found if _outdated(_judged(each, known.text, ask)) < _DOUBTED]
        else:
            judged[known] = _judged(known, heard, ask)
    fates: dict[Fact, tuple[Fate, Statement | None]] = {}
    for old in sorted(judged, key=lambda each: -_outdated(judged[each])):
        outdated, new = (
            _outdated(judged[old]),
            max(found, key=lambda each: _likeness(each, old), default=None),
        )
        restated = _restated(message, old, ask) if outdated >= _WORTH_RESTATING and not fates else None
        doubted = outdated >= _DOUBTED or any(_another_amount(each, old) for each in (new, restated) if each)
        doubted = doubted or bool(restated and _outdated(_judged(old, restated.text, ask)) >= _OUTDATED)
        if doubted and restated:
            replaced = new if new and stems(restated.value) & stems(new.text) else None
            new = _successor(restated, replaced, sure=sure)
            found = [new, *(each for each in found if each != replaced)]
        certain = sure and outdated >= _OUTDATED and (not new or new.sure)
        certain = certain and (
            holds.probed or ask.odds(question("meant"), message.text).get("true", 1) >= _MEANT
        )
        fates[old] = "outdated" if certain else "doubted" if doubted else "stands", new
    if found and all(fate == "stands" for fate, _ in fates.values()):
        fates |= _far_changes(message, found, near, finder, ask)
    return Reading({said: _same(said, message, near, judged) for said in found}, fates)


def fate_of(old: Fact, new: Fact, ask: Questioner) -> Fate:
    odds = _outdated(_judged(old, new.text, ask))
    return (
        "outdated" if odds >= _OUTDATED_BY_A_FACT else "doubted" if odds >= _DOUBTED_BY_A_FACT else "stands"
    )


def kind_of(text: str, ask: Questioner) -> Odds:
    """The model takes a strong dislike for an allergy, until it is asked which of the two it is."""
    kind = ask.odds(question("kind"), text)
    if vital(kind) == "allergy" and ask.odds(question("reaction"), text).get("taste", 0) >= _ONLY_TASTE:
        return {**kind, "allergy": 0, "lasting": kind.get("lasting", 0) + kind.get("allergy", 0)}
    return kind


def fact_and_message(fact: str, later: str) -> str:
    return f"Fact: {fact}\nNow: {later}"


def vital(kind: Odds, enough: float = _VITAL) -> str:
    """ "allergy" or "medicine", if it is one."""
    likelier = max(("allergy", "medicine"), key=lambda word: kind.get(word, 0))
    return likelier if kind.get("allergy", 0) + kind.get("medicine", 0) >= enough else ""


def _after(earlier: str, text: str) -> str:
    return f"(Before: {earlier})\n{text}" if earlier else text


def _found(message: Message, earlier: str, holds: Holds, ask: Questioner) -> list[Statement]:
    written = _facts_in(message, earlier, ask)
    found = [each for said in written if (each := _sorted(said, message.text, earlier, ask, sure=holds.sure))]
    # With no probe, the one word "real" is too weak a reason to keep a message in which it finds nothing.
    clearly = holds.clearly and (holds.probed or bool(written))
    if not clearly or len(message.text) > MAX_FACT // 2 or any(map(always_pinned, found)):
        return found
    # The writing may drop an allergy or a medicine that the model can see in the whole.
    if kind := vital(whole := kind_of(message.text, ask), _PLAINLY_VITAL):
        return [*found, Statement(message.text, attribute=kind, subject=ME)]
    missed = not written or whole.get("lasting", 0) >= _LASTING  # it may have written out only the question
    return found or [Statement(message.text, subject=ME)] * (holds.probed and missed and not earlier)


def _far_changes(
    message: Message, found: Sequence[Statement], near: Sequence[Fact], finder: FactFinder, ask: Questioner
) -> dict[Fact, tuple[Fate, Statement | None]]:
    """Search can miss a change in quite other words. But the model thinks many an unrelated fact outdated, so
    it has to be sure, and she then only asks.
    """
    others = [each for each in finder.nearest(message.text) if each not in near]
    for old in others[: max(COMPARED - len(near), 0)]:
        earlier = not is_before(message.time, old.since)
        if earlier and _outdated(_judged(old, message.text, ask)) >= _DOUBTED_FROM_AFAR:
            return {old: ("doubted", max(found, key=lambda each: _likeness(each, old)))}
    return {}


def _facts_in(message: Message, earlier: str, ask: Questioner) -> list[Statement]:
    lines = ask.lines(question("facts"), _after(earlier, message.text), "real", _LINES)
    return proposed(lines, message.text, earlier)


def _restated(message: Message, old: Fact, ask: Questioner) -> Statement | None:
    """Shown the old fact, the model gives the new in its form: "it's Mila" is "My daughter is Mila"."""
    found = _facts_in(message, old.text, ask)
    was = stems(old.text)

    def echoes(said: Statement) -> bool:
        """It may give the old one back, even in another language."""
        value = stems(said.value)
        return stems(said.text) <= was or bool(value and value <= was - stems(message.text))

    return next((each for each in found if each.sure and not echoes(each)), None)


def _successor(restated: Statement, first: Statement | None, *, sure: bool) -> Statement:
    """The restating, unless it has left out the new value that the `first` wording of it had."""
    dropped = first and first.value and not stems(first.value) & stems(restated.text)
    worded = first if first and dropped else restated
    return replace(worded, attribute=(first or restated).attribute, sure=sure and worded.sure)


def _sorted(said: Statement, message: str, earlier: str, ask: Questioner, *, sure: bool) -> Statement | None:
    """None if it is not worth even a suggestion. A model that gives no kind is taken at its word."""
    kind = kind_of(said.text, ask)
    lasts, sure = 1 - kind.get("passing", 0), sure and said.sure
    reworded = unsaid(said.text, message) and not earlier
    if (attribute := vital(kind)) and reworded and not vital(kind_of(message, ask), _BORNE_OUT):
        return None  # one word of its own makes an allergy of a dish
    if "allergy" in (said.attribute, attribute) and "allerg" not in said.text.lower():
        said = replace(said, text=with_the_reaction(said, message))
    if attribute:
        return replace(said, attribute=attribute, sure=sure)
    return replace(said, sure=sure and lasts >= _LASTING) if lasts >= _MAY_LAST else None


def _judged(old: Fact | Statement, later: str, ask: Questioner) -> Odds:
    """The model's own word calls a quarter of unrelated facts outdated, so a probe decides if it has one."""
    odds, chance = ask.probed(question("change"), fact_and_message(old.text, later))
    return odds if chance is None else {**odds, "outdated": chance / (chance + _RARER * (1 - chance))}


def _outdated(verdict: Odds) -> float:
    return verdict.get("outdated", 0)


def _another_amount(said: Statement, old: Fact) -> bool:
    """The model is poor at seeing that a number has changed."""
    new, was = figures(said.text), figures(old.text)
    return bool(new - was and was - new) and names_it(said.text, old.text)


def _same_kind(said: Statement, old: Fact) -> bool:
    return (said.subject, said.attribute) == (old.said().subject, old.said().attribute)


def _likeness(said: Statement, old: Fact) -> int:
    return 3 * _same_kind(said, old) + len(stems(said.text) & stems(old.text))


def _same(said: Statement, message: Message, near: Sequence[Fact], judged: dict[Fact, Odds]) -> Fact | None:
    """The fact that it repeats in other words. The model's word alone would lose a second allergy."""
    for old in near:
        odds, value = judged.get(old, {}), stems(said.value)
        alike = odds.get("repeated", 0) >= _REPEATED or (_same_kind(said, old) and _outdated(odds) < _DOUBTED)
        alike = alike or old.status == "retired" or old.source == message.id
        alike = alike and statement(said.text).negated == statement(old.text).negated
        if alike and value and value <= stems(old.text) and figures(said.text) <= figures(old.text):
            return old
    return None
