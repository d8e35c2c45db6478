"""The model's own account of a stretch of chat. One that names anything that was not said is refused."""

from collections.abc import Sequence
from contextlib import suppress

from engine.errors import LinkError, ModelError
from engine.language.overlap import unsaid
from engine.language.words import shortened
from engine.memory.episode_notes import TRIVIAL, Note
from engine.prompt.questions import question
from engine.reflection.private_questions import Questioner
from engine.reflection.proposed_facts import own_sentence
from engine.review.claims import claims
from engine.types import Message

_READ, _MOST_OF_ONE, _LINE = 3600, 400, 140  # characters
_WRITTEN = 160  # tokens
_WORTH_NOTING = 0.4


def summary(messages: Sequence[Message], ask: Questioner) -> str:
    """Empty if it is refused."""
    said = _transcript(messages)
    if not (said and ask.may_see(messages)):
        return ""
    lines = _headed(ask.lines(question("summary"), said, "summary", _WRITTEN), said)
    headings = ("Decided", "Facts", "Topics", "Tone")
    return "\n".join(f"{each}: {lines[each]}" for each in headings if each in lines)


def episode(messages: Sequence[Message], ask: Questioner) -> Note | None:
    """None if the model is too small, cannot be had, or is refused."""
    said, theirs = _transcript(messages), [each for each in messages if each.role == "user"]
    with suppress(ModelError, LinkError):
        if not (ask.capable and ask.may_see(messages) and (odds := ask.odds(question("episode"), said))):
            return None
        if odds.get("personal", 0) < _WORTH_NOTING:
            return TRIVIAL
        lines = _headed(ask.lines(question("episode"), said, "personal", _WRITTEN), said)
        # She will quote the loose end, so it has to be a sentence of theirs.
        left = own_sentence(lines.get("Open", ""), "\n".join(each.text for each in reversed(theirs)))
        left = shortened(left, _LINE)
        if happened := lines.get("Happened"):
            return Note(happened + f" Left open: “{left}”" * bool(left), left, tuple(messages))
    return None


def _transcript(messages: Sequence[Message]) -> str:
    """The longest are cut until it fits, hers to half the length of theirs."""

    def lines(most: int) -> list[str]:
        return [
            f"Me: {shortened(each.text, most)}"
            if each.role == "user"
            else f"You: {shortened(each.answer, most // 2)}"
            for each in messages
            if each.text
        ]

    fitting = (most for most in range(_MOST_OF_ONE, 80, -20) if sum(map(len, lines(most))) <= _READ)
    return "\n".join(lines(next(fitting, 80)))[-_READ:]


def _headed(lines: Sequence[str], source: str) -> dict[str, str]:
    """Each heading's text. Nothing, if any has a name or a number that the source lacks."""
    found = {heading: text for heading, _, text in (line.partition(": ") for line in lines)}
    found = {
        heading: text for heading, text in found.items() if text.strip("-. ").lower() not in ("", "none")
    }
    # "Choose the Shimpo" would be taken for one name.
    named = (each for text in found.values() for each in claims(text.replace(" the ", ", the "), source))
    invented = any(unsaid(f" {each.text}", source) for each in named)
    return {} if invented else found
