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
    translations = phrases()[key]
    return translations.get(language, translations["en"]).format(**values)


@cache
def phrases() -> dict[str, dict[str, str]]:
    """By key, then by language."""
    return {
        key: translations
        for file in sorted((ASSETS / "phrases").glob("*.toml"))
        for key, translations in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }
