"""`luna recover`."""

from typing import Annotated

import typer

import engine
from app.cli.terminal import AsJson, Yes, confirm, has_terminal, progress, report, warn


def recover(
    restore: Annotated[
        bool, typer.Option("--restore", help="Bring back all that can be, even after --afresh.")
    ] = False,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Bring nothing back. The files stay set aside.")
    ] = False,
    erase: Annotated[bool, typer.Option("--erase", help="Delete the files that were set aside.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Check thoughts.db. If it is damaged, set it aside and offer the daily backup."""
    from app.recovering import what_came_back, what_happened, what_is_offered
    from engine.clock import default_clock
    from engine.paths import Paths
    from engine.store.recovery import set_aside_if_damaged

    if restore + afresh + erase > 1:
        raise typer.BadParameter("Choose one of --restore, --afresh and --erase.")
    if erase:
        confirm(yes, "every damaged file and old backup that is set aside")
    else:
        set_aside_if_damaged(Paths.find(), default_clock(), thorough=True)
    with engine.Companion() as luna:
        recovery, restored, show = luna.links.recovery, None, progress()
        offer, words = recovery.offer(), f"{luna.paths.database} is sound."
        if offer and not erase:
            warn(f"{what_happened(offer)} {what_is_offered(offer, luna)}")
            restore = restore or (
                not afresh and has_terminal() and typer.confirm("Restore now?", True, err=True)
            )
        if erase:
            recovery.erase()
            words = "Erased."
        elif restore:
            restored = recovery.restore(lambda done: show(engine.Progress("Restoring", done, done)))
            words = what_came_back(restored)
        elif offer and afresh:
            recovery.decline()
            words = "She starts afresh."
        elif offer:
            words = "Answer with `luna recover --restore` or `luna recover --afresh`."
        else:
            try:
                luna.backup.verify()
            except engine.StoreError as error:
                warn(str(error))
        time = offer.time if offer else luna.backup.time
        kept = [str(each) for each in recovery.kept()]
        report(
            as_json,
            "\n".join([words, *(f"Set aside: {each}" for each in kept)]),
            waiting=bool(recovery.offer()),
            backup=time.isoformat() if time else None,
            restored=restored.changes if restored else None,
            whole=restored.whole if restored else None,
            set_aside=kept,
        )
