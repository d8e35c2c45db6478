"""The flags: rules that a person can repeat by eye, each with the words that raised it.

One means "look at this".
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from engine.language.calendar import MONTHS, WEEKDAYS
from engine.language.detect import TRANSLATED
from engine.language.phrases import phrase
from engine.review.promises import unkept
from engine.review.specifics import grounding, without_code
from engine.review.token_odds import shaky_runs
from engine.types import Specific, Token, ToolUse

MEANINGS = {
    "promised_tool": "She spoke of a step that she never took",
    "guessed": "She knew that she did not know, and did not say so",
    "date_math": "She worked out a date in her head",
    "leaked": "Her working notes got into the reply",
    "tool_failed": "A tool failed",
    "cut_off": "She ran out of room while thinking",
    "broke_character": "She fell back on a stock disclaimer",
    "ungrounded": "A detail is in none of her sources",
    "low_confidence": "A name, date or number was a toss-up",
}
_MOST_OF_ONE = 5
_LONGEST_EVIDENCE = 200

_DOUBT = (
    r"\bI(?:'m| am)(?: \w+ly)? (?:not (?:\w+ |100% )?(?:sure|certain|confident|aware|familiar)|unsure"
    r"|uncertain|(?:just |only )?guessing)|\bI (?:\w+ly )?(?:don't|do not|can't|cannot|can not) "
    r"(?:\w+ly )?(?:know|recall|remember|verify|be (?:sure|certain)|have "
    r"(?:any |the |that |this |enough |reliable |specific |exact |current )*(?:info\w*|data|details|access"
    r"|way|record|knowledge))|\b(?:have|'ve) no (?:idea|way of knowing|information|record)"
)
_ADMITS = re.compile(
    rf"(?i)(?:{_DOUBT}|(?:^|(?<=[.,] ))(?:not sure|no idea|unsure)\b"
    r"|\b(?:I'll|I will|let me|have to|I can only) (?:just )?(?:guess|take a guess|make "
    r"(?:something|it|one) up))"
    # Not knowing what the user wants, or how to put it, is not ignorance of the answer.
    r"(?![^.?!]{0,12}\b(?:the user|they|he|she) (?:wants?|means?|meant|would|prefers?|is asking|needs?)| "
    r"how (?:to (?:phrase|word|put|start|say)|much detail|long)| (?:if|whether) (?:I should|to))"
)
_HEDGES = re.compile(
    rf"(?i){_DOUBT}|\bnot (?:sure|certain)\b|\bI (?:think|believe|guess|suspect|(?:may|might|could) be "
    r"(?:wrong|mistaken)|(?:couldn't|can't|cannot) (?:find|confirm|check|tell|say|answer"
    r"|assist|help (?:you )?with))\b"
    r"|\b(?:probably|possibly|perhaps|maybe|(?:best|a|my) guess|double[- ]check|as far as I know|if I "
    r"(?:remember|recall)|no idea|worth checking)\b"
)
_DAY = (
    rf"(?:(?:{'|'.join(WEEKDAYS)})|(?:{'|'.join(name[:3] for name in MONTHS)})[a-z]*\.? \d\d?"
    rf"|\d\d?(?:st|nd|rd|th)? (?:of )?(?:{'|'.join(MONTHS)})|\d{{4}}-\d\d-\d\d|today|tomorrow|yesterday|the "
    r"\d\d?(?:st|nd|rd|th))"
)
_LENGTH = r"(?:\d+|a|one|two|three|four|five|six|seven|eight|nine|ten) (?:more )?(?:day|week|month|year)s?"
_DATE_MATH = re.compile(
    rf"(?i)\b(?:{_LENGTH} (?:from|after|before|until|till|since) (?:now|{_DAY})\b(?! to )"
    rf"|{_DAY}[^.?!\n]{{0,40}}(?:\+|\s-|plus|minus|add\w*|subtract\w*) ?(?:{_LENGTH}|\d+ ?=)"
    rf"|(?:add\w*|subtract\w*|count\w*(?: back| forward)?) {_LENGTH}[^.?!\n]{{0,30}}{_DAY}"
    rf"|(?:in {_LENGTH}|{_LENGTH} (?:later|earlier|ago))[^.?!\n]{{0,25}}\b(?:is|was|be|makes?) "
    rf"(?:a |on )?{_DAY}"
    rf"|{_DAY}[^\n]{{0,50}}\b(?:so|then|means|therefore),? (?:that means )?(?:next |this |last )?{_DAY} "
    rf"(?:is|was|would be|will be|must be) (?:a |on )?{_DAY}"
    rf"|(?:from|between) {_DAY} (?:to|and|until) {_DAY}[^.?!\n]{{0,20}}{_LENGTH}|(?:{'|'.join(MONTHS)}) has "
    r"\d\d days,? so)"
)
_MARKUP = re.compile(r"</?think(?:ing)?>|<\|?channel\|?>|</?tool_call>|<\|im_(?:start|end)\|>")
_NOTES = re.compile(
    r"(?im)\bthe user(?: (?:just|also|probably|likely|seems to))? "
    r"(?:wants?|is (?:asking|looking|trying|saying)|asked|asks|said|says|mentioned|needs|has asked"
    r"|would like)\b"
    r"|\bI (?:should|need to|must) (?:respond|reply|answer) (?:with|in|by|as)\b|\bmy (?:response|reply) "
    r"should\b|^\W*(?:thinking process|thought process|internal monologue)\W*:"
)
_DISCLAIMER = re.compile(
    r"(?i)\bas an? (?:AI(?: (?:language )?model| assistant)?|(?:large |text-based )?language model"
    r"|artificial intelligence|(?:virtual|digital) assistant|computer program)\b(?=,| I\b)"
    r"|\bI(?:'m| am) (?:(?:just|only|merely|simply) an? (?:AI|machine|(?:computer )?program|chatbot|bot)"
    r"|(?:just |only )?an? (?:AI |large |text-based )*language model)\b"
    r"|\bI (?:don't|do not|can't|cannot|am unable to|am not able to) "
    r"(?:\w+ly )?(?:have|feel|experience|possess) (?:any |real |personal |human |the ability to "
    r"(?:feel|have|experience) )*(?:feelings|emotions|consciousness|(?<=personal )"
    r"(?:opinions|experiences|preferences))(?! about)"
    r"|\bI have no (?:feelings|emotions)\b(?! about)"
)
_FAILURE = re.compile(
    r"(?i)^\W*(?:(?:\w*error|\w*exception|fatal|failure)\b(?=:|\W*$| \d| "
    r"[-(]| (?:occurred|while|reading|opening))|failed\b|traceback|could ?n[o']t|cannot|can't|unable to|no "
    r"such|not found)"
    r"|\b(?:permission denied|access denied|timed out|connection refused|no such file|file not found"
    r"|(?:request|search|command|call|tool|operation|build) failed|failed to)\b"
    r"|\b(?:exit(?:ed)?(?: with)? (?:code|status)|HTTP|status(?: code)?):? (?:[45]\d\d|[1-9]\d?)\b"
    r"|(?<![\d.])[1-9]\d* (?:errors?|failed|failures?)\b"
    r'|"error": ?(?:"[^"]|\{"|true)|"(?:ok|success)": ?false|"status": ?"(?:error|failed)"'
)
_QUOTED = re.compile(r'"[^"\n]{0,300}"|“[^”\n]{0,300}”')


@dataclass(frozen=True)
class Seen:
    """What review looks at."""

    reply: str
    user: str = ""
    thinking: str = ""
    thinking_closed: bool = True
    tools: Sequence[ToolUse] = ()
    tokens: Sequence[Token] = ()
    sources: Mapping[str, str] = field(default_factory=dict)
    """What else counts as evidence, by a name to show. Never her own earlier words."""
    offered: Collection[str] = ()
    """Tools beyond her own, whose names should be recognised."""
    statuses_known: bool = True
    """False for a turn from elsewhere, whose tools' failures have to be read from their results."""
    notes: str = ""
    """What code put ahead of the user's words, in brackets."""
    doubtful: Collection[str] | None = None
    """The claims that are most likely wrong, if that was worked out."""
    trusted: Collection[str] = ()
    """Details that need no source, such as a year that she knows well."""

    def specifics(self) -> tuple[Specific, ...]:
        results: dict[str, str] = {}
        for use in self.tools:
            if use.status != "refused":
                # A search of past chats brings up her own old replies, which vouch for nothing.
                found = re.sub(r"(?m)^Me: .*", "", use.result) if use.name == "search_history" else use.result
                results[use.name] = f"{results.get(use.name, '')}\n{found}"
        return grounding(self.reply, {"your message": self.user, **results, **self.sources})


