"""What a phone's app does that a page in a browser does not: the back button, links and sharing."""

import asyncio
from urllib.parse import parse_qs, urlsplit

from app.ui.chat.state import Chat
from app.ui.devices.pairing import pair
from app.ui.devices.state import Devices
from app.ui.paths import discard_copies
from engine import InputError

UNDER = {"reminders": "projects", "models": "settings", "devices": "settings", "lab": "insights"}


def go_back(chat: Chat) -> None:
    """One step towards the chat, and from there out of the app. Flutter closes dialogs and sheets itself."""
    session = chat.session
    if (screen := session.layout.screen) not in ("chat", "welcome"):
        session.go(UNDER.get(screen, "chat"))
    elif chat.listing.covering:
        chat.listing.covering = False
    elif chat.draft.editing:
        chat.edit(None)
    else:
        session.system.leave()


def follow_link(devices: Devices, route: str) -> None:
    """Flet hands on only the query of luna://pair?….

    Any web page can open one, so nothing is dialled unasked.
    """
    query = urlsplit(route).query
    if "secret" not in parse_qs(query):
        return
    devices.session.page.navigate("/")
    if devices.session.luna.is_guest:
        devices.session.toast("Leave guest mode to pair.")
    else:
        pair(devices, f"luna://pair?{query}")


async def open_shared(chat: Chat) -> None:
    """It goes into the box of a new chat. Any app can share, so nothing is sent unasked."""
    session, refusals = chat.session, []
    for shared in await asyncio.to_thread(session.system.shared):
        await chat.open(None)
        session.go("chat")
        chat.typed("\n\n".join(filter(None, (chat.draft.text(None).rstrip(), shared.text.strip()))))
        chat.draft.shown += 1
        refusals += [f"The other app did not let Luna read {name}." for name in shared.unread]
        for path in shared.files:
            try:
                await chat.attach(path)
            except InputError as error:
                refusals.append(str(error))
        discard_copies(shared.files)
    if refusals:
        session.toast(" ".join(dict.fromkeys(refusals)))
