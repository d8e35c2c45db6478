"""A skill: tarot, read from a table. The same question always draws the same cards."""

import hashlib
import re
import tomllib
from functools import cache
from typing import Any

from engine.intents.intent import CommandContext, Intent, Outcome, Utterance
from engine.language.numbers import plain
from engine.paths import ASSETS

_POSITIONS = ("Past", "Present", "Future")
_TOPICS = {
    "love": r"\b(?:love|relationship|partner|crush|dating|romance|romantic|marriage|marry|boyfriend"
    r"|girlfriend"
    r"|husband|wife|ex)\b",
    "career": r"\b(?:career|job|work|boss|promotion|business|interview|money|study|studies|exam)\b",
}
_ONLY_A_CARD = r" of (?:wands|cups|swords|pentacles)|hanged man|high priestess|hierophant"
_REQUEST = (
    r"(?:^|[.?!,] )(?:(?:can|could|may) i (?:have|get)|i(?:'d| would)? (?:like|want|need|love)(?= an? )"
    r"|let's (?:do|have)|draw|pull|pick|deal|do|give me|read)"
    r"(?: (?:me|us|an?|my|the|some|another|\d|single|quick|daily|love|career|card|cards|from|\d-card))* "
    r"tarot\b(?! (?:deck|book|app|history))"
    r"|^(?:an? )?(?:(?:\d[ -]card|daily|love|career|yes or no) )?tarot(?: cards?)?(?: "
    r"(?:spread|reading|draw)\b(?! (?:is|are|was))|$|[:,]| (?:for|about|on) )"
    r"|^(?:what do(?:es)?|ask) the (?:tarot|cards)(?: cards)?(?: say\b|[:,]| about| if| whether)"
)


@cache
def deck() -> list[dict[str, Any]]:
    cards = tomllib.loads((ASSETS / "skills" / "tarot.toml").read_text(encoding="utf-8"))
    fields = ("keywords", "upright", "reversed", "love", "career", "advice")
    return [{"name": name, **dict(zip(fields, lines, strict=True))} for name, lines in cards.items()]


def draw(question: str, count: int) -> list[tuple[dict[str, Any], bool]]:
    """Cards, and whether each is reversed.

    A hash does the shuffling, so that no Python version changes it.
    """
    seed = " ".join(re.findall(r"\w+", question.lower()))
    order = sorted(
        (hashlib.sha256(f"{seed}\n{card['name']}".encode()).digest(), at) for at, card in enumerate(deck())
    )
    return [(deck()[at], digest[-1] % 2 == 1) for digest, at in order[:count]]


def read(utterance: Utterance) -> Intent | None:
    words = utterance.words
    if not re.search(rf"\btarot\b|\bcards?\b|{_ONLY_A_CARD}", words):
        return None
    topic = next((name for name, pattern in _TOPICS.items() if re.search(pattern, words)), None)
    if re.search(r"\b(?:means?|meaning|tell me about|signify|stand for)\b", words):
        names = {plain(card["name"]).text.removeprefix("the "): card for card in deck()}
        named = [card for name, card in names.items() if re.search(rf"\b{name}\b", words)]
        if named and re.search(rf"tarot|{_ONLY_A_CARD}|the (?:{'|'.join(names)}) (?:card|reversed)", words):
            meanings = (_meaning(card, "revers" in words, topic) for card in named)
            return _answer({"cards": ", ".join(card["name"] for card in named)}, "\n\n".join(meanings))
    if not re.search(_REQUEST, words):
        return None
    single = re.search(
        r"\b(?:an?|1|single|daily|another)(?: tarot card|[ -]card)\b(?!s| reading| spread)|\b1[ -]card", words
    )
    # A question with no subject of its own is about today.
    dated = re.search(r"\b(?:today|daily|day)\b", words) or not re.search(
        r"\b(?:for|about|on|will|should|if|whether)\b|:", words
    )
    drawn = draw(words + f" {utterance.now.date()}" * bool(dated), 1 if single else 3)
    parts = [
        f"{'' if single else f'{position}: '}{_card(card, upside_down, topic)}"
        for position, (card, upside_down) in zip(_POSITIONS, drawn, strict=False)
    ]
    closing = f"Advice: {drawn[-1][0]['advice']}\nThe cards are something to think with, not a forecast."
    if re.search(r"\b(?:[24-9]|\d\d)[ -](?:tarot )?cards?|celtic", words):
        parts.insert(0, "I draw one card or three, so here are three.")
    return _answer({"question": utterance.source(0, len(words))}, "\n\n".join([*parts, closing]))


def _card(card: dict[str, Any], upside_down: bool, topic: str | None) -> str:
    name = f"{card['name']}{', reversed' * upside_down} ({card['keywords']})"
    theme = (
        f"\n{'Upright, in' if upside_down else 'In'} {'love' if topic == 'love' else 'work'}: {card[topic]}"
        if topic
        else ""
    )
    return f"{name}\n{card['reversed' if upside_down else 'upright']}{theme}"


def _meaning(card: dict[str, Any], upside_down: bool, topic: str | None) -> str:
    if upside_down or topic:
        return f"{_card(card, upside_down, topic)}\nAdvice: {card['advice']}"
    lines = (
        f"{name.capitalize()}: {card[name]}" for name in ("upright", "reversed", "love", "career", "advice")
    )
    return "\n".join([f"{card['name']} ({card['keywords']})", *lines])


def _answer(arguments: dict[str, str], text: str) -> Intent:
    def act(command: CommandContext) -> Outcome:
        return Outcome(command.use("tarot", arguments, lambda: text))

    return Intent("skill", act=act)
