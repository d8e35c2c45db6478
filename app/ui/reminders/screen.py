"""The list of reminders, and the banner that shows on every screen while one waits."""

import math
from datetime import datetime

import flet as ft

from app.ui.devices.apart import Conflicts
from app.ui.devices.state import Devices
from app.ui.parts import (
    buttons,
    card,
    component,
    empty_page,
    heading,
    menu,
    muted,
    page_of,
    present,
    problem,
    row_card,
)
from app.ui.projects.screen import projects_or_reminders
from app.ui.reminders import dialogs
from app.ui.reminders.state import Agenda, Reminders
from app.ui.session import Layout
from app.ui.theme import MUTED, PANEL
from engine import Reminder
from engine.language.calendar import length_words, moment_words
from engine.language.numbers import listed

_ICONS = {"reminder": ft.Icons.NOTIFICATIONS_NONE, "alarm": ft.Icons.ALARM, "timer": ft.Icons.TIMER_OUTLINED}
_PAGE = 40
_WHILE_OPEN = (
    "They ring while Luna is open, or started at login. One that was missed rings when you come back."
)


@component
def RemindersScreen(reminders: Reminders, agenda: Agenda, devices: Devices, layout: Layout) -> ft.Control:
    shown, set_shown = ft.use_state(_PAGE)
    add = ft.FilledTonalButton(
        "New", ft.Icons.ADD, on_click=reminders.session.on(dialogs.edit, reminders), height=48
    )
    groups = {"Due": agenda.waiting, "Coming up": agenda.coming, "Past": agenda.past}
    controls: list[ft.Control] = []
    for title, group in groups.items():
        controls += [heading(title), *(_card(reminders, each) for each in group[:shown])] if group else []
        if len(group) > shown:
            controls.append(ft.TextButton("Show more", on_click=lambda: set_shown(shown + _PAGE), height=48))
    if controls:
        controls.insert(0, Conflicts(devices, devices.apart, "reminder"))
        system = reminders.session.system
        allow = ft.FilledButton(
            "Allow notifications", on_click=reminders.session.on(lambda: system.ask_to_notify(insist=True))
        )
        if agenda.muted:
            controls.insert(
                0,
                card(problem("Notifications are off, so these cannot ring outside the app."), buttons(allow)),
            )
        controls.append(
            muted(
                "They ring with Luna closed, and after a restart." if system.phone else _WHILE_OPEN,
                centred=True,
            )
        )
    else:
        about = "Say “remind me to call Sam at six” in a chat, or add one here. Alarms and timers work too."
        controls.append(empty_page(ft.Icons.NOTIFICATIONS_NONE, "Nothing to remember", about, layout.height))
    above = [projects_or_reminders(reminders.session, "Reminders")]
    return page_of("Reminders", layout.body_width, controls, add, above=above)


@component
def Ringing(reminders: Reminders, agenda: Agenda, layout: Layout) -> ft.Control:
    if not agenda.waiting or layout.screen == "reminders":
        return ft.Container(height=0)
    latest, others = agenda.waiting[-1], len(agenda.waiting) - 1
    more = ft.TextButton(
        f"{others} more", on_click=reminders.session.on(reminders.session.go, "reminders"), height=48
    )
    shown = _card(reminders, latest, more if others else None)
    return ft.Container(
        ft.Semantics(content=shown, live_region=True, container=True), margin=ft.Margin(12, 8, 12, 0)
    )


def _card(reminders: Reminders, reminder: Reminder, extra: ft.Control | None = None) -> ft.Control:
    on, store = reminders.session.on, reminders.store
    over = reminder.status in ("done", "cancelled")
    done = on(lambda: reminders.change(store.dismiss, reminder, said="Done"))
    snooze = on(lambda: reminders.change(store.snooze, reminder, said="Snoozed"))
    choices = [
        (ft.Icons.EDIT_OUTLINED, "Set again" if over else "Change", on(dialogs.edit, reminders, reminder))
    ]
    if over:
        choices.append(
            (ft.Icons.DELETE_FOREVER_OUTLINED, "Erase for good", on(dialogs.erase, reminders, reminder))
        )
    else:
        choices += [
            (ft.Icons.SNOOZE, "Snooze 10 minutes", snooze),
            (
                ft.Icons.CHECK,
                "Skip the next one" if reminder.repeat and not reminder.waiting else "Done",
                done,
            ),
            (
                ft.Icons.CLOSE,
                "Cancel it",
                on(lambda: reminders.change(store.cancel, reminder, said="Cancelled")),
            ),
        ]
    title = ft.Text(
        reminder.text, size=16, color=MUTED if over else None, max_lines=4, overflow=ft.TextOverflow.ELLIPSIS
    )
    icon = ft.Icon(_ICONS[reminder.sort], color=MUTED if over else ft.Colors.PRIMARY)
    answers = [
        extra,
        ft.TextButton("Snooze", on_click=snooze, height=48),
        ft.FilledButton("Done", on_click=done, height=48),
    ]
    return row_card(
        icon,
        [title, muted(_about(reminder, reminders.session.luna.clock())), _held_by(reminder)],
        menu(f"Options for {reminder.text}", choices),
        present(answers) if reminder.waiting else (),
        colour=ft.Colors.PRIMARY_CONTAINER if reminder.waiting else PANEL,
    )


def _held_by(reminder: Reminder) -> ft.Control | None:
    if reminder.status != "pending" or not reminder.devices:
        return None
    return muted(f"On {listed(list(reminder.devices))}" + " only, so far" * (len(reminder.devices) == 1), 12)


def _about(reminder: Reminder, now: datetime) -> str:
    due = moment_words(reminder.at, now)
    if reminder.status != "pending":
        return f"{reminder.status.capitalize()} · {due.removeprefix('on ')}"
    if reminder.sort == "timer":
        due += f" · under {length_words(60 * math.ceil((reminder.at - now).total_seconds() / 60))} left"
    words = f"{reminder.repeat} · next {due}" if reminder.repeat else due.removeprefix("on ")
    return words[0].upper() + words[1:]
