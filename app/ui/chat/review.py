"""Review, in the reply sheet: flags with their evidence, details and their sources, and the second look."""

from collections.abc import Iterator, Sequence

import flet as ft

from app.ui.chat.steps import title
from app.ui.parts import Handler, heading, muted, stack
from app.ui.theme import AMBER, MUTED
from engine import Turn
from engine.persona.grader import FAULTS
from engine.persona.personality import STIRRED
from engine.review.confidence import percent
from engine.review.flags import MEANINGS
from engine.types import VERDICTS, Attempt

_LONGEST_ATTEMPT = 400


def line(icon: ft.IconData, colour: ft.ColorValue, *texts: ft.Control) -> ft.Control:
    words = stack(texts, 2)
    words.expand = True
    return ft.Row(
        [ft.Icon(icon, size=18, color=colour), words],
        spacing=10,
        vertical_alignment=ft.CrossAxisAlignment.START,
    )


def evidence(raised: Sequence[dict[str, str]]) -> dict[str, str]:
    """For each flag's name, all of the words that raised it."""
    names = dict.fromkeys(flag["name"] for flag in raised)
    return {
        name: ", ".join(f"“{flag['evidence']}”" for flag in raised if flag["name"] == name) for name in names
    }


def flags(turn: Turn) -> ft.Control | None:
    raised = [
        line(ft.Icons.FLAG_OUTLINED, AMBER, ft.Text(MEANINGS.get(name, name)), muted(words))
        for name, words in evidence(turn.flags).items()
    ]
    return stack([heading("Worth a look"), *raised], 10) if raised else None


def sections(turn: Turn) -> Iterator[ft.Control]:
    if turn.specifics:
        details = (
            line(
                ft.Icons.CHECK,
                ft.Colors.PRIMARY,
                ft.Text(each.text),
                muted(f"Found in {title(each.source) if '_' in each.source else each.source}"),
            )
            if each.source
            else line(ft.Icons.HELP_OUTLINE, MUTED, ft.Text(each.text), muted("From the model alone"))
            for each in turn.specifics
        )
        yield stack([heading("Details, and where they came from"), *details], 10)
    for draft in turn.drafts:
        why = ft.Text(f"She answered afresh, because {FAULTS.get(draft.fault, draft.fault)}.")
        yield stack([heading("Her first try"), why, muted(draft.text.strip(), 14)], 6)
    if turn.second_look in VERDICTS:
        attempts = (_attempt(each, number) for number, each in enumerate(turn.attempts))
        yield stack([heading("Second look"), muted(VERDICTS[turn.second_look], 14), *attempts], 8)


def _attempt(attempt: Attempt, number: int) -> ft.Control:
    about = [
        "Asked again" if number else "First answer",
        f"{percent(attempt.confidence)} sure" if attempt.confidence is not None else "",
        "stood" if attempt.stood else "",
    ]
    gist = attempt.claim or ("No name or number" if attempt.then == "answer" else title(attempt.then))
    text = attempt.text.strip()
    return ft.Container(
        stack(
            [
                ft.Text(gist, size=15),
                muted(" · ".join(filter(None, about)), 12),
                muted(text[:_LONGEST_ATTEMPT] + "…" * (len(text) > _LONGEST_ATTEMPT)) if text else None,
            ],
            2,
        ),
        bgcolor=ft.Colors.SURFACE_CONTAINER_HIGH,
        border=ft.Border.all(1, ft.Colors.PRIMARY) if attempt.stood else None,
        border_radius=12,
        padding=12,
    )


def marking(turn: Turn, mark: Handler) -> ft.Control:
    """`mark(verdict)` makes the handler that sets it. Choosing the same again takes it back."""
    icons = {
        "right": (ft.Icons.THUMB_UP_OUTLINED, ft.Icons.THUMB_UP),
        "wrong": (ft.Icons.THUMB_DOWN_OUTLINED, ft.Icons.THUMB_DOWN),
    }
    buttons: list[ft.Control] = [
        (ft.FilledTonalButton if turn.mark == name else ft.TextButton)(
            f"Marked {name}" if turn.mark == name else name.capitalize(),
            pair[turn.mark == name],
            on_click=mark(None if turn.mark == name else name),
            height=48,
        )
        for name, pair in icons.items()
    ]
    return ft.Row([ft.Text("Was she right?", color=MUTED), *buttons], spacing=4, wrap=True)


def tone_reading(turn: Turn) -> ft.Control | None:
    if (reading := turn.arousal) is None:
        return None
    how = (
        "more stirred than"
        if reading >= STIRRED
        else "quieter than"
        if reading <= 1 - STIRRED
        else "about as"
    )
    about = (
        f"A reading of {reading:.2f}, where 0.5 is your usual. It comes from pitch, loudness and pace, "
        "and says nothing of how you felt."
    )
    words = line(ft.Icons.GRAPHIC_EQ, MUTED, ft.Text(f"Your voice was {how} usual"), muted(about, 12))
    return stack([heading("Tone of voice"), words], 10)
