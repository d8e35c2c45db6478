"""The switches for how she behaves."""

import asyncio
import math

import flet as ft

from app.ui.parts import Handler, card, chip, component, muted
from app.ui.session import Session
from engine.switches import SWITCHES


@component
def SwitchCard(session: Session, name: str, then: Handler | None = None) -> ft.Control:
    behaviour, switch = session.luna.behaviour, SWITCHES[name]
    chosen, set_chosen = ft.use_state(behaviour.get(name))

    async def choose(choice: str) -> None:
        await asyncio.to_thread(behaviour.set, name, choice)
        set_chosen(choice)
        if then:
            await then()

    chips = [
        chip(label, choice == chosen, session.on(choose, choice))
        for choice, (label, _) in sorted(
            switch.choices.items(), key=lambda each: int(each[0]) if each[0].isdecimal() else math.inf
        )
    ]
    return card(
        ft.Text(switch.title, size=15),
        ft.Row(chips, wrap=True, run_spacing=4),
        muted(switch.meaning(chosen), 14),
    )
