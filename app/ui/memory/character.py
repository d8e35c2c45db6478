"""Her traits as sliders, and the personas."""

import asyncio
from collections.abc import Awaitable, Iterator

import flet as ft

from app.ui.memory.herself import Page
from app.ui.memory.state import Memory
from app.ui.parts import (
    Handler,
    buttons,
    component,
    heading,
    icon_button,
    menu,
    muted,
    portrait,
    row_card,
    stack,
    tag,
)
from app.ui.paths import ask_for_path
from engine import InputError
from engine.persona.persona import MEMORIES, Example, Persona, name_for, shipped
from engine.persona.personality import Trait, manner_of

_RESTS = 0.4  # seconds
_EXAMPLE = {"user": "You say", "reply": "The reply", "cues": "More words that find it"}
_MEMORIES = dict(
    zip(
        MEMORIES,
        ("This conversation", "Facts and projects", "Notes", "Past chats", "Lessons and recipes"),
        strict=True,
    )
)


@component
def Slider(memory: Memory, name: str, trait: Trait) -> ft.Control:
    on, personality = memory.session.on, memory.session.luna.personality

    latest = ft.use_ref(trait.value)

    async def moved(event: ft.Event[ft.CupertinoSlider]) -> None:
        """A screen reader moves it with no end to the drag, so it is saved once it rests."""
        value = latest.current = round(event.control.value or 0, 2)
        await asyncio.sleep(_RESTS)
        if value == latest.current:
            await on(memory.change, personality.set, {name: value})()

    told = manner_of(name, trait.value)
    return row_card(
        None,
        [
            ft.Text(name.capitalize(), size=15),
            muted((f"She is told: {told}" if told else "As usual") + " · Locked" * trait.locked),
        ],
        icon_button(
            ft.Icons.LOCK if trait.locked else ft.Icons.LOCK_OPEN,
            f"{'Unlock' if trait.locked else 'Lock'} {name}",
            on(memory.change, personality.set, {}, {name: not trait.locked}),
        ),
        # With a screen reader in a browser, Material's slider covers the whole page.
        below=ft.CupertinoSlider(trait.value, min=0, max=1, active_color=ft.Colors.PRIMARY, on_change=moved),
    )


def personas(memory: Memory, page: Page) -> Iterator[ft.Control]:
    session, store = memory.session, memory.session.luna.personas

    async def use(name: str) -> None:
        await memory.change(store.use, name)
        session.luna.prepare()

    for persona, own in page.personas:
        choices: list[tuple[ft.IconData, str, Handler]] = [
            (ft.Icons.EDIT_OUTLINED, "Read and edit", session.on(_edit, memory, persona))
        ]
        if own:
            verb = "Put back the original" if persona.name in shipped() else "Erase for good"
            choices.append((ft.Icons.DELETE_FOREVER_OUTLINED, verb, session.on(_erase, memory, persona)))
        chosen = persona.name == page.in_use
        yield row_card(
            portrait(persona, 40)
            if persona.picture
            else ft.Icon(
                ft.Icons.TASK_ALT if persona.task else ft.Icons.FACE_OUTLINED, color=ft.Colors.PRIMARY
            ),
            [
                ft.Text(persona.title, size=16),
                muted(persona.about) if persona.about else None,
                ft.Row([tag("In use")]) if chosen else None,
            ],
            menu(f"Options for {persona.title}", choices),
            []
            if chosen
            else [ft.TextButton(f"Use {persona.title}", on_click=session.on(use, persona.name), height=48)],
        )
    about = "A character card as PNG or JSON, a TOML file, or a .md or .txt file that is all prompt."
    yield buttons(
        ft.FilledTonalButton("New persona", ft.Icons.ADD, on_click=session.on(_edit, memory, None)),
        ft.TextButton(
            "Add from a file",
            on_click=session.on(
                ask_for_path,
                session,
                "Add a persona",
                "File",
                about,
                "Add",
                lambda path: memory.change(store.add, path),
            ),
        ),
    )


def _box(label: str, value: str, helper: str | None = None, *, multiline: bool = True) -> ft.TextField:
    return ft.TextField(
        value,
        label=label,
        helper=helper,
        helper_max_lines=3,
        multiline=multiline,
        margin=ft.Margin.only(top=6),
    )


def _edit(memory: Memory, old: Persona | None) -> None:
    was = old or Persona("", "", "")
    boxes = {
        "title": _box("Name", was.title, multiline=False),
        "about": _box("In a line", was.about),
        "prompt": _box("Instructions", was.prompt, "Such as “You are Pip, a cheerful gardener.”"),
        "greeting": _box("Greeting", was.greeting, "Optional. It opens each new conversation."),
        "brief": _box("Shorter, for a tiny model", was.brief, "Optional. A tiny model uses this instead."),
    }
    task = ft.Checkbox("A plain task: no commands or tools", was.task)
    uses = {name: ft.Checkbox(label, name in was.memory) for name, label in _MEMORIES.items()}
    never = _box("Phrases never to say", "\n".join(was.never), "One on each line.")
    rubric = _box("A good reply is", was.rubric, "For the model's grading, if that is on.")
    examples: list[dict[str, ft.TextField]] = []
    shown = stack([], 14)

    def example(each: Example) -> None:
        own = {name: _box(label, getattr(each, name)) for name, label in _EXAMPLE.items()}
        examples.append(own)
        shown.controls += [heading(f"Example {len(examples)}"), *own.values()]

    def another() -> None:
        example(Example("", ""))
        shown.update()

    for each in was.examples:
        example(each)

    async def save() -> None:
        table = {
            **{name: box.value for name, box in boxes.items()},
            "task": bool(task.value),
            "picture": was.picture,
            "memory": [name for name, box in uses.items() if box.value],
            "grader": {
                "never": [line for line in never.value.splitlines() if line.strip()],
                "rubric": rubric.value,
            },
            "examples": [
                {name: box.value for name, box in each.items()}
                for each in examples
                if (each["user"].value + each["reply"].value).strip()
            ],
        }
        same = name_for(boxes["title"].value) == was.name
        personas = memory.session.luna.personas
        if old and same and await asyncio.to_thread(personas.get, old.name) != old:
            raise InputError("It has just been changed elsewhere. Give yours another name, to keep both.")
        await memory.change(lambda: personas.add(table, replace=same))

    memory.session.dialog(
        was.title or "New persona",
        [
            *boxes.values(),
            muted("Under another name, it is saved as a copy.") if old else None,
            task,
            heading("Memory that it may use"),
            stack(list(uses.values()), 0),
            heading("Grader"),
            never,
            rubric,
            shown,
            buttons(ft.TextButton("Add an example", ft.Icons.ADD, on_click=memory.session.on(another))),
        ],
        "Save",
        save,
        labels={name: str(box.label) for name, box in (boxes | {"never": never, "rubric": rubric}).items()}
        | _EXAMPLE,
    )


def _erase(memory: Memory, persona: Persona) -> None:
    def erase() -> Awaitable[object]:
        return memory.change(memory.session.luna.personas.erase, persona.name)

    if persona.name in shipped():
        about = ft.Text("Your changes to it will be lost. Your chats stay.")
        memory.session.confirm_erasure([about], erase, f"Put back the original {persona.title}?", "Put back")
    else:
        about = ft.Text("This cannot be undone. Your chats stay.")
        memory.session.confirm_erasure([about], erase, f"Erase {persona.title}?")
