"""How the app and the command line put a recovery to the user."""

from engine import Companion
from engine.language.calendar import moment_words
from engine.language.numbers import counted
from engine.store.recovery import Offer, Restored

EXPORTS_STAY = "A backup or export that you saved yourself keeps its copy."


def what_happened(offer: Offer) -> str:
    if offer.damaged:
        return "Her memory’s file was damaged, so it has been set aside and she has started empty."
    return "Her memory’s file was missing or had been replaced."


def what_is_offered(offer: Offer, luna: Companion) -> str:
    now, links = luna.clock(), luna.links
    readable = "whatever can still be read" * bool(offer.damaged)
    backup = f"the backup made {moment_words(offer.time.astimezone(now.tzinfo), now)}" if offer.time else ""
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


def what_came_back(restored: Restored) -> str:
    count = f"Restored {counted(restored.changes, 'change')}." if restored.changes else "Nothing came back."
    return count + " Some of the old files could not be read, and stay set aside." * (not restored.whole)


def out_of_reach(luna: Companion) -> str:
    """What an erasure has to own up to."""
    if luna.is_guest:
        return ""
    recovery = luna.links.recovery
    set_aside = " A copy may also remain in the files of her earlier memory that are set aside."
    return EXPORTS_STAY + set_aside * bool(recovery.kept() or recovery.offer())


def can_delete_set_aside(luna: Companion) -> bool:
    return not luna.is_guest and bool(luna.links.recovery.kept()) and not luna.links.recovery.offer()
