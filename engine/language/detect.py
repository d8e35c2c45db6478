"""Which language a text is in."""

import logging
import re
import tomllib
from functools import cache, lru_cache
from typing import Any

from engine.language.words import ONLY_ENGLISH, mostly_latin, words
from engine.paths import ASSETS

log = logging.getLogger(__name__)
TRANSLATED = ("fr", "es", "de", "it", "pt")
LANGUAGES = ("en", *TRANSLATED)
"""Those that code speaks."""
# Dialects and close cousins of the six are left out, because they would draw off short texts.
_OTHERS = ("nl", "da", "sv", "no", "fi", "pl", "cs", "hr", "lt", "hu", "ro", "tr", "id", "vi", "tl", "sw")
_SURE, _SURE_WITH_HINT = 0.8, 0.4
_READ = 400  # characters
_ENOUGH = 4  # words, with which a text that hints at no language is worth the detector
_NAME = re.compile(r"(?<=\w )[A-ZÀ-Ý]\w+")  # or a title, which may be in any language
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|«[^»]*»|```.*|https?://\S+', re.DOTALL)


def detected(text: str) -> str | None:
    """One of LANGUAGES, "" for some other, or None if unsure. A request counts before what it quotes."""
    text = text[:_READ]
    own = _QUOTED.sub(" ", text)
    found = (_detected(part) for part in (re.split(r":\s|\n", own.strip())[0], own, text))
    return next((language for language in found if language is not None), None)


def language_code(text: str, otherwise: str = "en") -> str:
    """For a voice, which needs to know which of the other languages it is."""
    if (found := detected(text)) != "":
        return found or otherwise
    detector = _detector(any_language=True)
    return str(detector.classify(text[:_READ])[0]) if detector else ""


@lru_cache(maxsize=64)
def _detected(text: str) -> str | None:
    if not mostly_latin(text):
        return ""
    said = [word for word in words(text if text.isupper() else _NAME.sub("", text)) if word.isalpha()]
    hints = {language: sum(word in common for word in said) for language, common in _common().items()}
    english, foreign = hints.pop("en"), max(hints.values())
    accented = sum(word.islower() and not word.isascii() for word in re.findall(r"\w+", text))
    if english and english >= foreign + accented:
        return "en"
    enough = len(text.split()) > 1 if foreign else len(said) + bool(accented) >= _ENOUGH
    if not enough or not (detector := _detector()):
        return None
    language, odds = detector.classify(text.lower())
    if odds < (_SURE_WITH_HINT if hints.get(language, 0) > english else _SURE):
        return None
    return str(language) if language in LANGUAGES else ""


@cache
def _common() -> dict[str, frozenset[str]]:
    listed = tomllib.loads((ASSETS / "common_words.toml").read_text(encoding="utf-8"))
    common = {language: frozenset(each.split()) for language, each in listed.items()}
    return common | {"en": common["en"] | ONLY_ENGLISH - {"wo"}}  # of "won't", and German


@cache
def _detector(any_language: bool = False) -> Any:
    try:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

        detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    except (ImportError, OSError):  # it unpacks itself into a temporary file, and the disk may be full
        log.exception("The language detector did not load")
        return None
    detector.set_languages(None if any_language else [*LANGUAGES, *_OTHERS])
    return detector
