"""The pages on which the user is the blind one: a sealed session, and rating an ablation."""

from dataclasses import replace

import flet as ft

from app.ui.lab.state import Laboratory, Rating, Sealed
from app.ui.parts import buttons, card, component, icon_button, muted, page_of, selectable
from app.ui.session import Layout
from engine.lab.blind import seal_text
from engine.lab.ratings import BEST, QUESTION, WORST
from engine.lab.runs import Run


def _hash(value: str) -> ft.Control:
    return ft.SelectionArea(ft.Text(value, size=12, font_family="monospace"))


def _said(role: str, text: str) -> ft.Control:
    if role != "user":
        return ft.Container(selectable(text or "(She said nothing.)", 16), padding=4)
    bubble = ft.Container(
        selectable(text, 16), bgcolor=ft.Colors.SECONDARY_CONTAINER, border_radius=16, padding=12
    )
    return ft.Container(bubble, alignment=ft.Alignment.CENTER_RIGHT, padding=ft.Padding.only(left=48))


@component
def BlindPage(lab: Laboratory, sealed: Sealed, waiting: str | None, layout: Layout) -> ft.Control:
    session, free = lab.session, waiting is None
    draft, set_draft = ft.use_state("")

    async def send() -> None:
        if draft.strip() and free:
            await lab.say(draft)
            set_draft("")

    async def guess(option: str) -> None:
        if record := await lab.guess(option):
            session.notice(
                "Right" if record["guess"] == record["truth"] else "Not this time",
                [
                    ft.Text(
                        f"It was {record['truth']}. You guessed {option}, and she guessed "
                        f"{record['her_guess']}."
                    ),
                    muted("The hash that you were shown is the SHA-256 of this text:"),
                    _hash(seal_text(record)),
                ],
            )

    box = ft.TextField(
        draft,
        label="Say something",
        on_change=lambda event: set_draft(event.control.value),
        on_submit=session.on(send),
        read_only=not free,
        expand=True,
    )
    guesses = (
        ft.FilledTonalButton(each, on_click=session.on(guess, each), disabled=not free)
        for each in sealed.options
    )
    return page_of(
        f"Blind session {sealed.number}",
        layout.body_width,
        [
            card(
                muted(f"One of these is injected: {', '.join(sealed.options)}. It is sealed as"),
                _hash(sealed.hash),
            ),
            *(_said(*each) for each in sealed.messages),
            _said("user", waiting) if waiting else None,
            None if free else ft.ProgressBar(),
            ft.Row(
                [box, icon_button(ft.Icons.ARROW_UPWARD, "Send", session.on(send) if free else None)],
                key="box",
            ),
            card(muted("Which is it? A guess unseals the session."), buttons(*guesses))
            if sealed.messages
            else None,
        ],
        back=session.on(lab.home),
    )


def rating_page(lab: Laboratory, run: Run, rating: Rating, layout: Layout) -> ft.Control:
    on, total = lab.session.on, len(rating.items)

    def step_back() -> None:
        lab.desk.rating = replace(rating, at=rating.at - 1)

    previous = ft.TextButton("Previous", on_click=on(step_back)) if rating.at and not rating.hash else None
    if rating.hash:
        body = [
            card(ft.Text("Your ratings are frozen under this hash."), _hash(rating.hash)),
            buttons(ft.FilledButton("Unseal", on_click=on(lab.unseal, run))),
        ]
    elif rating.at == total:
        body = [
            ft.Text(
                "All are rated. Once they are frozen they cannot be changed, and you may see the conditions."
            ),
            buttons(ft.FilledButton("Freeze", on_click=on(lab.freeze, run)), previous),
        ]
    else:
        item = rating.items[rating.at]
        scores = (
            (ft.FilledButton if score == item.score else ft.FilledTonalButton)(
                str(score), on_click=on(lab.rate, run, item.item, score), width=56
            )
            for score in range(WORST, BEST + 1)
        )
        # The buttons are above the reply, so that they stay under the finger whatever its length.
        body = [
            ft.ProgressBar(rating.at / total, border_radius=2),
            muted(f"{item.item} of {total}. {QUESTION}", 14),
            buttons(*scores, previous),
            card(_said("user", item.prompt), _said("assistant", item.reply)),
            muted(f"The device’s true state. {'; '.join(item.readings.splitlines())}"),
        ]
    return page_of("Rate blind", layout.body_width, body, back=on(lab.open, run))
