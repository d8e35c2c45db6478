"""Copying a model from the desktop, so that this device has one of its own."""

import re
import shutil
import threading
from collections.abc import Callable
from functools import partial

from engine.errors import DiskFullError, InputError, ModelError
from engine.files import disk_errors, patiently, size_text
from engine.models.catalogue import RemoteFile
from engine.models.download import bytes_held, download
from engine.models.header import read_header
from engine.models.install import SPARE, Progress
from engine.models.library import Library, Model
from engine.sync.desktop import Desktop

_FILE_NAME = re.compile(r"\w[\w .()+,-]{0,120}")
_HASHING = 600  # seconds


def copy_models(
    desktop: Desktop,
    library: Library,
    name: str | None,
    on_progress: Callable[[Progress], None] = lambda _: None,
    stop: threading.Event | None = None,
) -> list[Model]:
    """That one, and the search models if they are missing here. None copies only those. It resumes if cut."""
    offered = {each["name"]: each for each in desktop.models() if each["file"]}
    if name and (name not in offered or not _FILE_NAME.fullmatch(name)):
        raise InputError(
            f"{desktop.required().name} has no model {name!r} to copy. It has: "
            f"{', '.join(offered) or 'none'}."
        )
    here = {model.name for model in library.all() if model.installed}
    wanted = dict.fromkeys([*[name] * bool(name), *(entry.name for entry in library.missing())])
    chosen = [offered[each] for each in wanted if each in offered and each not in here]
    connection, total, before = desktop.reach()[0], sum(each["bytes"] for each in chosen), 0

    def report(title: str, before: int, held: int) -> None:
        on_progress(Progress(title, "downloading", before + held, total))

    with disk_errors(f"save the model in {library.folder}"):
        (scratch := library.folder / ".downloads" / "from-desktop").mkdir(parents=True, exist_ok=True)
        needed = SPARE + total - sum(bytes_held(scratch / each["name"]) for each in chosen)
        if chosen and needed > (free := shutil.disk_usage(scratch).free):
            raise DiskFullError(
                f"That needs {size_text(needed)} of disk space, and {size_text(free)} is free."
            )
        for each in chosen:
            report(each["title"], before, 0)
            about = connection.ask("models/checksum", {"model": each["name"]}, patience=_HASHING)
            file, made = RemoteFile(each["title"], about["bytes"], about["sha256"]), scratch / each["name"]
            url = str(
                connection.client.build_request("GET", "models/file", params={"model": each["name"]}).url
            )
            download(
                url,
                file,
                made,
                partial(report, each["title"], before),
                stop or threading.Event(),
                connection.client,
            )
            try:
                read_header(made)
            except ModelError:
                made.unlink()
                raise
            patiently(partial(made.replace, library.folder / f"{each['name']}.gguf"))
            before += each["bytes"]
    return [model for model in library.all() if model.name in wanted and model.installed]
