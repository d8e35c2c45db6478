"""One open window or browser tab: its size, its screen, and the ways that it talks back to the user."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import flet as ft

from app.device.current import this_system
from app.logs import explained
from app.recovering import can_delete_set_aside, out_of_reach
from app.ui.parts import Handler, muted, problem, stack
from engine import Companion

RAIL_WIDTH = 84
_PHONE_BELOW = 700
_SHORT_DIALOG = 6
_BUSY_TICK, _IDLE_TICK = 0.08, 1.5


@dataclass(eq=False)
class Layout(ft.Observable):
    width: float
    height: float
    screen: str
    cramped: bool = False
    """A keyboard has taken so much of the screen that the bottom bar makes way."""

    @property
    def phone(self) -> bool:
        return self.width < _PHONE_BELOW

    @property
    def body_width(self) -> float:
        return self.width if self.phone else self.width - RAIL_WIDTH


def _has_a_box(control: object) -> bool:
    return isinstance(control, ft.TextField) or any(map(_has_a_box, getattr(control, "controls", ())))


class Session:
    def __init__(self, page: ft.Page, luna: Companion, screen: str) -> None:
        self.page = page
        self.luna = luna
        self.system = this_system()
        self.layout = Layout(page.width or 0, page.height or 0, screen)
        self._frame_height = self.layout.height
        self._clipboard = ft.Clipboard()
        self._launcher = ft.UrlLauncher()
        self._woken = asyncio.Event()
        self._toast: ft.SnackBar | None = None

    def on(self, action: Callable[..., Any], *arguments: Any) -> Callable[[], Awaitable[None]]:
        """A handler that shows a failure to the user. One that reached Flet would end the session."""

        async def handler() -> None:
            try:
                if inspect.isawaitable(result := action(*arguments)):
                    await result
            except Exception as error:
                self.toast(explained(error))
            self._woken.set()

        return handler

    async def watch(self, polls: Sequence[Callable[[], Awaitable[bool]]]) -> None:
        """Keep the screens in step with the engine's threads, and with other processes, for ever.

        A poll returns True while it expects more soon. Replies are read this way, instead of token by
        token, because each update sends the whole text again.
        """
        complaint = None
        while True:
            self._woken.clear()
            busy = False
            for poll in polls:
                try:
                    busy |= await poll()
                except Exception as error:
                    if repr(error) != complaint:
                        complaint = repr(error)
                        self.toast(explained(error))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), _BUSY_TICK if busy else _IDLE_TICK)

    def resized(self, frame_height: float | None = None) -> None:
        """Android shrinks the frame for its keyboard, and leaves the page's height as it was."""
        layout, page = self.layout, self.page
        self._frame_height = frame_height or self._frame_height
        layout.width, layout.height = page.width or 0, page.height or 0
        has_keyboard = bool(page.platform and page.platform.is_mobile())
        layout.cramped = has_keyboard and self._frame_height < 0.75 * layout.height

    def go(self, screen: str) -> None:
        self.layout.screen = screen
        self._woken.set()

    def toast(self, text: str, undo: Handler | None = None) -> None:
        if self._toast and self._toast.open:
            self._toast.open = False
            self._toast.update()
        side = max((self.layout.width - 520) / 2, 16)
        self._toast = ft.SnackBar(
            ft.Text(text),
            action="Undo" if undo else None,
            on_action=undo,
            persist=False,
            duration=max(6000 if undo else 2000, 70 * len(text)),
            behavior=ft.SnackBarBehavior.FLOATING,
            margin=ft.Margin(side, 0, side, 156 if self.layout.phone else 96),  # clear of the message box
        )
        self.page.show_dialog(self._toast)

    def editing(self) -> Callable[[Callable[[], Any]], Any]:
        """Call it as a form opens, and save through its result. An edit made meanwhile becomes a conflict."""
        opened = self.luna.place

        def save(write: Callable[[], Any]) -> Any:
            with self.luna.as_of(opened):
                return write()

        return save

    def confirm_erasure(
        self,
        controls: Sequence[ft.Control],
        erase: Callable[[], Awaitable[object]],
        title: str = "Erase for good?",
        verb: str = "Erase",
    ) -> None:
        set_aside = ft.Checkbox("Delete what is set aside", visible=can_delete_set_aside(self.luna))

        async def confirmed() -> None:
            if set_aside.value:
                await asyncio.to_thread(self.luna.links.recovery.erase)
                set_aside.value = False
            await erase()

        caveat = out_of_reach(self.luna)
        self.dialog(title, [*controls, muted(caveat, 14) if caveat else None, set_aside], verb, confirmed)

    def dialog(
        self,
        title: str,
        controls: Sequence[ft.Control | None],
        verb: str,
        action: Callable[[], Awaitable[object]],
        *,
        extra: ft.Control | None = None,
        on_cancel: Callable[[], None] | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> Handler:
        """Ask before `action`. If that fails, the dialog stays and says why. Returns `verb`'s handler.

        `labels` has the screen's word for each field that the engine's errors name in quotes.
        """
        complaint, working = ft.Container(visible=False), ft.ProgressBar(visible=False)

        def close() -> None:
            dialog.open = False
            dialog.update()

        def cancel() -> None:
            close()
            if on_cancel:
                on_cancel()

        async def confirm() -> None:
            if button.disabled:
                return
            button.disabled = working.visible = True
            dialog.update()
            try:
                await action()
            except Exception as error:
                why = explained(error)
                for name, label in (labels or {}).items():
                    why = why.replace(f"“{name}”", f"“{label}”")
                complaint.content, complaint.visible = problem(why), True
                button.disabled = working.visible = False
                dialog.update()
            else:
                close()

        handler = self.on(confirm)
        button = ft.FilledButton(verb, on_click=handler)
        body = stack(controls, 14)
        if long := len(body.controls) > _SHORT_DIALOG:  # it fills the screen, and a complaint stays in view
            body.scroll, body.expand = ft.ScrollMode.AUTO, True
        dialog = ft.AlertDialog(
            title=ft.Text(title),
            content=ft.Container(stack([complaint, body, working], 12), width=420),
            scrollable=not long,
            actions=[*([extra] if extra else []), ft.TextButton("Cancel", on_click=cancel), button],
            modal=on_cancel is not None or _has_a_box(body),  # a stray tap must not lose what is typed
            inset_padding=16,
        )
        self.page.show_dialog(dialog)
        return handler

    def notice(self, title: str, controls: Sequence[ft.Control]) -> None:
        def close() -> None:  # not `pop_dialog`, which would take a toast instead
            dialog.open = False
            dialog.update()

        dialog = ft.AlertDialog(
            title=ft.Text(title, size=18),
            content=ft.Container(stack(controls, 10), width=520),
            scrollable=True,
            actions=[ft.TextButton("Close", on_click=close)],
            inset_padding=16,
        )
        self.page.show_dialog(dialog)

    async def copy(self, text: str) -> None:
        await self._clipboard.set(text)
        self.toast("Copied")

    async def copied_files(self) -> list[str]:
        """Only a desktop's own window is told of them."""
        return await self._clipboard.get_files()

    async def open_url(self, url: str) -> None:
        await self._launcher.launch_url(url)
