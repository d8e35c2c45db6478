"""Reading the files that history is imported from: Luna's JSON lines, and ChatGPT's export."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dateutil.parser import parse as parse_date

from engine.errors import InputError
from engine.files import size_text
from engine.memory.conversations import plain_text
from engine.text_files import readable

MAX_BYTES = 300_000_000
MAX_TEXT = 1_000_000
"""Characters in one message."""
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "luna": "assistant"}
_NOT_SPEECH = ("system", "tool", "developer", "function")
_SHAPE = 'A line is like {"conversation": "1", "role": "user", "text": "Hi", "time": "2027-03-01T09:00"}.'


@dataclass(frozen=True)
class Said:
    role: str
    text: str
    time: datetime | None
    ref: str | int | None = None
    key: str | None = None
    """Its name within the file, where the file names each message's parent."""
    parent: str | None = None


@dataclass
class Transcript:
    name: str
    title: str = ""
    messages: list[Said] = field(default_factory=list)
    """A parent comes before its children."""


def read(path: Path) -> list[Transcript]:
    """The whole file is checked before any of it is used."""
    try:
        if path.is_dir():  # the export, unpacked
            parts = [each for each in sorted(path.iterdir()) if _is_export(each.name)]
            if not parts:
                raise InputError(f"{path} is a folder, with no conversations.json in it.")
            return [transcript for part in parts for transcript in read(part)]
        if path.is_file() and zipfile.is_zipfile(path):
            return _zipped(path)
        _within_limit(path.stat().st_size, path.name)
        with path.open("rb") as file:
            return parse(file.read(MAX_BYTES + 1), path.name)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def parse(data: bytes, name: str) -> list[Transcript]:
    _within_limit(len(data), name)
    transcripts: dict[str, Transcript] = {}
    for where, record in _records(readable(data, name), name):
        try:
            if not isinstance(record, dict):
                raise InputError(f"it is not a JSON object. {_SHAPE}")
            if isinstance(record.get("mapping"), dict):
                transcripts[where] = _from_chatgpt(record)
            else:
                _add_line({key.strip().lower(): value for key, value in record.items()}, transcripts)
        except InputError as error:
            raise InputError(f"{name}, {where}: {error} Nothing was imported.") from None
    if not (found := [each for each in transcripts.values() if each.messages]):
        raise InputError(f"{name} holds no messages. {_SHAPE}")
    return found


def _is_export(name: str) -> bool:
    return bool(re.fullmatch(r"conversations(?:-\d+)?\.json", name))


def _within_limit(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is {size_text(size)}, and the limit for an import is {size_text(MAX_BYTES)}."
        )


def _zipped(path: Path) -> list[Transcript]:
    try:
        with zipfile.ZipFile(path) as archive:
            parts = [each for each in archive.infolist() if _is_export(each.filename.rpartition("/")[2])]
            if not parts:
                raise InputError(f"{path.name} holds no conversations.json, so it is not a ChatGPT export.")
            _within_limit(sum(each.file_size for each in parts), f"Unpacked, {path.name}")
            return [transcript for each in parts for transcript in parse(archive.read(each), each.filename)]
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"{path.name} is damaged or locked ({error}).") from error


