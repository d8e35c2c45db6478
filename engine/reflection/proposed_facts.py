"""Holding the facts that the model proposes to the user's own words."""

import re
from collections.abc import Iterator, Sequence

from engine.language.overlap import telling, unsaid
from engine.language.statements import ME, Statement
from engine.language.words import sentences
from engine.memory.fact_records import MAX_FACT

_MOST = 4
_LEFT_OUT = 2  # words
_SELF = ("me", "i", "user", "my", "self", "we", "us")
_PRONOUN = re.compile(r"(?i)(?:s?he|they|it|his|her|their)\b")


def proposed(lines: Sequence[str], message: str, earlier: str) -> list[Statement]:
    """Each line is a sentence, a subject, an attribute and a value. `earlier` is what led to the message.

    A sentence that adds something gives way to the user's own, and is then not `sure`.
    """
    found = (each for line in lines[:_MOST] for each in _checked(line, message, earlier))
    return list({each.text: each for each in found}.values())


def _checked(line: str, message: str, earlier: str) -> Iterator[Statement]:
    parts = [part.strip() for part in line.lstrip("-* ").split("|")]
    if len(parts) < 4 or not all(parts):
        return
    text, subject, attribute, value, *_ = parts
    subject = ME if subject.lower() in _SELF else subject.lower().removeprefix("my ")
    own, heard = telling(text), f"{earlier} {message}"
    new = unsaid(text, message)
    if len(new) == len(own) and unsaid(value, message):
        return  # it is all from elsewhere
    if telling(value) and not unsaid(value, message) and unsaid(value, text) == telling(value):
        # The sentence has missed the point: "I had to leave a party | me | allergy | peanuts".
        whole = attribute.lower() in ("allergy", "medicine") and own_sentence(value, message)
        text = whole or f"{text.rstrip('.')}: {value}"
    added = unsaid(text, heard)
    details = any(word[0].isdigit() or f" {word.capitalize()}" in text for word in added)
    # A sentence of its own may need a word that the message did without: "my dog is called Rex".
    if (
        not details
        and sum(len(word) > 3 for word in added) <= 1 + len(own) // 6
        and len(new) < len(own)
        and len(text) <= MAX_FACT // 2
    ):
        text = _with_its_subject(text, subject, heard)
        yield Statement(text, subject, attribute.lower(), "" if unsaid(value, heard) else value, sure=True)
    elif theirs := own_sentence(f"{text} {value}", message):
        theirs = _with_its_subject(theirs, subject, heard)
        yield Statement(theirs, subject, attribute.lower(), "" if unsaid(value, theirs) else value)


def _with_its_subject(text: str, subject: str, heard: str) -> str:
    """Alone, "He is allergic to sesame" is about nobody."""
    lost = subject != ME and _PRONOUN.match(text) and unsaid(subject, text) and not unsaid(subject, heard)
    return f"{text.rstrip('.')} ({subject})" if lost else text


def with_the_reaction(said: Statement, message: str) -> str:
    """An allergy's sentence, or the user's own if that says much more: "no walnuts" is not why."""
    told = (each for each in re.split(r"(?<=[.?!]) +", message) if not each.endswith("?"))
    theirs = next((own_sentence(said.value, each) for each in told if not unsaid(said.value, each)), "")
    return theirs if len(unsaid(theirs, said.text)) > _LEFT_OUT else said.text


def own_sentence(text: str, message: str) -> str:
    """The message's sentence that has most of a text's words, if one has any and could be kept."""
    spoken = [message[start:end] for start, end in sentences(message) if end - start <= MAX_FACT // 2]
    best = min(spoken, key=lambda each: len(unsaid(text, each)), default="")
    return best if len(unsaid(text, best)) < len(telling(text)) else ""
