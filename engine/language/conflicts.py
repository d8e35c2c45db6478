"""How a new statement about the user stands to an earlier one."""

import re
from dataclasses import replace
from typing import Literal

from engine.language.kinds import DAY, TIME, is_a, make_of, shape
from engine.language.numbers import listed, plain
from engine.language.statements import Statement
from engine.language.words import stems, words

Relation = Literal["same", "replaces", "unsure", "apart"]
ENDINGS = ("left", "sold", "died")
_FILLER = frozenset(("a", "an", "the", "am", "is", "are", "really", "very", "that", "now", "also", "too"))
_NEGATION = re.compile(r"(?i)n['’]t\b|\b(?:not|no longer|never|dont|any ?more|stopped|quit|gave up)\b")


def _gist(text: str) -> tuple[str, ...]:
    return tuple(word for word in words(plain(text).text) if word not in _FILLER)


def _value(said: Statement) -> frozenset[str]:
    bare = re.sub(r"^(?:an?|the|my|our|any|no|every|on|at|in) (?:new )?", "", plain(said.value).text)
    return stems(bare) | frozenset(re.findall(r"[+#-]+(?!\w)|\b(?:a|i)\b", bare)) or frozenset(words(bare))


def relation(new: Statement, old: Statement) -> Relation:
    opposed = bool(_NEGATION.search(new.text)) != bool(_NEGATION.search(old.text))
    if new.slot not in ("", "?") and new.slot == old.slot:
        return _in_one_slot(new, old)
    if new.slot in ENDINGS:
        return "replaces" if _ends(new, old) else "apart"
    if {new.slot, old.slot} == {"diet", "eat"} and not opposed and not new.negated:
        meat = is_a(new.value if new.slot == "eat" else old.value, "meats")
        return "apart" if not meat else "replaces" if new.changed else "unsure"
    if not opposed and _gist(new.text) == _gist(old.text):
        return "same"
    if new.thing and stems(new.thing) == stems(old.thing) and new.negated and not old.negated:
        named = _value(new) <= stems(
            f"{old.thing} {old.value}"
        )  # "I sold my car" ends all that was true of it
        return "replaces" if named and (new.slot == "have" or old.slot == "have" or new.changed) else "apart"
    if new.former and stems(new.former) and stems(new.former) <= _value(old) and not old.negated:
        return "replaces"
    if (
        opposed
        and (left := stems(_NEGATION.sub("", new.text)))
        and left == stems(_NEGATION.sub("", old.text))
    ):
        return "replaces"
    return "apart" if opposed or (new.slot and old.slot) else _by_wording(new, old)


def _ends(new: Statement, old: Statement) -> bool:
    """Leaving ends a job, selling ends all that was true of a thing, and a death all that was of a pet."""
    gone = _value(new)
    if old.negated or old.slot in ENDINGS or not gone:
        return False
    if new.slot == "left":
        return old.slot in ("employer", "job") and (gone <= _value(old) or gone == stems("job"))
    living = is_a(old.thing, "people", "pets")
    concerns = (
        is_a(old.thing, "pets") if new.slot == "died" else bool(old.thing or old.slot == "own") and not living
    )
    return concerns and gone <= stems(f"{old.thing} {old.value}")


def _items(said: Statement) -> list[str]:
    return re.split(r",? (?:and|or|&) |, ", said.value) if said.holds == "many" else [said.value]


def remainder(old: Statement, new: Statement) -> str:
    """What still holds of a list, once the new statement has struck one item out."""
    items = _items(old)
    left = [item for item in items if _value(replace(old, value=item)) != _value(new)]
    return revalued(old, listed(left)) if new.slot == old.slot and 0 < len(left) < len(items) else ""


def _in_one_slot(new: Statement, old: Statement) -> Relation:
    mine, theirs = _value(new), _value(old)
    if mine == theirs or remainder(old, new):
        return "same" if new.negated == old.negated else "replaces"
    if new.negated or old.negated:
        sold = new.negated and not old.negated and bool(mine) and mine <= theirs | stems(old.thing)
        return "replaces" if sold and (new.holds != "many" or new.slot == "have") else "apart"
    if new.holds == "many" or new.slot in ENDINGS:
        return "apart"
    vague = bool(new.thing) and mine <= stems(new.thing)  # "I got a new phone"
    if mine < theirs and not new.changed and not vague:
        return "same" if shape(new.value) or new.slot in ("home", "name") else "unsure"
    kinds = {make_of(new.value), make_of(old.value)} - {""}
    if theirs < mine or new.changed or (new.holds == "one" and len(kinds) < 2):
        return "replaces"
    return "unsure"


def _by_wording(new: Statement, old: Statement) -> Relation:
    """For what fits no pattern: the same words, but for a day, a number or the last of them."""
    mine, theirs = stems(plain(new.text).text), stems(plain(old.text).text)
    shared, only_new, only_old = mine & theirs, mine - theirs, theirs - mine
    if len(shared) < 2 or not (0 < len(only_new) <= 2 and 0 < len(only_old) <= 2):
        return "apart"
    if _gist(new.text)[:3] != _gist(old.text)[:3]:
        return "apart"
    return "replaces" if new.changed else "unsure"


def revalued(old: Statement, value: str) -> str:
    """The old statement with a new value in its place: "on Tuesdays at 7" and "Thursdays" keep the hour."""
    for part in (rf"\b{DAY}(?:(?:,| and) {DAY})*\b", TIME, r"\b\d[\d,.]*\b(?!.*\d)"):
        new = re.fullmatch(rf"(?i)(?:on |at |every )?({part})", value)
        if new and (was := re.search(part, old.text, re.IGNORECASE)):
            return old.text[: was.start()] + new[1] + old.text[was.end() :]
    at = old.text.rfind(old.value) if old.value else -1
    if at < 0:
        return ""
    lead = re.match(r"(?i)(?:on|at|in|every) ", old.value)
    if re.search(r"(?i)\b(?:on|at|in|called|named) $", old.text[:at]):
        value = re.sub(r"(?i)^(?:on|at|in|called|named) ", "", value)
    elif lead and shape(value) in (shape(old.value), "") and not re.match(r"(?i)(?:on|at|in|every) ", value):
        value = lead[0] + value
    return old.text[:at] + value + old.text[at + len(old.value) :]