@dataclass(frozen=True)
class Review:
    flags: tuple[dict[str, str], ...]
    specifics: tuple[Specific, ...]


def already_hedges(reply: str) -> bool:
    elsewhere = "|".join(phrase("shows_doubt", language) for language in TRANSLATED)
    return bool(_HEDGES.search(_straight(reply)) or re.search(rf"(?i)\b(?:{elsewhere})\b", reply))


def review(seen: Seen) -> Review:
    specifics = seen.specifics()
    raised = {name: list(rule(seen)) for name, rule in _RULES.items()}
    raised["ungrounded"] = [
        each.text for each in specifics if each.source is None and not _among(each.text, seen.trusted)
    ]
    flags = (
        {"name": name, "evidence": evidence[:_LONGEST_EVIDENCE]}
        for name in MEANINGS
        for evidence in list(dict.fromkeys(raised[name]))[
            : _MOST_OF_ONE if name in ("ungrounded", "low_confidence", "tool_failed") else 1
        ]
    )
    return Review(tuple(flags), specifics)


def _among(detail: str, texts: Collection[str]) -> bool:
    return any(re.search(rf"(?<![\w.,]){re.escape(detail)}(?!\w)", each) for each in texts)


def _straight(text: str) -> str:
    return text.replace("’", "'")


def _own_words(text: str) -> str:
    """Of the same length, without what she only quotes."""
    return _QUOTED.sub(lambda match: " " * len(match[0]), _straight(without_code(text)))


def _clauses(pattern: re.Pattern[str], searched: str, original: str) -> Iterator[str]:
    """Each match, to the end of its clause, in her exact words."""
    for match in pattern.finditer(searched):
        rest = re.match(r"[^.,;!?\n]{0,60}(?=[.,;!?\n]|$)", original[match.end() : match.end() + 62])
        yield original[match.start() : match.end() + (rest.end() if rest else 0)].strip()


def _promised_tool(seen: Seen) -> Iterator[str]:
    called = [use.name for use in seen.tools]
    for text in (seen.reply, seen.thinking):
        for start, end in unkept(_straight(text), called, seen.offered, seen.user):
            yield text[start:end]


def _guessed(seen: Seen) -> Iterator[str]:
    asserts = re.sub(r"[^.!?\n]*\?", "", seen.reply).strip()  # a reply that only asks has guessed nothing
    if asserts and not seen.tools and not already_hedges(seen.reply):
        yield from _clauses(_ADMITS, _own_words(seen.thinking), seen.thinking)


def _date_math(seen: Seen) -> Iterator[str]:
    if not any(use.name in ("get_datetime", "set_reminder", "change_reminder") for use in seen.tools):
        yield from _clauses(_DATE_MATH, seen.thinking, seen.thinking)


def _leaked(seen: Seen) -> Iterator[str]:
    yield from (tag for tag in _MARKUP.findall(without_code(seen.reply)) if tag not in seen.user)
    for opening in re.findall(r"(?m)^\(\w+ \w+", seen.notes):
        if opening not in seen.user:
            yield from re.findall(rf"(?im)^ *({re.escape(opening)}\b.*)", without_code(seen.reply))
    if not re.search(r"(?i)\busers?\b", seen.user):  # then "the user" is somebody that they are talking about
        searched = re.sub(
            r"(?i)\b(?:if|when|whenever|once|what|whether) the user\b",
            lambda match: " " * len(match[0]),
            _own_words(seen.reply),
        )
        yield from _clauses(_NOTES, searched, seen.reply)


def _tool_failed(seen: Seen) -> Iterator[str]:
    for use in seen.tools:
        line = (
            use.result.strip()[:400].partition("\n")[0]
            if use.result.lstrip()[:1] != "{"
            else use.result[:400]
        )
        if use.status == "failed" or (not seen.statuses_known and _FAILURE.search(line)):
            yield line


def _low_confidence(seen: Seen) -> Iterator[str]:
    for part in shaky_runs(seen.tokens, seen.user):
        yield from [part] if seen.doubtful is None else [each for each in seen.doubtful if part in each][:1]


def _cut_off(seen: Seen) -> Iterator[str]:
    if not seen.thinking_closed:
        yield seen.thinking.strip()[-80:].lstrip()


_RULES: dict[str, Callable[[Seen], Iterator[str]]] = {
    "promised_tool": _promised_tool,
    "guessed": _guessed,
    "date_math": _date_math,
    "leaked": _leaked,
    "tool_failed": _tool_failed,
    "cut_off": _cut_off,
    "broke_character": lambda seen: _clauses(_DISCLAIMER, _own_words(seen.reply), seen.reply),
    "low_confidence": _low_confidence,
}
