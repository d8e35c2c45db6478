"""Adding, changing and erasing a reminder."""

import asyncio
from typing import cast

import flet as ft

from app.ui.reminders.state import Reminders
from engine import InputError, Reminder
from engine.language.calendar import moment_words
from engine.language.when import When, read_when
from engine.memory.reminders import Sort

_HINT = "Such as “tomorrow at 9”, “in 20 minutes” or “every Monday at 6pm”."


def edit(reminders: Reminders, old: Reminder | None = None) -> None:
    """The time is typed in words, and said back as it is understood."""
    session = reminders.session
    sorts = ft.SegmentedButton(
        [ft.Segment(name, label=name.capitalize()) for name in ("reminder", "alarm", "timer")],
        selected=[old.sort if old else "reminder"],
        show_selected_icon=False,
        visible=old is None,
    )
    text = ft.TextField(
        old.text if old and old.labelled else "",
        label="What for",
        autofocus=True,
        margin=ft.Margin.only(top=6),
    )
    over, was, save_edit = bool(old and old.status in ("done", "cancelled")), text.value, session.editing()
    passed = old and over and not old.repeat and old.at <= session.luna.clock()
    hint = f"Leave this empty to keep it {old.when(session.luna.clock())}." if old and not passed else _HINT
    when = ft.TextField(label="When", helper=hint, helper_max_lines=3, margin=ft.Margin.only(top=6))

    def understood() -> When:
        if not when.value.strip():
            raise InputError(f"Say when. {_HINT}")
        return read_when(
            when.value, session.luna.clock(), "soonest" if sorts.selected[0] == "alarm" else "waking hours"
        )

    def preview() -> None:
        try:
            found = understood()
            first = moment_words(found.at, session.luna.clock())
            when.helper = f"It will ring {found.repeat.words() if found.repeat else first}."
        except InputError:
            when.helper = hint
        when.update()

    async def save() -> None:
        if old:
            timing = understood() if when.value.strip() else None
            write = reminders.store.set_again if over else reminders.store.change
            typed = text.value if text.value != was else None
            await reminders.change(
                lambda id_: save_edit(lambda: write(id_, text=typed, when=timing)), old, said="Saved"
            )
        else:
            made = await asyncio.to_thread(
                reminders.store.add, text.value, understood(), cast(Sort, sorts.selected[0])
            )
            session.toast(reminders.rings(made))

    when.on_change = sorts.on_change = preview
    when.on_submit = session.dialog(
        f"Change {old.sort}" if old else "New reminder", [sorts, text, when], "Save", save
    )
    when.update()


def erase(reminders: Reminders, reminder: Reminder) -> None:
    about = ft.Text(
        f"“{reminder.text}” will be removed for good, with her replies that quote it. What you wrote stays."
    )
    reminders.session.confirm_erasure([about], lambda: asyncio.to_thread(reminders.store.erase, reminder.id))
