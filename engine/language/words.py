"""Words as search sees them: stemmed, without the commonest, and by character where there are no spaces."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

TOKENIZER = "porter unicode61 remove_diacritics 2"
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
_UNSPACED_LETTERS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
# These three take 50 ms to compile, so they wait until a text needs them.
_RUN, _OTHER_SCRIPTS = f"[{_UNSPACED}]+", f"[\u0900-\u0dff{_UNSPACED}{_UNSPACED_LETTERS}]"
_WORD = (
    rf"[{_UNSPACED}]+|((?:(?=[^\W\d])[{_UNSPACED_LETTERS}])+)"
    rf"|(?:[^\W_{_UNSPACED}{_UNSPACED_LETTERS}]|[\u0900-\u0dff])+"
)
_HIRAGANA = re.compile("[\u3040-\u309f]+")  # which is mostly grammar
_SPACED_WORD = re.compile(r"[^\W_]+")
# Letters that people write either way, and that Unicode does not take apart.
_VARIANTS = dict(zip("ىیېةۃکٱıłøđðħ", "يييههكاiloddh", strict=True)) | {"æ": "ae", "œ": "oe", "ـ": ""}
_ARABIC_ARTICLE = re.compile(r"\b(?:[وفبك]?ال|لل)(?=\w\w)")  # which is joined to its word
_ENDING = re.compile(r"(?:n['’]t|['’](?<=\w.)(?:s|re|ve|ll|d|m))\b")
_COMMON = """a about after again all also am an and any are as at be because been before being both but by ca
    can could did do does doing for from had has have having he her here hers him his how i if im in into is
    it its just many may me might mine more most much must my myself no nor not of off on once only or other
    our ours out over own please really shall she should so some such than that the their theirs them then
    there these they this those through to too under until up us very was we were what whats when where which
    while who whom whose why will with wo would you your yours
    的 了 是 在 我 你 他 她 它 们 吗 呢 吧 啊 什 么 哪 谁 怎 有 和 这 那 个 里 多 少 几 私 何 誰"""
COMMON = frozenset(_COMMON.split())
_SHARED = "a all also am an as but ca do for has he her i im in me mine no on or so was will"
ONLY_ENGLISH = COMMON - set(_SHARED.split())
# Porter's rules know endings, not these.
_IRREGULAR = """go went gone, buy bought, take took taken, make made, give gave given, get got, see saw seen,
    eat ate eaten, meet met, run ran, write wrote written, win won, lose lost, find found, teach taught,
    think thought, feel felt, begin began begun, choose chose chosen, drive drove driven, fly flew flown,
    speak spoke spoken, sell sold, tell told, say said, pay paid, build built, bring brought, catch caught,
    keep kept, hold held, lead led, send sent, spend spent, sing sang sung, swim swam, draw drew drawn,
    grow grew grown, know knew known, come came, become became, break broke broken, wear wore worn,
    sleep slept, die died, child children, person people, woman women, man men, foot feet, tooth teeth,
    favourite favorite, colour color, mum mom, allergy allergic allergies"""
_BASE = {form: group.split()[0] for group in _IRREGULAR.split(",") for form in group.split()}
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|No|Vol|Fig|Inc|Ltd|Co|Gen|Rev|vs|approx|ca|c|al|e\.g|i\.e)"
    r"|^\s*\d+)\.$"
)
_lock = threading.Lock()


def words(text: str) -> list[str]:
    """In lower case, with variants of a letter made one. Accents on Latin letters are left to `stem`.

    Where there are no spaces, a run gives its characters and their pairs, or its letters in twos and threes.
    """
    text = _ENDING.sub("", unicodedata.normalize("NFKC", text).casefold())
    if not text.isascii():
        text = _ARABIC_ARTICLE.sub("", "".join(map(_plain_letter, text)))
    if text.isascii() or not re.search(_OTHER_SCRIPTS, text):
        return [_BASE.get(word, word) for word in _SPACED_WORD.findall(text)]
    found: list[str] = []
    for word, letters in ((each[0], each[1]) for each in re.finditer(_WORD, text)):
        if letters and len(word) > 1:
            found += [word[at : at + size] for size in (3, 2) for at in range(len(word) - size + 1)]
        else:
            found += [*word, *map("".join, pairwise(word))] if _unspaced(word) else [_BASE.get(word, word)]
    return found


@lru_cache(maxsize=20_000)
def _plain_letter(letter: str) -> str:
    if letter in _VARIANTS or letter < "\u0300":
        return _VARIANTS.get(letter, letter)
    if letter.isdecimal():
        return str(int(letter))
    if "\u0900" <= letter <= "\u0dff" or letter >= "\u3000":  # where a mark makes another letter
        return letter
    parts = (each for each in unicodedata.normalize("NFD", letter) if unicodedata.category(each)[0] != "M")
    return letter if "\u1e00" <= letter < "\u1f00" else "".join(_VARIANTS.get(each, each) for each in parts)


def plainly_english(text: str) -> bool:
    """A fair share of its words are English's commonest, leaving out those that other languages have."""
    said = words(text)
    return (
        "".join(filter(str.isalpha, text)).isascii()
        and 7 * sum(word in ONLY_ENGLISH for word in said) >= len(said) > 0
    )


