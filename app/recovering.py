"""How the app and the command line put a recovery to the user."""

from engine import Companion
from engine.language.calendar import moment_words
from engine.store.recovery import Offer


def what_happened(offer: Offer) -> str:
    if offer.damaged:
        return "Her memory’s file was damaged, so it has been set aside and she has started empty."
    return "Her memory’s file was missing or had been replaced."


def what_is_offered(offer: Offer, luna: Companion) -> str:
    now, links = luna.clock(), luna.links
    readable = "whatever can still be read" * bool(offer.damaged)
    backup = f"the backup from {moment_words(offer.time.astimezone(now.tzinfo), now)}" if offer.time else ""
    local = " and ".join(filter(None, (backup, readable)))
    others = [
        *([links.desktop.paired.name] if links.desktop.paired else []),
        *(each.name for each in links.devices.all()),
    ]
    parts = [
        "" if backup else "There is no backup that can be read.",
        f"Restoring brings back {local}." * bool(local),
        f"A sync with {others[0]} brings back what it holds too." if others else "",
    ]
    return " ".join(filter(None, parts))
