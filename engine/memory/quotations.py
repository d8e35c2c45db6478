"""Finding the messages, reminders, projects and notes whose words a reply repeats."""

from collections.abc import Iterator, Sequence

from engine.language.words import stems, words
from engine.memory.fact_records import Fact
from engine.memory.passages import note_id
from engine.review.claims import claims
from engine.store.store import Store
from engine.types import Message, Turn

_ENOUGH = 60  # characters of a text, since a long one is shown shortened
_RUN = 6  # words
_READ = 4000  # characters of an earlier message
_NAMED = (
    "SELECT id, text FROM (SELECT id, text, max(created) FROM reminder GROUP BY text)",
    *(f"SELECT id, {field} FROM project" for field in ("name", "goal", "next_step")),
    *(f"SELECT project, {field} FROM entry" for field in ("tried", "found")),
)


def her_words(turn: Turn) -> str:
    """All that is kept of what she wrote: the reply, and what its sheet shows."""
    rounds = (text for each in turn.rounds for text in (each.thinking, each.said))
    attempts = (text for each in turn.attempts for text in (each.text, each.thinking))
    given = (str(value) for use in turn.tools for value in use.arguments.values())
    return "\n".join([turn.reply, *rounds, *attempts, *(each.text for each in turn.drafts), *given])


def quoted_by(
    store: Store, turn: Turn, stored: Turn, earlier: Sequence[Message], background: str
) -> set[str]:
    """`stored` is `turn` without its passages. Her prompt held the `earlier` messages, and `background`."""
    hers = her_words(turn)
    details = (
        [stems(claim.text) - stems(turn.user) for claim in claims(hers, turn.user)] if turn.model else []
    )
    results = "\n".join(use.result for use in stored.tools)
    return {
        *_named(store, turn, hers, results, background),
        *_recalled(store, turn),
        *(first for detail in details if (first := _first_to_say(detail, earlier))),
        *(
            note_id(store, source["path"], "quotations")
            for source in turn.sources
            if turn.model is None or _runs(source["text"]) & _runs(f"{hers}\n{results}") - _runs(turn.user)
        ),
    }


def _named(store: Store, turn: Turn, hers: str, results: str, background: str) -> Iterator[str]:
    """Code names a thing exactly. One word of the model's may be chance."""
    about = f"{turn.kind} {' '.join(use.name for use in turn.tools)}"
    on_topic = any(word in about for word in ("reminder", "project", "undo"))
    exact = stems(f"{results}\n{turn.reply * (turn.model is None)}") if on_topic else frozenset()
    asked, hers = stems(turn.user), hers.casefold()
    for id_, whole in store.sql(" UNION ALL ".join(_NAMED)) if exact or background else ():
        text = (whole or "")[:_ENOUGH].rstrip(".")
        repeated = " " in text and text in background and text.casefold() in hers
        if repeated or exact:
            own = stems(text.rpartition(" ")[0] if len(text) == _ENOUGH else text)
            yield from [id_] * bool(own - asked and (repeated or own <= exact))


def _first_to_say(detail: frozenset[str], earlier: Sequence[Message]) -> str | None:
    return next((each.id for each in earlier if detail and detail <= stems(each.text[:_READ])), None)


def draws_on(turn: Turn, text: str) -> bool:
    """Whether she took a name, a number or two other words from something that she was told."""
    hers = her_words(turn)
    taken = stems(text) & stems(hers) - stems(turn.user)
    return len(taken) > 1 or any(stems(claim.text) & taken for claim in claims(hers, turn.user))


def repeats(turn: Turn, fact: Fact) -> bool:
    value = stems(fact.said().value) or stems(fact.text)
    return 2 * len(value & stems(her_words(turn))) > len(value)


def _recalled(store: Store, turn: Turn) -> Iterator[str]:
    """The messages behind an episode that she drew on."""
    for episode in (each for each in turn.told if each["kind"] == "episode"):
        if draws_on(turn, episode["text"]):
            yield from store.lineage([episode["id"]]) - {episode["id"]}


def _runs(text: str) -> set[tuple[str, ...]]:
    found = words(text)
    return {tuple(found[at : at + _RUN]) for at in range(len(found) - _RUN + 1)}
