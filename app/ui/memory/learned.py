"""The tab on Luna herself: what she has learned, and the switches for each part."""

import asyncio
from typing import Any

import flet as ft

from app.ui.chat.state import Chat
from app.ui.chat.steps import title
from app.ui.memory import character
from app.ui.memory.facts import day
from app.ui.memory.herself import PAGES, Page, kept
from app.ui.memory.state import Memory
from app.ui.parts import Handler, buttons, card, chip, heading, menu, muted, present, row_card, selectable
from app.ui.settings.behaviour import SwitchCard
from app.ui.theme import MUTED
from engine import InputError
from engine.language.numbers import counted
from engine.memory.lessons import causes
from engine.switches import SWITCHES

_NONE_YET = {
    "Lessons": (
        "No lessons yet. She learns from replies that were flagged, unsure, marked wrong or corrected."
    ),
    "Episodes": "No episodes yet. She notes a chat half an hour after it ends.",
    "Recipes": "No recipes yet. She offers one after several steps with tools have worked.",
    "Thoughts": "She has not yet considered writing to you first.",
}
_TURNS_SHOWN = 5


def rows(memory: Memory, page: Page, chat: Chat) -> list[ft.Control]:
    session = memory.session
    pages = ft.Row(
        [chip(name, name == page.name, session.on(memory.turn_to, name)) for name in PAGES],
        wrap=True,
        spacing=5,
        run_spacing=4,
    )
    body: list[ft.Control | None]
    if page.name == "Personality":
        body = [character.Slider(memory, name, trait, key=name) for name, trait in page.traits.items()]
    elif page.name == "Personas":
        body = [*character.personas(memory, page)]
    elif page.name == "Situation":
        body = [heading("What she can be told now"), card(*map(selectable, page.lines))] if page.lines else []
    else:
        body = [_passing(memory, page) if page.lines else None]
        body += [_card(memory, page, each, chat) for each in page.items] or [
            ft.Container(muted(_NONE_YET[page.name], 15, centred=True), padding=24)
        ]
    switches = [
        SwitchCard(session, name, session.on(memory.refresh), key=name)
        for name, switch in SWITCHES.items()
        if switch.part == page.name
    ]
    # A list can be long, so its one switch goes above it.
    return present([pages, *switches, *body] if len(switches) == 1 else [pages, *body, *switches])


def reflect_button(memory: Memory) -> ft.Control:
    async def reflect() -> None:
        memory.session.toast("Going over your chats…")
        made = await memory.change(memory.session.luna.reflection.run)
        counts = {"new lesson": made.lessons, "new episode": made.episodes, "retired fact": made.retired}
        said = ", ".join(counted(len(found), name) for name, found in counts.items() if found)
        memory.session.toast(said or "She found nothing new")

    return ft.FilledTonalButton(
        "Reflect now", ft.Icons.AUTO_AWESOME, on_click=memory.session.on(reflect), height=48
    )


def _passing(memory: Memory, page: Page) -> ft.Control:
    clear = ft.TextButton(
        "Drop them", on_click=memory.session.on(memory.change, memory.session.luna.ambient.clear)
    )
    return card(muted("Passing thoughts, which are not facts"), *map(selectable, page.lines), buttons(clear))


def _about(page: Page, item: Any) -> list[str]:
    if page.name == "Lessons":
        called = causes().get(item.cause, {}).get("called", item.cause)
        return [
            f"{called} · {counted(len(item.turns), 'turn')} · {item.persona.title()}",
            page.trends[item.id],
        ]
    if page.name == "Recipes":
        return [", then ".join(title(step["name"]) for step in item.steps)]
    return [
        f"{day(item.time)} · {f'Held. {item.held}' if item.held else 'Sent'}"
        if page.name == "Thoughts"
        else day(item.time)
    ]


def _card(memory: Memory, page: Page, item: Any, chat: Chat) -> ft.Control:
    on, store = memory.session.on, kept(memory.session.luna, page.name)
    choices: list[tuple[ft.IconData, str, Handler]] = []
    if page.name != "Thoughts":
        choices += [
            (ft.Icons.EDIT_OUTLINED, "Edit", on(_edit, memory, page, item)),
            (
                ft.Icons.TOGGLE_OFF_OUTLINED if item.on else ft.Icons.TOGGLE_ON,
                "Switch off" if item.on else "Switch on",
                on(memory.change, store.switch, item.id, not item.on),
            ),
        ]
    if page.name == "Lessons":
        choices.append((ft.Icons.FORUM_OUTLINED, "Show what taught it", on(_turns, memory, item.turns)))
    elif item.messages:
        choices.append((ft.Icons.FORUM_OUTLINED, "Show the chat", on(chat.open_at, item.messages[-1])))
    choices.append((ft.Icons.DELETE_FOREVER_OUTLINED, "Erase for good", on(_erase, memory, page, item)))
    return row_card(
        None,
        [
            ft.Text(item.text, size=15, color=None if item.on else MUTED),
            *(muted(line, 12) for line in [*["Off"] * (not item.on), *_about(page, item)]),
        ],
        menu(f"Options for {item.text[:60]}", choices),
        top=True,
    )


async def _turns(memory: Memory, turns: tuple[str, ...]) -> None:
    found = await asyncio.to_thread(memory.session.luna.lessons.behind, turns[-_TURNS_SHOWN:])
    shown = [card(ft.Text(each.question.text[:300]), muted(each.reply.text[:400], 14)) for each in found]
    memory.session.notice("What taught it", shown or [muted("Those turns are gone.", 14)])


def _edit(memory: Memory, page: Page, item: Any) -> None:
    store = kept(memory.session.luna, page.name)
    label = "The request that it suits" if page.name == "Recipes" else store.kind.capitalize()
    box = ft.TextField(item.text, label=label, multiline=True, autofocus=True, margin=ft.Margin.only(top=6))
    steps, seen = muted(item.words()) if page.name == "Recipes" else None, [item.text]

    def save() -> None:
        if box.value != item.text:
            if (now := store.get(item.id).text) not in seen:
                seen.append(now)
                raise InputError(
                    f"It has just been changed elsewhere, to “{now}”. Save again to replace that."
                )
            store.edit(item.id, box.value)

    memory.session.dialog(f"Edit the {store.kind}", [box, steps], "Save", lambda: memory.change(save))


def _erase(memory: Memory, page: Page, item: Any) -> None:
    store = kept(memory.session.luna, page.name)
    memory.session.confirm_erasure(
        [ft.Text(item.text), muted("This cannot be undone. The chats behind it stay.", 14)],
        lambda: memory.change(store.erase, item.id),
        f"Erase this {store.kind}?",
    )
