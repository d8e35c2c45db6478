"""`luna notes`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import engine
from app.cli.searching import Limit, Query, search_each
from app.cli.terminal import AsJson, command_group, emit, progress, report, say, warn
from engine.language.numbers import counted

if TYPE_CHECKING:
    from engine import Companion
    from engine.notes.folders import NoteFile

commands = command_group(
    "Folders of your own Markdown, text, PDF, DOCX and HTML. She reads them, and never changes them."
)
Where = Annotated[str, typer.Argument(metavar="PATH", help="A folder, one file, or a zip.")]


def _report(luna: "Companion", files: "list[NoteFile]", as_json: bool) -> None:
    skipped = [each for each in files if each.status == "skipped"]
    for each in files:
        if as_json:
            emit(asdict(each))
        elif each.reason:
            say(f"{'Skipped' if each.status == 'skipped' else 'Read part of'} {each.path}: {each.reason}")
    for folder in luna.notes.folders.all():
        if folder.problem:
            warn(f"{folder.path}: {folder.problem}")
    if not as_json:
        say(f"{counted(len(files) - len(skipped), 'file')} indexed, {len(skipped):,} skipped.")


@commands.command()
def add(path: Where, as_json: AsJson = False) -> None:
    """Read it now, and again whenever it changes."""
    with engine.Companion() as luna:
        _report(luna, luna.notes.add(path, progress()), as_json)


@commands.command()
def status(as_json: AsJson = False) -> None:
    """Look for changes, then say what is indexed and what was skipped."""
    with engine.Companion() as luna:
        luna.index.wait(["note"], progress())
        for folder in () if as_json else luna.notes.folders.all():
            say(f"{folder.path}: {counted(folder.indexed, 'file')}")
        _report(luna, luna.notes.folders.files(), as_json)


@commands.command()
def remove(
    path: Where,
    keep_replies: Annotated[
        bool, typer.Option("--keep-replies", help="Leave her replies that quote it word for word.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Stop reading it, and erase her copies of its text, with replies that quote it. The files stay."""
    with engine.Companion() as luna:
        removed = luna.notes.folders.remove(path, keep_replies=keep_replies)
    if as_json:
        emit({"path": removed})
    else:
        say(f"She no longer reads {removed}.")


@commands.command()
def share(
    path: Where,
    off: Annotated[bool, typer.Option("--off", help="Take it off them again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Copy a folder that she reads to your paired devices, as masked text."""
    with engine.Companion() as luna:
        chosen = luna.notes.folders.share(path, not off)
    report(
        as_json,
        f"At their next sync, paired devices {'drop' if off else 'get'} {chosen}.",
        path=chosen,
        shared=not off,
    )


@commands.command()
def search(query: Query, limit: Limit = 5, as_json: AsJson = False) -> None:
    """Find passages."""

    def find(luna: "Companion", text: str) -> list[dict[str, Any]]:
        return [each.source() | {"attach": each.attach} for each in luna.notes.search(text, limit)]

    def worded(hit: dict[str, Any]) -> str:
        return str(hit["path"]) + f", page {hit['page']}" * bool(hit["page"]) + f"\n{hit['text']}\n"

    search_each("note", query, find, worded, as_json)
