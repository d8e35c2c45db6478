"""`luna facts`."""

import re
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

import engine
from app.cli.lines import each_item
from app.cli.searching import Limit, Query, search_each
from app.cli.terminal import AsJson, Yes, command_group, confirm_erasure, emit, progress, say, table, warn
from engine.language.numbers import counted

if TYPE_CHECKING:
    from engine import Fact

commands = command_group("What she knows about you.")
Id = Annotated[str, typer.Argument(metavar="ID", help="Its id, or the start of it.")]


def _show(fact: "Fact", as_json: bool, word: str = "") -> None:
    if as_json:
        emit(asdict(fact))
    else:
        say(f"{fact.id[:8]}  {word or fact.status.capitalize()}: {fact.text}")


def _unmarked(line: str) -> str:
    """A line of a Markdown list, without its mark. A heading or a rule is no fact."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().parse(line)
    if tokens and tokens[0].type in ("heading_open", "hr"):
        return ""
    found = next((each.content for each in tokens if each.type == "inline"), line)
    return re.sub(r"^(?:\[[ xX]\]|•) +", "", found)


@commands.command()
def add(
    text: Annotated[str, typer.Argument(metavar="TEXT|-", help="The fact; - reads one a line.")],
    as_json: AsJson = False,
) -> None:
    """Remember something. A repeat adds nothing, and a fact that it outdates is retired."""
    if not text.strip():
        raise typer.BadParameter("The fact is empty. Give one in quotes, or - to read standard input.")
    with engine.Companion() as luna:

        def learn(item: str) -> None:
            learned = luna.facts.learn(_unmarked(item) if text == "-" else item)
            _show(learned.fact, as_json, "Remembered" if learned.new else "Already known")
            for old in learned.retired:
                warn(f"That retires {old.id[:8]}: {old.text}")
            for old in learned.rivals:
                warn(f"If “{old.text}” is no longer true: luna facts retire {old.id[:8]}")

        try:
            each_item(text, learn, as_json, wanted=lambda line: text != "-" or bool(_unmarked(line)))
        finally:
            luna.index.wait(["fact"], progress())


@commands.command("list")
def list_(
    everything: Annotated[
        bool, typer.Option("--all", help="Add suggestions, and past and forgotten facts.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print what is true now, oldest first."""
    with engine.Companion() as luna:
        facts = luna.facts.all(None if everything else "active")[::-1]
    if as_json:
        for fact in facts:
            emit(asdict(fact))
    elif facts:
        rows = [
            (
                each.id[:8],
                each.text,
                each.status + ", pinned" * each.pinned,
                f"{each.confidence:.0%}",
                each.since[:10],
                (each.until or "")[:10],
            )
            for each in facts
        ]
        table(("Id", "Fact", "Status", "Sure", "Since", "Until"), rows)
    else:
        warn('There are none. Try: luna facts add "My choir is on Tuesdays"')


@commands.command()
def search(query: Query, limit: Limit = 10, as_json: AsJson = False) -> None:
    """Find facts that are true now."""
    search_each(
        "fact",
        query,
        lambda luna, text: list(map(asdict, luna.facts.search(text, limit))),
        lambda hit: f"{hit['id'][:8]}  {hit['text']}",
        as_json,
    )


@commands.command()
def edit(fact: Id, text: str, as_json: AsJson = False) -> None:
    """Edit its text."""
    with engine.Companion() as luna:
        _show(luna.facts.edit(fact, text), as_json, "Edited")
        luna.index.wait(["fact"], progress())


@commands.command()
def pin(
    fact: Id, off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False, as_json: AsJson = False
) -> None:
    """Keep it in every prompt."""
    with engine.Companion() as luna:
        _show(luna.facts.pin(fact, not off), as_json, "Unpinned" if off else "Pinned")


@commands.command()
def retire(fact: Id, as_json: AsJson = False) -> None:
    """Mark it no longer true, or turn down a suggestion."""
    with engine.Companion() as luna:
        _show(luna.facts.retire(fact), as_json)


@commands.command()
def forget(fact: Id, as_json: AsJson = False) -> None:
    """Hide it from her, with the turns that hold it. It can be restored."""
    with engine.Companion() as luna:
        _show(luna.facts.forget(fact), as_json)


@commands.command()
def restore(fact: Id, as_json: AsJson = False) -> None:
    """Bring back a forgotten or past fact, or confirm a suggestion."""
    with engine.Companion() as luna:
        _show(luna.facts.restore(fact), as_json)


@commands.command()
def erase(
    fact: Id,
    keep_turns: Annotated[bool, typer.Option("--keep-turns", help="Leave the turns that hold it.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Remove it from the disk for good, with the turns that hold it."""
    with engine.Companion() as luna:
        found = luna.facts.get(fact)
        turns = 0 if keep_turns else len(luna.facts.holding(found.id))
        what = f" and {counted(turns, 'turn')} holding it" * bool(turns)
        confirm_erasure(luna, yes, f"“{found.text}”{what}")
        luna.facts.erase(found.id, turns=not keep_turns)
    if as_json:
        emit({"id": found.id, "erased": True, "turns": turns})
    else:
        say(
            f"Erased the fact{what}. A message that puts it in other words stays: look with `luna history "
            "search`."
        )
