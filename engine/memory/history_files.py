"""Reading the files that history is imported from: Luna's JSON lines, and other programs' exports."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.files import size_text
from engine.memory.conversations import plain_text
from engine.memory.exports import from_chatgpt, from_claude
from engine.memory.transcript import Said, Transcript, checked_text, time_of
from engine.text_files import readable

MAX_BYTES = 300_000_000
MAX_INNER_ZIP = 4_000_000_000
"""Most of it is pictures, which are passed over."""
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "luna": "assistant"}
_NOT_SPEECH = ("system", "tool", "developer", "function")
_SHAPE = 'A line is like {"conversation": "1", "role": "user", "text": "Hi", "time": "2027-03-01T09:00"}.'


def read(path: Path) -> list[Transcript]:
    """The whole file is checked before any of it is used."""
    try:
        if path.is_dir():  # the export, unpacked
            parts = [each for each in sorted([*path.glob("*"), *path.glob("*/*")]) if _is_export(each.name)]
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
                transcripts[where] = from_chatgpt(record)
            elif isinstance(record.get("chat_messages"), list):
                transcripts[where] = from_claude(record)
            else:
                _add_line({key.strip().lower(): value for key, value in record.items()}, transcripts)
        except InputError as error:
            raise InputError(f"{name}, {where}: {error} Nothing was imported.") from None
    if not (found := [each for each in transcripts.values() if each.messages]):
        raise InputError(f"{name} holds no messages. {_SHAPE}")
    return found


def _is_export(name: str) -> bool:
    """The privacy portal's export holds the usual one as a zip."""
    return bool(re.fullmatch(r"(?i)conversations(?:-\d+)?\.json|conversations.*\.zip", name))


def _within_limit(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is {size_text(size)}, and the limit for an import is {size_text(MAX_BYTES)}."
        )


def _zipped(path: Path) -> list[Transcript]:
    found, size = [], 0
    try:
        with zipfile.ZipFile(path) as archive:
            for holder, part in _parts(archive, inner=False):
                _within_limit(size := size + part.file_size, f"Unpacked, {path.name}")
                found += parse(holder.read(part), part.filename)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"{path.name} is damaged or locked ({error}).") from error
    if not found:
        raise InputError(
            f"{path.name} holds no conversations.json, so it is not ChatGPT's or Claude's export."
        )
    return found


def _parts(archive: zipfile.ZipFile, *, inner: bool) -> Iterator[tuple[zipfile.ZipFile, zipfile.ZipInfo]]:
    for part in archive.infolist():
        if not _is_export(name := re.split(r"[/\\]", part.filename)[-1]):
            continue
        if name.lower().endswith(".json"):
            yield archive, part
        elif not inner:
            if part.file_size > MAX_INNER_ZIP:
                raise InputError(
                    f"{name} is past the limit of {size_text(MAX_INNER_ZIP)}. Unzip the export first."
                )
            with archive.open(part) as file, zipfile.ZipFile(file) as within:
                yield from _parts(within, inner=True)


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
    name = str(record.get("conversation") or "").strip()
    transcript = transcripts.setdefault(f"named {name}", Transcript(name, str(record.get("title") or "")))
    linked = "parent" in record and isinstance(record.get("id"), str)
    links = (record["id"], str(record["parent"] or "")) if linked else ()
    if (text := checked_text(text)) or linked:
        transcript.messages.append(Said(_ROLES[role], text, time_of(record.get("time")), ref, *links))
