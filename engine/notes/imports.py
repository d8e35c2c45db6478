"""Keeping copies of notes that cannot be read where they are: picked files on a phone, and zipped vaults."""

import re
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from engine.errors import InputError
from engine.files import disk_errors, size_text
from engine.notes.readers import MAX_PACKED, is_readable
from engine.notes.secrets import is_key_file
from engine.notes.walk import MAX_FILES

MOST_BYTES = 2_000_000_000
"""Of the notes in one zip, unpacked."""
LOOSE = "Imported files"
_UTF8 = 0x800
_ABOVE = ("__MACOSX", "node_modules")


def bring_in(files: Sequence[Path], root: Path) -> list[Path]:
    """Returns the folders that now hold them. A file or a zip takes the place of one that had its name."""
    zips = [each for each in files if each.suffix.lower() == ".zip"]
    loose = [each for each in files if each not in zips]
    if unread := next((each for each in loose if not is_readable(each.name) or is_key_file(each.name)), None):
        raise InputError(
            f"{unread.name} is not a note. Luna reads Markdown, text, PDF, DOCX and HTML, and zips of them."
        )
    with disk_errors("copy the notes"):
        if big := next((each for each in loose if each.stat().st_size > MAX_PACKED), None):
            raise InputError(f"{big.name} is past the limit of {size_text(MAX_PACKED)}.")
        root.mkdir(parents=True, exist_ok=True, mode=0o700)
        folders = [_unzipped(each, root) for each in zips]
        for each in loose:
            (root / LOOSE).mkdir(exist_ok=True)
            shutil.copyfile(each, root / LOOSE / each.name)
    return folders + [root / LOOSE] * bool(loose)


def _unzipped(file: Path, root: Path) -> Path:
    name = _safe(file.stem).lstrip(".") or "Notes"
    target, scratch = root / (f"{name} (zip)" if name == LOOSE else name), root / ".unpacking"
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        with zipfile.ZipFile(file) as archive:
            for parts, member in _notes(archive, file.name).items():
                (path := scratch.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
                with (
                    archive.open(member) as source,
                    path.open("wb") as out,
                ):  # it reads no more than it claimed
                    shutil.copyfileobj(source, out)
        shutil.rmtree(target, ignore_errors=True)
        scratch.rename(target)
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError) as error:
        raise InputError(f"{file.name} is damaged, or is not a zip.") from error
    except NotImplementedError as error:
        raise InputError(
            f"{file.name} is packed in a way that Luna cannot read. Zip it again plainly."
        ) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return target


def _notes(archive: zipfile.ZipFile, title: str) -> dict[tuple[str, ...], zipfile.ZipInfo]:
    notes = {}
    for member in archive.infolist():
        parts = tuple(_safe(part) for part in re.split(r"[/\\]", _name(member)) if part not in ("", "."))
        # A part that starts with a dot is hidden, or leads out of the folder.
        hidden = any(part.startswith(".") or part in _ABOVE for part in parts)
        if (
            parts
            and not member.is_dir()
            and not hidden
            and is_readable(parts[-1])
            and not is_key_file(parts[-1])
        ):
            notes[parts] = member
    if not notes:
        raise InputError(f"{title} holds no notes.")
    if any(member.flag_bits & 1 for member in notes.values()):
        raise InputError(f"{title} is locked with a password. Unzip it, or zip it again without one.")
    if len(notes) > MAX_FILES or sum(member.file_size for member in notes.values()) > MOST_BYTES:
        raise InputError(f"{title} is past the limit of {MAX_FILES:,} notes or {size_text(MOST_BYTES)}.")
    return notes


def _name(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, and takes its accents apart."""
    name = member.filename
    if not member.flag_bits & _UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name)


def _safe(part: str) -> str:
    return re.sub(r'[<>:"|?*\x00-\x1f]', "_", part).strip() or "_"
