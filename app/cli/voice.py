"""`luna transcribe` and `luna say`."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import engine
from app.cli.lines import items
from app.cli.models import download_progress
from app.cli.terminal import AsJson, emit, report, say, warn
from app.device.current import this_system
from engine import InputError, LunaError
from engine.files import typed_path, write_private

if TYPE_CHECKING:
    from engine import Companion
    from engine.voice.voice import Heard

_LONGEST_TEXT = 20_000
_BLOCK = 1 << 16  # samples


def hear_file(luna: "Companion", typed: str) -> "Heard":
    import numpy as np
    import soundfile

    from engine.voice.sound import LONGEST

    path = typed_path(typed)
    try:
        with path.open("rb") as opened, soundfile.SoundFile(opened) as file:
            if (seconds := file.frames / file.samplerate) > LONGEST:
                raise InputError(f"{path.name} is {seconds:,.0f} seconds long, and the limit is {LONGEST}.")
            blocks = [each.mean(axis=1) for each in file.blocks(_BLOCK, dtype="float32", always_2d=True)]
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    except soundfile.SoundFileError as error:
        raise InputError(
            f"{path.name} is not sound that she can read. Give WAV, FLAC, Ogg or MP3."
        ) from error
    if not luna.voice.can_hear:
        _fetch(luna)
    return luna.voice.hear(np.concatenate([np.zeros(0, np.float32), *blocks]), file.samplerate)


def _fetch(luna: "Companion") -> None:
    with download_progress() as on_progress:
        luna.models.fetch("voice", on_progress)


def transcribe(
    file: Annotated[
        str,
        typer.Argument(metavar="FILE|-", help="A recording; - reads one path a line, all of one speaker."),
    ],
    as_json: AsJson = False,
) -> None:
    """Print what was said in a recording, and how stirred the voice was."""
    from engine.voice.tone import Usual

    results: list[Heard | InputError] = []
    with engine.Companion() as luna:
        for each in items(file):
            try:
                results.append(hear_file(luna, each))
            except InputError as error:
                if file != "-":
                    raise
                results.append(error)
        manners = [each.manner for each in results if not isinstance(each, InputError) and each.manner]
        usual = Usual.of(manners) if file == "-" else luna.voice.usual
    for heard in results:
        if isinstance(heard, InputError):
            warn(str(heard))
            record: dict[str, object] = {"error": str(heard)}
        else:
            record = {"text": heard.text, "language": heard.language or None}
            record["arousal"] = usual.arousal(heard.manner) if heard.manner else None
            record["words"] = [{"text": each.text.strip(), "p": round(each.p, 4)} for each in heard.words]
        emit(record) if as_json else say(str(record.get("text", "")))
    if any(isinstance(each, InputError) for each in results):
        raise typer.Exit(1)


def say_(
    text: Annotated[str, typer.Argument(help="What to say. Markdown's marks, code and links are left out.")],
    out: Annotated[str | None, typer.Option(metavar="FILE.wav", help="Write the sound instead.")] = None,
    as_json: AsJson = False,
) -> None:
    """Speak a text in her voice."""
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"That is {len(text):,} characters, and the limit is {_LONGEST_TEXT:,}.")
    if not any(each.isalnum() for each in text):
        raise InputError("There are no words in that to say.")
    if out is not None and (not out.lower().endswith(".wav") or os.path.isdir(typed_path(out))):  # noqa: PTH112
        raise InputError("She writes WAV, so give --out the name of a file that ends in .wav.")
    with engine.Companion() as luna:
        if out is None:
            read_aloud(luna, text)
            return report(as_json, "", path=None) if as_json else None
        _write(luna, text, path := typed_path(out))
    report(as_json, f"Wrote {path}.", path=str(path))


def _write(luna: "Companion", text: str, path: Path) -> None:
    import numpy as np

    from engine.language.detect import language_code
    from engine.voice.narration import Narration
    from engine.voice.sound import as_wav

    pieces = Narration().more(text, language := language_code(text), whole=True)
    if language != "en":
        if not (wav := this_system().spoken_wav("\n".join(pieces), language)):
            raise LunaError(
                "Her own voice speaks only English. To write another language, install espeak-ng."
            )
        return write_private(path, [wav])
    if not luna.voice.speaks(language):
        _fetch(luna)
    if not (sounds := list(map(luna.voice.say, pieces))):
        raise InputError("There are no words in that to say.")
    write_private(path, [as_wav(np.concatenate([each for each, _ in sounds]), sounds[0][1])])


def read_aloud(luna: "Companion", text: str) -> None:
    """Returns once it has been said. The system's voice serves where hers cannot."""
    from engine.language.detect import language_code
    from engine.voice.narration import Narration
    from engine.voice.sound import as_wav

    system, language = this_system(), language_code(text)

    def wait() -> None:
        while system.speaking():
            time.sleep(0.02)

    try:
        for piece in Narration().more(text, language, whole=True):
            wav = as_wav(*luna.voice.say(piece)) if luna.voice.speaks(language) else None
            wait()
            if not ((wav and system.play(wav)) or system.speak(piece, language)):
                raise LunaError(
                    "This system has nothing to play sound with. `luna doctor` says what to install."
                )
        wait()
    finally:
        system.speak("")
