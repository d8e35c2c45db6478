"""`luna chat`: a conversation in the terminal."""

import sys
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import replies
from app.cli.ask import (
    AsGuest,
    MaxTokens,
    ModelChoice,
    Persona,
    Seed,
    Temperature,
    checked_options,
    read_attachment,
    retry_last,
)
from app.cli.lines import items, typed_lines
from app.cli.terminal import AsJson, console, emit, printable, say, warn
from app.cli.tools import for_talking
from engine import LunaError, Reply

if TYPE_CHECKING:
    from engine import Companion, Options
    from engine.notes.attachments import File

_HELP = (
    "/new starts a new conversation, /retry answers again, /attach FILE adds a file, /quit leaves. "
    "Ctrl-C stops a reply."
)


def chat(
    new: Annotated[bool, typer.Option("--new", help="Start a new conversation.")] = False,
    model: ModelChoice = None,
    seed: Seed = None,
    temperature: Temperature = None,
    max_tokens: MaxTokens = None,
    persona: Persona = None,
    guest: AsGuest = False,
    as_json: AsJson = False,
) -> None:
    """Talk in the terminal, with each token coloured by how sure she was."""
    from engine.models.library import on_desktop

    options = replace(checked_options(model, seed, temperature, max_tokens), persona=persona)
    typing = sys.stdin.isatty() and not as_json
    with for_talking(guest) as luna, ExitStack() as cleanup:
        remote = on_desktop(model) is not None or (not model and luna.desktop.thinking != "device")
        title = luna.desktop.required().name if remote else luna.models.for_chat(model).title
        who = luna.personas.get(persona).title
        greeting = luna.greet() if typing and not new and not persona else None
        latest = None if new else luna.conversations.latest()
        talk = _Talk(luna, options, latest.id if latest else None, as_json, typing)
        if typing:
            from app.device.bell import Bell

            cleanup.callback(Bell(luna, _ring).close)
            say(
                f"{who}, on {title}." + (f" Carrying on “{latest.title}”." if latest and not greeting else "")
            )
            say("Guest mode: she sees nothing personal, and keeps nothing.\n" * luna.is_guest + _HELP)
            replies.show_legend()
            if (
                opening := greeting.text
                if greeting
                else ""
                if latest
                else luna.personas.get(persona).greeting
            ):
                say(f"\n{opening}")
            if not luna.is_guest:
                luna.links.sync.keep_up()
            luna.prepare(talk.conversation, options)
        for line in typed_lines() if typing else items("-"):
            if line in ("/quit", "/exit"):
                break
            talk.take(line)
        if talk.failed and not typing:
            raise typer.Exit(1)


def _ring(title: str, text: str) -> None:
    console().bell()
    say(f"\n{title}: {text}")


class _Talk:
    def __init__(
        self, luna: "Companion", options: "Options", conversation: str | None, as_json: bool, typing: bool
    ) -> None:
        self.conversation = conversation
        self.failed = False
        self._luna = luna
        self._options = options
        self._as_json = as_json
        self._typing = typing
        self._files: list[File] = []

    def take(self, line: str) -> None:
        try:
            if line == "/help":
                warn(_HELP)
            elif line == "/new":
                self.conversation = None
                warn("A new conversation.")
            elif line == "/retry":
                self._show(retry_last(self._luna, self.conversation, self._options))
            elif line.startswith("/attach "):
                self._files.append(read_attachment(line.removeprefix("/attach ")))
                warn("It goes with your next message.")
            else:
                reply, self._files = self._luna.send(line, self.conversation, self._options, self._files), []
                self._show(reply)
        except LunaError as error:
            self.failed = True
            warn(str(error))

    def _show(self, reply: Reply) -> None:
        self.conversation = reply.message.conversation
        try:
            turn = replies.finish(reply) if self._as_json else replies.stream(reply)
        except KeyboardInterrupt:
            if not self._typing:
                raise
            turn = reply.wait()
        if self._as_json:
            emit(turn.to_dict())
        if self._typing:
            console().print(printable(replies.summary(turn, self._luna.device_name)), style="dim")
            if self._luna.behaviour.get("read_aloud") == "always":
                with suppress(KeyboardInterrupt):
                    replies.read_aloud(self._luna, turn)
        else:
            self._luna.settle()
