"""Facts as cards, and the dialogs that add, edit and erase one."""

import asyncio
from collections.abc import Callable
from datetime import datetime

import flet as ft

from app.ui.chat.state import Chat
from app.ui.memory.state import Known, Memory
from app.ui.parts import Handler, heading, menu, muted, row_card
from app.ui.theme import MUTED
from engine import Fact, Message
from engine.language.numbers import counted
from engine.language.words import shortened
from engine.memory.fact_records import Undo
from engine.tools.facts import quoted

_HEADINGS = {"retired": "No longer true", "forgotten": "Forgotten"}


def rows(memory: Memory, known: Known, chat: Chat) -> list[ft.Control]:
    controls: list[ft.Control] = [_imports(memory, *known.imports)] if known.imports[0] else []
    for before, fact in zip([None, *known.facts], known.facts, strict=False):
        if fact.status in _HEADINGS and (before is None or before.status != fact.status):
            controls.append(heading(_HEADINGS[fact.status]))
        controls.append(_card(memory, fact, chat, known.rivals.get(fact.id)))
    return controls


def day(time: str) -> str:
    then = datetime.fromisoformat(time)
    return f"{then.day} {then:%b %Y}"


def _imports(memory: Memory, left: int, reading: bool) -> ft.Control:
    switch = memory.session.on(memory.change, memory.session.luna.learn_from_imports, not reading)
    about = (
        "She reads them while you are not chatting." if reading else "She can read them for facts about you."
    )
    return row_card(
        ft.Icon(ft.Icons.FILE_DOWNLOAD_OUTLINED, size=20, color=ft.Colors.PRIMARY),
        [ft.Text(f"{counted(left, 'imported message')} unread", size=16), muted(about, 12)],
        None,
        [
            (ft.TextButton if reading else ft.FilledTonalButton)(
                "Stop" if reading else "Read them", on_click=switch, height=48
            )
        ],
    )


def _card(memory: Memory, fact: Fact, chat: Chat, later: Fact | Message | None) -> ft.Control:
    on, book = memory.session.on, memory.session.luna.facts

    def doing(said: str, change: Callable[[str], Undo]) -> Handler:
        async def run() -> None:
            undo = await memory.change(change, fact.id)
            memory.session.toast(said, on(memory.change, book.undo, undo))

        return on(run)

    def retire(_: str) -> Undo:
        book.end(undo := Undo(), fact, None)
        return undo

    restore = doing("She will remember it", lambda id_: book.restoring(id_).undo)
    forget = (ft.Icons.VISIBILITY_OFF_OUTLINED, "Forget", doing("Forgotten", book.forgetting))
    change = (ft.Icons.EDIT_OUTLINED, "Edit", on(edit, memory, fact))
    choices = {
        "active": [
            change,
            (
                ft.Icons.PUSH_PIN_OUTLINED,
                "Unpin" if fact.pinned else "Pin",
                on(memory.change, book.pin, fact.id, not fact.pinned),
            ),
            (ft.Icons.HISTORY, "No longer true", doing("Moved to Past", retire)),
            forget,
        ],
        "candidate": [change],
        "retired": [(ft.Icons.RESTORE, "True again", restore), forget],
        "forgotten": [(ft.Icons.RESTORE, "Restore", restore)],
    }[fact.status]
    if fact.source:
        choices.append((ft.Icons.FORUM_OUTLINED, "Show where I said it", on(chat.open_at, fact.source)))
    choices.append((ft.Icons.DELETE_FOREVER_OUTLINED, "Erase for good", on(_erase, memory, fact)))
    pinned, over = fact.pinned and fact.status == "active", fact.status in _HEADINGS
    about = [
        "Pinned" * pinned,
        f"{day(fact.since)} to {day(fact.until)}" if fact.until else f"Since {day(fact.since)}",
        f"{fact.confidence:.0%} sure",
        "from a chat" if fact.source else "added by you",
    ]
    answers: list[ft.Control] = [
        ft.TextButton("No", on_click=doing("She will not use it", retire), height=48),
        ft.FilledButton("Remember", on_click=restore, height=48),
    ]
    if later:
        answers = [
            ft.TextButton(
                "Still true", on_click=on(memory.change, book.settle, fact.id, later.id), height=48
            ),
            ft.FilledButton("No longer true", on_click=doing("Moved to Past", retire), height=48),
        ]
    return row_card(
        ft.Icon(ft.Icons.PUSH_PIN, size=20, color=ft.Colors.PRIMARY) if pinned else None,
        [
            ft.Text(fact.text, size=16, color=MUTED if over else None),
            muted(" · ".join(filter(None, about)), 12),
            *(
                [muted(f"This may have changed. Later you said “{shortened(later.text, 160)}”", 14)]
                if later
                else ()
            ),
        ],
        menu(f"Options for {fact.text}", choices),
        answers if fact.status == "candidate" or later else (),
    )


def edit(memory: Memory, old: Fact | None = None) -> None:
    session, book, save_edit = memory.session, memory.session.luna.facts, memory.session.editing()
    box = ft.TextField(
        old.text if old else "",
        label="Fact",
        helper="If it has changed, add a new fact instead."
        if old
        else "In your own words, such as “I'm vegetarian”.",
        helper_max_lines=2,
        multiline=True,
        shift_enter=True,
        autofocus=True,
        margin=ft.Margin.only(top=6),
    )

    async def save() -> None:
        if old:
            if box.value != old.text:
                await memory.change(save_edit, lambda: book.edit(old.id, box.value))
            return
        learned = await memory.change(book.learn, box.value)
        await memory.show("Facts")
        if learned.retired:
            session.toast(
                f"That replaces {quoted(learned.retired)}.",
                session.on(memory.change, book.undo, learned.undo),
            )
        elif learned.rivals:
            session.toast(f"She has also kept {quoted(learned.rivals[:2])}. Is that still true?")
        elif not learned.new:
            session.toast("She already knew that.")

    box.on_submit = session.dialog("Edit fact" if old else "New fact", [box], "Save", save)
    box.update()


async def _erase(memory: Memory, fact: Fact) -> None:
    book = memory.session.luna.facts
    held = len(await asyncio.to_thread(book.holding, fact.id))
    turns = ft.Checkbox(f"Also erase {counted(held, 'chat turn')} with it", value=True, visible=held > 0)
    about = ft.Text(
        f"“{fact.text}” will be removed from all your devices. This cannot be undone. "
        "A message that puts it in other words will stay."
    )
    memory.session.confirm_erasure(
        [about, turns],
        lambda: memory.change(lambda: book.erase(fact.id, turns=bool(turns.value))),
    )
