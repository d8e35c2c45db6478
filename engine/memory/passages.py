"""The passages that a reply drew on. Each has a row of its own, so that it can go when its note does."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from engine.store.change import fold, id_of, new_id
from engine.store.store import Store
from engine.types import ATTACHED, FROM_DESKTOP, Turn

_PLACE = "\ufdd0{}\ufdd0"
"""Stands in a tool's result for the passage of that number."""


def note_id(store: Store, path: str, part: str = "passages") -> str:
    """What its `passages`, or the `quotations` of it, are erased with. Every device works out the same."""
    if path.startswith(ATTACHED):
        return path.removeprefix(ATTACHED).partition("/")[0]
    row = id_of("note", part, path.removeprefix(FROM_DESKTOP).replace("\\", "/"))
    while store.is_erased(row):  # it has been removed before, and is back
        row = id_of(row)
    return row


def without_passages(turn: Turn) -> Turn:
    """As it is stored. Each source names the row that `keep_passages` fills."""
    tools = turn.tools
    for number, source in sorted(enumerate(turn.sources), key=lambda each: -len(each[1]["text"])):
        place, text = _PLACE.format(number), source["text"]
        tools = tuple(replace(use, result=use.result.replace(text, place)) if text else use for use in tools)
    sources = tuple(source | {"text": "", "passage": new_id()} for source in turn.sources)
    return replace(turn, tools=tools, sources=sources)


def keep_passages(store: Store, turn: Turn, stored: Turn) -> None:
    for source, named in zip(turn.sources, stored.sources, strict=True):
        sources = [turn.id, note_id(store, source["path"])]
        store.write("passage", named["passage"], {"text": source["text"]}, derived_from=sources)


def with_passages(store: Store, row: Any) -> Any:
    """A message's row, with its passages put back. One whose note has gone is empty."""
    if not any("passage" in source for source in row.sources or ()):
        return row
    for source in row.sources:
        source["text"] = fold(store.changes(str(source.pop("passage", "")))).get("text", "")
    texts = {_PLACE.format(number): source["text"] for number, source in enumerate(row.sources)}
    for use in row.tools or ():
        use["result"] = re.sub(_PLACE.format(r"\d+"), lambda place: texts.get(place[0], ""), use["result"])
    return row


def erase_notes(store: Store, paths: Iterable[str], *, shared: bool, quotations: bool) -> bool:
    """Returns whether anything was erased. Another device may have drawn on a note that is `shared`."""
    before = store.erasures
    with store.transaction():
        for path in paths:
            row = note_id(store, path)
            if shared or store.sql("SELECT 1 FROM derivation WHERE source = ? LIMIT 1", row):
                for each in [row, *[note_id(store, path, "quotations")] * quotations]:
                    store.erase("note", each)
    return store.erasures != before


def holding_passages(store: Store, paths: Iterable[str]) -> list[str]:
    """The replies of format 6 that drew on those notes. Their passages cannot be parted from them."""
    query = (
        "SELECT DISTINCT message.id FROM message, json_each(sources) AS source WHERE sources IS NOT NULL "
        "AND source.value ->> 'text' > '' AND replace(source.value ->> 'path', ?, '') IN "
        "(SELECT value FROM json_each(?))"
    )
    return [id_ for (id_,) in store.sql(query, FROM_DESKTOP, json.dumps(list(paths)))]
