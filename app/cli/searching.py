"""What `luna facts search`, `history search` and `notes search` share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

import engine
from app.cli.lines import each_item
from app.cli.terminal import emit, progress, say, warn

if TYPE_CHECKING:
    from engine import Companion
    from engine.search.database import Shelf

Query = Annotated[str, typer.Argument(metavar="QUERY|-", help="What to look for; - reads one a line.")]
Limit = Annotated[int, typer.Option(min=1, max=200, help="The most hits for each query.")]
Hit = dict[str, Any]


def search_each(
    shelf: "Shelf",
    query: str,
    find: "Callable[[Companion, str], list[Hit]]",
    worded: Callable[[Hit], str],
    as_json: bool,
) -> None:
    if not query.strip():
        raise typer.BadParameter("Give some words to search for, or - to read standard input.")
    from engine.search.models import is_foreign

    with engine.Companion() as luna:
        luna.index.wait([shelf], progress())

        def show(text: str) -> None:
            try:
                hits = find(luna, text)
            except engine.StoreError:  # damage can lie where only a search looks
                luna.index.wait([shelf], progress())
                hits = find(luna, text)
            if is_foreign(text) and not (needed := luna.models.helper("multilingual")).installed:
                warn(f"To search across languages: luna models get {needed.name}")
            elif is_foreign(text):  # the first such search leaves texts for the multilingual embedder
                luna.index.wait([shelf], progress())
                hits = find(luna, text)
            if as_json:
                emit({"query": text, "hits": hits})
                return
            for line in [f"== {text}"] * (query == "-") + list(map(worded, hits)):
                say(line)
            if not hits:
                warn("Nothing matches that.")

        each_item(query, show, as_json)
