"""The simplest word problems: one count of one thing, which goes up and down.

Every clause must be understood, or the story is left to the model. A wrong answer is worse than none.
"""

import re
from dataclasses import dataclass

from engine.language.numbers import plain

_CONTAINER = r"jar|box|bag|basket|bowl|tin|drawer|shelf|plate|wallet|purse"
_PERSON = r"(?!(?:each|every\w+|any\w+|nobody|none|neither|both|all)\b)[a-z]+"
_OPENING = re.compile(
    rf"(?:(?:a|the|my) (?P<container>{_CONTAINER})|(?P<person>{_PERSON})) "
    r"(?:has|have|holds|contains|(?P<past>had|held|contained)) (?P<count>\d{1,15}) (?P<things>[a-z]+s)"
)
_LOSES = r"spends?|eats?|uses?|sells?|loses?|gives? away|(?P<lost>spent|ate|used|sold|lost|gave away)"
# What somebody finds need not go into the jar, and what they take need not be their own.
_ON_CONTAINER = rf"(?P<down>{_LOSES}|remove|take(?: out)?)|add|put in|(?P<gained>added)"
_BY_OWNER = rf"(?P<down>{_LOSES})|finds?|gets?|buys?(?= \d+ more)|(?P<gained>found|got|bought(?= \d+ more))"


@dataclass(frozen=True)
class Solution:
    answer: str
    steps: tuple[str, ...]
    told: str
    """The statements alone, for a next question to build on."""


def solve(text: str, earlier: str = "") -> Solution | None:
    """`earlier` is the `told` of a story that this text carries on."""
    words = re.sub(r"(?<=\d),(?=\d{3})", "", plain(text).text)
    if not (question := re.search(r"\b((?:how many|what)\b[^.?!]*)[.?! ]*$", words)):
        return None
    told = f"{earlier}. {words[: question.start()]}"
    # A second "if" may be in place of the first, so it stays in its clause, which is then not understood.
    parts = re.split(r"[,;\n]|\.(?!\d)|\b(?:and|then)\b", re.sub(r"\bif\b", "", told, count=1))
    clauses = [" ".join(part.split()) for part in parts if part.strip()]
    if len(clauses) < 2 or not (opening := _OPENING.fullmatch(clauses[0])):
        return None
    holder = opening["container"] or {"i": "you", "you": "me"}.get(opening["person"], opening["person"])
    count, things = int(opening["count"]), opening["things"]
    steps = [f"{holder}: {_amount(count, things)}"]
    for clause in clauses[1:]:
        if not (by := _change(opening, clause)) or count + by < 0:
            return None
        steps.append(f"{holder}: {count:,} {'-+'[by > 0]} {abs(by):,} = {_amount(count + by, things)}")
        count += by
    answer = _answer(opening, question[1].strip(), count)
    return Solution(answer, tuple(steps), told) if answer else None


def _actor(opening: re.Match[str]) -> str:
    """What the one person in the story may be called."""
    person = opening["person"] or "i"
    return person if person in ("i", "we", "you", "he", "she", "they", "it") else f"(?:{person}|he|she)"


def _change(opening: re.Match[str], clause: str) -> int | None:
    verb = _ON_CONTAINER if opening["container"] else _BY_OWNER
    some = rf"(?P<count>\d{{1,15}})(?: more)?(?: of them| {opening['things']}?)?"
    if not (found := re.fullmatch(rf"(?:{_actor(opening)} )?(?:{verb}) {some}", clause)):
        return None
    if (found["lost"] or found["gained"]) and not opening["past"]:
        return None  # "I have 3 and ate 2" may leave 3
    return int(found["count"]) * (-1 if found["down"] else 1)


def _answer(opening: re.Match[str], question: str, count: int) -> str | None:
    things, container = opening["things"], opening["container"]
    inside = f"[io]n (?:it|the {container})"
    held = f"(?:are|is) (?:left )?(?:there|{inside})" if container else f"(?:do|does) {_actor(opening)} have"
    if re.fullmatch(rf"how many(?: {things})? (?:(?:{held})(?: left| now)?|are left|remain|now)", question):
        return f"{_amount(count, things)}."
    if container and re.fullmatch(rf"what(?:'s| is) {inside} besides (?:the )?{count} {things}", question):
        return "Nothing."
    return None


def _amount(count: int, things: str) -> str:
    if count != 1:
        return f"{count:,} {things}"
    return "1" if re.search(r"(?:[iovsxzh]e|s)s$", things) else f"1 {things[:-1]}"  # its singular is unsure
