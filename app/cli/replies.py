"""Showing a reply in the terminal as it streams, coloured by confidence."""

from app.cli.terminal import console, printable
from engine import Finished, Loading, Reply, Text, Thinking, Turn
from engine.review.confidence import Band, band, percent

# Each band differs by more than colour.
_STYLES = {Band.SURE: "", Band.LIKELY: "dim", Band.UNSURE: "yellow italic", Band.GUESS: "red underline"}
_ENDINGS = {"length": "ran out of room", "stopped": "stopped"}


def show_legend() -> None:
    out = console()
    for each, style in _STYLES.items():
        out.print(f"{each.label} ({each.span})", style=style, end="   ")
    out.print()


def finish(reply: Reply) -> Turn:
    """Wait for the turn. Ctrl-C stops her, and what she had written is kept."""
    try:
        return reply.wait()
    finally:
        reply.stop()


def stream(reply: Reply) -> Turn:
    out, aside = console(), console(stderr=True)
    thinking = written = False
    try:
        for event in reply:
            match event:
                case Loading(model) if aside.is_terminal:
                    aside.print(printable(f"Loading {model}…"), style="dim")
                case Thinking() if aside.is_terminal and not thinking:
                    thinking = True
                    aside.print("Thinking…", style="dim")
                case Text(token):
                    written = True
                    out.print(printable(token.text), style=_STYLES[band(token.p)], end="")
                case Finished(turn) if not written:
                    written = True
                    out.print(printable(turn.reply), end="")
    finally:
        reply.stop()
        if written:
            out.print()
    return reply.wait()


def summary(turn: Turn) -> str:
    """One line on how a reply was made."""
    parts = [
        f"{percent(turn.confidence)} sure" if turn.confidence is not None else "",
        f"{turn.timing.tokens_per_s:.0f} tokens/s" if turn.timing.tokens_per_s else "",
        _ENDINGS.get(turn.finish, ""),
    ]
    return " · ".join(filter(None, parts))
