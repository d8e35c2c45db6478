"""Character cards, versions 1 to 3, as a persona's table. A card is JSON, alone or inside a PNG."""

import base64
import io
import json
import re
from itertools import pairwise
from typing import Any

from engine.errors import InputError
from engine.language.words import shortened
from engine.text_files import readable

MOST_BYTES = 30_000_000
_PICTURE = 192  # pixels
_MOST_PIXELS = 40_000_000
_EXAMPLES, _SAID, _REPLY = 50, 1000, 1500
_PARTS = {"description": "", "personality": "Personality: ", "scenario": "Scenario: "}


def table_of(data: bytes, name: str) -> dict[str, Any]:
    picture = ""
    if data.startswith(b"\x89PNG"):
        data, picture = _from_png(data, name)
    elif name.lower().endswith(".png"):
        raise InputError(f"{name} is not really a PNG. Download the card itself, and not its preview.")
    try:
        card = json.loads(readable(data, name), strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a character card: its JSON is broken ({error}).") from error
    match card:
        case {"data": {"name": str()} as fields} | ({"name": str()} as fields):
            return _table(dict(fields)) | {"picture": picture}
    raise InputError(f"{name} is not a character card: it names no character.")


def _from_png(data: bytes, name: str) -> tuple[bytes, str]:
    """The card, and a small square copy of the picture."""
    from PIL import Image, ImageOps, PngImagePlugin

    PngImagePlugin.MAX_TEXT_CHUNK = MOST_BYTES
    try:
        image = PngImagePlugin.PngImageFile(io.BytesIO(data))
        if image.width * image.height > _MOST_PIXELS:
            raise InputError(f"{name} is too large: the limit is {_MOST_PIXELS // 10**6} million pixels.")
        texts = {key.lower(): text for key, text in image.text.items()}
        if not (card := texts.get("ccv3") or texts.get("chara")):
            raise InputError(f"{name} is only a picture, with no character in it. Some sites strip that out.")
        small = ImageOps.fit(image.convert("RGBA"), (_PICTURE, _PICTURE), centering=(0.5, 0.15))
        flat = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small).convert("RGB")
        flat.save(saved := io.BytesIO(), "JPEG", quality=85)
        return base64.b64decode(card + "=="), base64.b64encode(saved.getvalue()).decode()
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{name} is damaged ({error}).") from error


def _table(card: dict[str, Any]) -> dict[str, Any]:
    name = " ".join(str(card.get("nickname") or card["name"]).split())

    def filled(text: Any, user: str = "the user") -> str:
        """Its two names are put in, and its comments left out. Anything else in braces stays text."""
        text = re.sub(
            r"(?i)\{\{(?:original|(?://|comment:|hidden_key:)[^{}]*)\}\}",
            "",
            text if isinstance(text, str) else "",
        )
        text = re.sub(r"(?i)\{\{user\}\}(['’]s)?|<user>", lambda found: _called(user, bool(found[1])), text)
        return re.sub(r"(?i)\{\{char\}\}|<(?:bot|char)>", lambda _: name, text).strip()

    book = card.get("character_book")
    lore = book.get("entries") if isinstance(book, dict) else None
    parts = [
        filled(card.get("system_prompt")) or f"You are {name}. Stay in character, and speak only for {name}.",
        *(label + text for key, label in _PARTS.items() if (text := filled(card.get(key)))),
        *(
            filled(each.get("content"))
            for each in (lore if isinstance(lore, list) else ())
            if isinstance(each, dict) and each.get("constant") and each.get("enabled", True)
        ),
        filled(card.get("post_history_instructions")),
    ]
    return {
        "title": shortened(card["name"], 39),
        "about": shortened(filled(card.get("description") or card.get("personality"), "you"), 150),
        "prompt": "\n\n".join(filter(None, parts)),
        "greeting": filled(card.get("first_mes"), "you"),
        "examples": [
            {"user": user, "reply": reply}
            for said, answer in _exchanges(card.get("mes_example"))
            if 0 < len(user := filled(said, "I")) <= _SAID
            and 0 < len(reply := filled(answer, "you")) <= _REPLY
        ][:_EXAMPLES],
    }


def _called(user: str, owning: bool) -> str:
    return {"you": "your", "I": "my"}.get(user, f"{user}'s") if owning else user


def _exchanges(text: Any) -> list[tuple[str, str]]:
    parts = re.split(r"(?im)^ *(\{\{user\}\}:|\{\{char\}\}:|<start>)", text if isinstance(text, str) else "")
    lines = list(zip(map(str.lower, parts[1::2]), parts[2::2], strict=True))
    return [
        (said, reply)
        for (first, said), (second, reply) in pairwise(lines)
        if (first, second) == ("{{user}}:", "{{char}}:")
    ]
