"""A reply as it should be heard, a sentence at a time, while it is still being written."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from engine.inference.token_text import text_of
from engine.language.phrases import phrase
from engine.language.words import sentences, words
from engine.types import Token
from engine.voice.figures import in_words

_MOST = 20_000
_FIRST, _LONGEST = 60, 240  # characters. A short start is heard sooner
_CLEAR = 0.5  # a word's probability
_OPEN_LINK = re.compile(r"\[[^\[\]\n]*(?:\](?:\([^)\n]*)?)?$")
_STEPS = (
    (r"(?ms)^\s*```.*?(?:^\s*```|\Z)", "\n{code}\n"),
    (r"!?\[([^\]\n]*)\]\([^)\n]*\)", r"\1"),
    (r"<?(?:https?://|www\.)\S*[^\s.,;:!?)]", "{link}"),
    (r"</?[a-z][a-z\d]*(?: [^<>]{0,200})?/?>", " "),
    (r"(?m)^[ \t|:*_-]{3,}$|^[ \t]*(?:#{1,6}|>|[-*+])[ \t]+", ""),
    (r"(?<![\w*])([*_]{1,3})(?=\S)([^*_\n]+)(?<=\S)\1(?![\w*])", r"\2"),
    (r"`|~~|(?m:^\| *| *\|$)", ""),
    (r" *\| *", ", "),
    (r"\n\s*", "\n"),
)


def spoken(reply: str, language: str = "en") -> str:
    """Without Markdown's marks. A long one loses its middle, since a hedge comes at the end."""
    text = reply if len(reply) <= _MOST else f"{reply[: _MOST - 1000]}\n{reply[-1000:]}"
    if (
        text.count("```") % 2
    ):  # she was cut off inside code, and what follows the last gap is code's own words
        body, gap, last = text.rpartition("\n\n")
        text = f"{body}\n```{gap}{last}" if "```" not in last else text
    named = {each: phrase(f"{each}_unread", language) for each in ("code", "link")}
    for pattern, replacement in _STEPS:
        text = re.sub(pattern, replacement.format(**named), text)
    return text.strip()


class Narration:
    def __init__(self) -> None:
        self._said: Counter[str] = Counter()

    def more(self, reply: str, language: str, *, whole: bool) -> list[str]:
        """What has not been said yet. Until it is `whole`, its last sentence may still grow."""
        if not whole and (link := _OPEN_LINK.search(reply[-300:])):
            reply = reply[: len(reply) - len(link[0])]
        text = re.sub(r"(?<![\w*])\*{1,3}(?=\w)", "", spoken(reply, language))  # a mark that has yet to close
        found = [text[start:end] for start, end in sentences(text)]
        found = found if whole else found[:-1]
        fresh, left = [], self._said.copy()
        for sentence in found:
            left[sentence] -= 1
            fresh += [sentence] * (left[sentence] < 0)
        pieces = [
            piece for at, each in enumerate(fresh) for piece in _cut(each, short=not (at or self._said))
        ]
        self._said.update(fresh)
        correcting = phrase("correcting", language)
        taken_back = whole and fresh and +left and correcting not in reply
        return [correcting, *pieces] if taken_back else pieces


def is_echo(heard: Sequence[Token], said: Iterable[str]) -> bool:
    """Whether the microphone caught her own voice: mostly the words that she has just said, or a blur."""
    hers, theirs = set(words(in_words(" ".join(said)))), words(in_words(text_of(heard)))
    return 2 * sum(each in hers for each in theirs) > len(theirs) or max(each.p for each in heard) < _CLEAR


def _cut(sentence: str, *, short: bool) -> list[str]:
    """At a comma if there is one, and a very long one at a space."""
    pieces: list[str] = []
    while len(sentence) > (_FIRST if short and not pieces else _LONGEST):
        commas = [each.end() for each in re.finditer("[,;:] ", sentence[: _LONGEST + 1]) if each.end() > 15]
        end = commas[0 if short and not pieces else -1] if commas else 0
        if not end and len(sentence) <= _LONGEST:
            break
        end = end or sentence.rfind(" ", 1, _LONGEST) + 1 or _LONGEST
        pieces.append(sentence[:end].strip())
        sentence = sentence[end:]
    return [*pieces, sentence]
