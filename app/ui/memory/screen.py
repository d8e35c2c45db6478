"""The screen, and its tabs."""

import flet as ft

from app.ui.chat.state import Chat
from app.ui.devices.apart import Conflicts
from app.ui.devices.state import Devices
from app.ui.memory import facts, learned, notes
from app.ui.memory.state import TABS, Indexing, Known, Memory
from app.ui.parts import component, empty_page, muted, page_of, stack, tabs
from app.ui.search_box import SearchBox
from app.ui.session import Layout

_EMPTY = {
    "Facts": (
        ft.Icons.BOOKMARK_BORDER,
        "Nothing remembered yet",
        "Say “remember my choir is on Tuesdays”, or just tell her about yourself in a chat.",
    ),
    "Suggested": (
        ft.Icons.LIGHTBULB_OUTLINE,
        "No suggestions",
        "What she is unsure about keeping waits here. She does not use it until you agree, or say it again.",
    ),
    "Past": (
        ft.Icons.HISTORY,
        "Nothing in the past",
        "Facts that are no longer true, and those that she has forgotten, are kept here.",
    ),
    "Notes": (
        ft.Icons.FOLDER_OPEN_OUTLINED,
        "No notes yet",
        "Add Markdown, text, PDF, Word or HTML files, such as an Obsidian vault. She never changes them.",
    ),
}


@component
def MemoryScreen(memory: Memory, known: Known, chat: Chat, devices: Devices, layout: Layout) -> ft.Control:
    on, tab = memory.session.on, known.tab
    adding = notes.add if tab == "Notes" else facts.edit
    add = ft.FilledTonalButton(
        "Add notes" if tab == "Notes" else "Add a fact",
        ft.Icons.ADD,
        on_click=on(adding, memory),
        height=48,
    )
    if tab == "Luna":
        rows = learned.rows(memory, known.page, chat)
    else:
        rows = notes.rows(memory, known) if tab == "Notes" else facts.rows(memory, known, chat)
    searchable = tab in ("Facts", "Notes") and (rows or known.query)
    if known.has_more:
        rows.append(ft.TextButton("Show more", on_click=on(memory.more), height=48))
    if rows and tab == "Facts":
        rows.insert(0, Conflicts(devices, devices.apart, "fact"))
    if not rows:
        rows = [
            muted("Nothing matches that.", 15, centred=True)
            if known.query
            else empty_page(*_EMPTY[tab], layout.height)
        ]
    above = [
        tabs({name: on(memory.show, name) for name in TABS}, tab, {"Suggested": known.suggested}),
        SearchBox(memory.session, f"Search {tab.lower()}", known.query, memory.search, key=tab)
        if searchable
        else None,
        Working(memory.indexing),
    ]
    return page_of(
        "Memory",
        layout.body_width,
        rows,
        learned.reflect_button(memory) if tab == "Luna" else add,
        above=above,
    )


@component
def Working(indexing: Indexing) -> ft.Control:
    now = indexing.progress
    if now is None or now.total < 3:
        return ft.Container(height=0)
    return stack(
        [
            ft.ProgressBar(now.done / now.total, border_radius=2),
            muted(f"{now.doing}: {now.done:,} of {now.total:,}"),
        ],
        6,
    )
