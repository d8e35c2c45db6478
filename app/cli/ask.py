"""`luna ask`: turns for scripts."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

import engine
from app.cli import replies
from app.cli.lines import each_item
from app.cli.terminal import AsJson, emit, warn
from app.cli.tools import for_talking
from engine import InputError, Reply
from engine.models.profile import Profile
from engine.types import where

if TYPE_CHECKING:
    from engine import Companion, Options
    from engine.notes.attachments import File

ModelChoice = Annotated[
    str | None,
    typer.Option("--model", metavar="NAME|PATH|URL|desktop", help="Use this model, for this command only."),
]
Seed = Annotated[int | None, typer.Option(help="Repeat a run: the same seed and chat give the same reply.")]
Temperature = Annotated[float | None, typer.Option(help="0 always takes the likeliest token; up to 5.")]
MaxTokens = Annotated[int | None, typer.Option(help="The most tokens in a reply, thinking included.")]
Persona = Annotated[str | None, typer.Option(metavar="NAME", help="Who answers, for this command only.")]
AsGuest = Annotated[bool, typer.Option("--guest", help="See nothing personal, and keep nothing.")]


def checked_options(
    model: str | None, seed: int | None, temperature: float | None, max_tokens: int | None
) -> "Options":
    options = engine.Options(
        model, seed, temperature, max_tokens, can_ask=bool(sys.stdin and sys.stdin.isatty())
    )
    try:
        options.applied_to(Profile())
    except InputError as error:
        raise typer.BadParameter(str(error)) from error
    return options


def ask(
    text: Annotated[
        str | None,
        typer.Argument(metavar="TEXT|-", help="The message; - reads one a line from standard input."),
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Start a new conversation for each message.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Answer the last message again.")] = False,
    attach: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A file for this conversation. It can be repeated."),
    ] = None,
    audio: Annotated[
        str | None, typer.Option(metavar="FILE", help="A recording, in place of the text.")
    ] = None,
    model: ModelChoice = None,
    seed: Seed = None,
    temperature: Temperature = None,
    max_tokens: MaxTokens = None,
    no_second_look: Annotated[
        bool, typer.Option("--no-second-look", help="Let her first answer stand, however shaky.")
    ] = False,
    persona: Persona = None,
    guest: AsGuest = False,
    speak: Annotated[bool, typer.Option("--speak", help="Read the reply aloud too.")] = False,
    show_prompt: Annotated[
        bool,
        typer.Option(
            "--show-prompt", help="Print what the model is given, for each pass, to standard error."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Send a message in the latest conversation, and print her reply."""
    if retry and (text is not None or new or attach or audio):
        raise typer.BadParameter(
            "--retry answers the last message again, so it takes no text, file or --new."
        )
    if audio is not None and text is not None:
        raise typer.BadParameter("--audio takes the place of the text, so give only one of them.")
    if not retry and audio is None and not (text or "").strip():
        raise typer.BadParameter("The message is empty. Give one in quotes, or - to read standard input.")
    options = replace(
        checked_options(model, seed, temperature, max_tokens),
        second_look=not no_second_look,
        persona=persona,
        on_prompt=_print_prompt if show_prompt else None,
    )
    files = list(map(read_attachment, attach or ()))
    with for_talking(guest) as luna:
        latest = None if new else luna.conversations.latest()
        conversation = latest.id if latest else None
        arousal = None
        if audio is not None:
            from app.cli.voice import hear_file

            if not (text := (heard := hear_file(luna, audio)).text).strip("-"):
                raise InputError("She heard no words in that, so nothing was sent.")
            arousal = luna.voice.reading(heard)
            warn(f"She heard: {text}")
        if text is None:
            _show(luna, retry_last(luna, conversation, options), as_json, settle=True, speak=speak)
            return

        def send(item: str) -> None:
            nonlocal conversation
            reply = luna.send(item, conversation, options, files, arousal)
            files[:] = files if new else []
            conversation = None if new else reply.message.conversation
            _show(luna, reply, as_json, settle=text != "-" or not new, speak=speak)

        each_item(text, send, as_json)


def read_attachment(path: str) -> "File":
    from engine.notes.attachments import File

    if (file := File.read(path)).remark:
        warn(f"{file.name}: {file.remark}")
    return file


def _print_prompt(text: str) -> None:
    warn(f"--- prompt ---\n{text}\n--- end of prompt ---")


def retry_last(luna: "Companion", conversation: str | None, options: "Options") -> Reply:
    leaf = luna.conversations.leaf(conversation) if conversation else None
    if not leaf:
        raise InputError("There is no message to answer again yet.")
    return luna.retry(leaf, options)


def _show(luna: "Companion", reply: Reply, as_json: bool, *, settle: bool, speak: bool) -> None:
    turn = replies.finish(reply) if as_json else replies.stream(reply)
    if as_json:
        emit(turn.to_dict())
    elif turn.finish == "length":
        warn("She ran out of tokens there. --max-tokens gives her more.")
    if turn.model and turn.reply and not turn.tokens:
        warn(f"{turn.device} gave no probabilities, so there is no measure of how sure she was.")
    if turn.model and luna.desktop.paired and not as_json:
        warn(f"Answered {where(turn, luna.device_name)}. {luna.desktop.problem or ''}".strip())
    if speak:
        replies.read_aloud(luna, turn)
    if settle:
        luna.settle()  # she reads her own reply now, so that the next message need not wait for it