def _records(text: str, name: str) -> Iterator[tuple[str, Any]]:
    """JSON values one after another, however they are spread over lines. An array stands for its items."""
    decoder, gap, at, line = json.JSONDecoder(strict=False), re.compile(r"[\s,]*"), 0, 1
    while (start := at + len((gap.match(text, at) or [""])[0])) < len(text):
        line += text.count("\n", at, start)
        try:
            value, at = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            where = getattr(error, "lineno", line) if text[start] == "[" else line
            why = getattr(error, "msg", "it is nested too deeply, or has a huge number")
            raise InputError(f"{name}, line {where}: it is not JSON ({why}). Nothing was imported.") from None
        if isinstance(value, list):
            yield from ((f"item {number} from line {line}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value
        line += text.count("\n", start, at)


def _add_line(record: dict[str, Any], transcripts: dict[str, Transcript]) -> None:
    for name in ("role", "text"):
        if name not in record:
            raise InputError(f'it has no "{name}". {_SHAPE}')
    role = str(record["role"]).strip().lower()
    text = "" if record["text"] is None else record["text"]
    ref = record.get("ref")
    if role in _NOT_SPEECH:
        return
    if role not in _ROLES:
        raise InputError(f'its "role" is {str(record["role"])[:40]!r}, and should be "user" or "assistant".')
    if not isinstance(text, str):
        raise InputError('its "text" is not a string.')
    if ref is not None and not (type(ref) is int and abs(ref) < 2**63):
        ref = plain_text(ref if isinstance(ref, str) else json.dumps(ref))[:500]
    name = str(record.get("conversation") or "")
    transcript = transcripts.setdefault(f"named {name}", Transcript(name, str(record.get("title") or "")))
    linked = "parent" in record and isinstance(record.get("id"), str)
    links = (record["id"], str(record["parent"] or "")) if linked else ()
    if (text := _checked(text)) or linked:
        transcript.messages.append(Said(_ROLES[role], text, _time(record.get("time")), ref, *links))


def _checked(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"a message has {len(text):,} characters, and the limit is {MAX_TEXT:,}.")
    return plain_text(text)


def _time(given: Any) -> datetime | None:
    """ISO, with its month named, or counted from 1970. With no offset, it is this device's time."""
    if given is None or given == "":
        return None
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{9,13}(?:\.\d+)?", said := str(given).strip()):
            seconds = float(said)
            return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC).astimezone()
        said = re.sub(r"(?i) ?(?:utc|gmt|z)$", "+00:00", said)
        named = re.search(r"(?i)\b\d\d?\w* [a-z]{3,9},? \d{4}\b|\b[a-z]{3,9} \d\d?\w*,? \d{4}\b", said[:60])
        found = parse_date(said[:60]) if named else datetime.fromisoformat(said.replace("/", "-"))
        if 1970 < found.year < 3000:
            return found if found.tzinfo else found.astimezone()
    raise InputError(f'its "time" is {str(given)[:40]!r}. Give an ISO time, such as 2027-03-01T09:00.')


def _from_chatgpt(record: dict[str, Any]) -> Transcript:
    """Every branch is kept. Instructions, tool traffic, thinking and pictures are not."""
    nodes = {key: node for key, node in record["mapping"].items() if isinstance(node, dict)}
    children: dict[str | None, list[str]] = {}
    shown, key = set(), str(record.get("current_node"))
    while key in nodes and key not in shown:
        shown.add(key)
        key = str(nodes[key].get("parent"))
    for key, node in nodes.items():
        children.setdefault(parent if (parent := str(node.get("parent"))) in nodes else None, []).append(key)
    name = str(record.get("conversation_id") or record.get("id") or "")
    transcript = Transcript(name, str(record.get("title") or ""))
    pending = [(key, "", _time(record.get("create_time") or None)) for key in children.get(None, [])]
    while pending:
        key, parent, time = pending.pop()
        if spoken := _spoken(nodes[key].get("message")):
            time = _time(nodes[key]["message"].get("create_time") or None) or time
            transcript.messages.append(Said(*spoken, time, None, key, parent))
            parent = key
        # The branch that was on show comes last, which puts it on show here.
        pending += [
            (child, parent, time)
            for child in sorted(children.get(key, []), key=lambda each: each not in shown)
        ]
    return transcript


def _spoken(message: Any) -> tuple[str, str] | None:
    match message:
        case {"metadata": {"is_visually_hidden_from_conversation": True}}:
            return None
        case {"author": {"role": "user" | "assistant" as role}, "content": {"parts": list(parts)}}:
            texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
            text = "\n".join(each for each in texts if isinstance(each, str))
            text = _checked(re.sub("\ue200[^\ue201]{0,500}\ue201", "", text))  # its marks for citations
            return (role, text) if text and message.get("recipient") in ("all", None) else None
    return None