def _unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(_RUN, word))


def terms(text: str) -> list[str]:
    """The words that are worth looking for, each once."""
    found = list(dict.fromkeys(words(text)))
    telling = [
        word for word in found if word not in COMMON and (word.isascii() or not _HIRAGANA.fullmatch(word))
    ]
    return telling or [word for word in found if len(word) > 1 and _unspaced(word)]


def is_pair(word: str) -> bool:
    """Two unspaced characters, which may straddle two words. They help to rank, but prove nothing."""
    return len(word) == 2 and _unspaced(word)


@lru_cache(maxsize=512)
def stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in terms(text) if word.isascii() or not is_pair(word))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """As the index has it."""
    import apsw

    with _lock:
        found = _tokenizer()(
            word.encode(errors="replace"),
            apsw.FTS5_TOKENIZE_DOCUMENT,
            None,
            include_offsets=False,
            include_colocated=False,
        )
    return "".join(found) or word


@cache
def _tokenizer() -> Any:
    import apsw

    name, *arguments = TOKENIZER.split()
    return apsw.Connection(":memory:").fts5_tokenizer(name, arguments)


def mostly_latin(text: str) -> bool:
    letters = [letter for letter in text[:500] if letter.isalpha()]
    return 2 * sum(letter < "\u0250" for letter in letters) >= len(letters)


def sentences(text: str) -> list[tuple[int, int]]:
    """Where each starts and ends. A line is never less than one."""
    spans, start = [], 0
    for end in re.finditer(r"(?<![.!?])[.!?]+[\"”’')\]]*(?:\[[\w ]+\])*(?= +[^a-z ])|[。！？]|\n|\Z", text):
        if end[0] == "." and _ABBREVIATION.search(text[max(start, end.end() - 12) : end.end()]):
            continue
        piece = text[start : end.end()]
        if piece.strip():
            spans.append((start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())))
        start = end.end()
    return spans


def only_asks(text: str) -> bool:
    """It is one question, with no clause that might tell something."""
    return text.endswith("?") and len(sentences(text)) == 1 and "," not in text


def shortened(text: str, most: int) -> str:
    """On one line, and cut at a word if it is longer than `most`."""
    line = " ".join(text.split())
    if len(line) <= most:
        return line
    start = line[:most]
    return (start.rsplit(" ", 1)[0] if " " in start[most // 2 :] else start).rstrip(",.;:") + "…"


def excerpt(text: str, query: str, most: int) -> str:
    """Shortened, from the sentence that has most of the query's words."""
    text, wanted = text[:20_000].strip(), stems(query)
    spans = sentences(text) if len(text) > most and wanted else []
    start = max(spans, key=lambda span: len(stems(text[slice(*span)]) & wanted), default=(0, 0))[0]
    return "…" * bool(start) + shortened(text[start:], most)
