"""Showing a reply in the terminal as it streams, coloured by confidence."""

import sys

from app.cli.terminal import console, printable, warn
from engine import (
    Approval,
    Companion,
    Finished,
    Loading,
    LunaError,
    Reply,
    Step,
    Text,
    Thinking,
    Turn,
    Unmeasured,
)
from engine.review.confidence import Band, band, likely_right, percent
from engine.types import where

# Each band differs by more than colour.
_STYLES = {Band.SURE: "", Band.LIKELY: "dim", Band.UNSURE: "yellow italic", Band.GUESS: "red underline"}
_ENDINGS = {"length": "ran out of room", "stopped": "stopped", "interrupted": "cut short"}


def show_legend() -> None:
    out = console()
    for each, style in _STYLES.items():
        out.print(f"{each.label} ({each.span})", style=style, end="   ")
    out.print()


def finish(reply: Reply) -> Turn:
    """Wait for the turn. Ctrl-C stops her, and what she had written is kept."""
    try:
        for event in reply if sys.stdin and sys.stdin.isatty() else ():
            if isinstance(event, Approval):
                _ask(event)
        return reply.wait()
    finally:
        reply.stop()


def stream(reply: Reply) -> Turn:
    out, aside = console(), console(stderr=True)
    thinking, written = False, ""
    try:
        for event in reply:
            match event:
                case Loading(model) if aside.is_terminal:
                    aside.print(printable(f"Loading {model}…"), style="dim")
                case Thinking() if aside.is_terminal and not thinking:
                    thinking = True
                    aside.print("Thinking…", style="dim")
                case Text(token):
                    written += token.text
                    out.print(printable(token.text), style=_STYLES[band(token.p)], end="")
                case Unmeasured(text):
                    written += text
                    out.print(printable(text), end="")
                case Step() if event.parts:
                    aside.print(f"Reading part {event.part} of {event.parts}…", style="dim")
                case Step() if written:
                    written = ""
                    out.print()
                case Approval():
                    _ask(event)
                case Finished(turn):
                    # A reply ends with what streamed last, or goes on from it.
                    before, found, after = (
                        turn.reply.partition(written.rstrip()) if written.strip() else ("", "", turn.reply)
                    )
                    out.print(printable(after if found or not written.strip() else f"\n{before}"), end="")
                    written = turn.reply
    finally:
        reply.stop()
        if written:
            out.print()
    turn = reply.wait()
    for use in turn.tools if turn.model else ():
        aside.print(printable(f"{use.name}: {use.status}"), style="dim")
    for action in turn.actions:
        aside.print(printable(f"{action.text}. Say “undo” to take that back."), style="dim")
    return turn


def read_aloud(luna: Companion, turn: Turn) -> None:
    from app.cli import voice

    try:
        voice.read_aloud(luna, turn.reply)
    except LunaError as error:
        warn(str(error))


def _ask(approval: Approval) -> None:
    warn(f"{approval.title}\n{approval.detail}\n[o]nce, [a]lways ({approval.always}), or [N]o?")
    typed = sys.stdin.readline().strip().lower()
    if approval.choice:
        warn("That came too late, so the answer was no.")
    approval.answer(
        "once" if typed in ("o", "once", "y", "yes") else "always" if typed in ("a", "always") else "no"
    )


def summary(turn: Turn, here: str) -> str:
    """One line on how a reply was made."""
    parts = [
        likely_right(turn.risk, rough=turn.rough) if turn.factual and turn.risk is not None else "",
        f"{percent(turn.confidence)} sure" if turn.confidence is not None else "",
        "written by code" if turn.model is None and turn.timing.total_s is not None else "",
        "no probabilities given" if turn.model and turn.reply and turn.confidence is None else "",
        where(turn, here),
        f"{turn.timing.tokens_per_s:.0f} tokens/s" if turn.timing.tokens_per_s else "",
        _ENDINGS.get(turn.finish, ""),
        *dict.fromkeys(flag["name"] for flag in turn.flags),
    ]
    return " · ".join(filter(None, parts))
