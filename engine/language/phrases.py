"""What code says, in the user's language. The words are in assets/phrases."""

import tomllib
from functools import cache

from engine.language.detect import detected
from engine.paths import ASSETS


def language_of(text: str, *earlier: str) -> str:
    """A two-letter code, or "" for a language that code does not speak.

    A text that does not show its language takes that of the first of `earlier` that does, or else English.
    """
    return next((found for found in map(detected, (text, *earlier)) if found is not None), "en")


def phrase(key: str, language: str, /, **values: object) -> str:
    """In English, if it is not there in that language."""
    return _template(key, language).format(**values)


def choices(key: str, language: str, /, **values: object) -> list[str]:
    """Of a phrase that is a list, with "|" between its items."""
    return [each.format(**values) for each in _template(key, language).split("|")]


def translated(english: str, language: str) -> str:
    """A phrase that was chosen before the language was known. Any other text comes back as it is."""
    return next((phrase(key, language) for key, each in phrases().items() if each["en"] == english), english)


def _template(key: str, language: str) -> str:
    translations = phrases()[key]
    return translations.get(language, translations["en"])


@cache
def phrases() -> dict[str, dict[str, str]]:
    """By key, then by language."""
    return {
        key: translations
        for file in sorted((ASSETS / "phrases").glob("*.toml"))
        for key, translations in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }
