"""The parts of `luna lab` in which the user is the blind one: sessions, and rating an ablation."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.lab_parts import Concepts, Layer, Model, Persona, Strength, Which, open_lab, show_result
from app.cli.lines import items, typed_lines
from app.cli.terminal import AsJson, emit, has_terminal, printable, report, say, warn
from engine import InputError

if TYPE_CHECKING:
    from engine.lab.blind import Blind
    from engine.lab.experiment import Bench


def blind(
    concept: Concepts = None,
    layer: Layer = None,
    strength: Strength = None,
    persona: Persona = "luna",
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Chat under a sealed condition, then type /guess and an option. An open session carries on."""
    from engine.lab.blind import seal_text
    from engine.lab.lab import Wishes

    lab, typing, refused = open_lab(), has_terminal() and not as_json, False
    series = lab.series(
        Wishes(model, concepts=concept or (), layer=layer, strength=strength, persona=persona)
    )
    with series.run.held(), lab.bench(series.run) as bench:
        shown = series.shown()
        earlier = "".join(
            f"\n\n{'You: ' * (each['role'] == 'user')}{each['text']}" for each in shown["messages"]
        )
        opening = (
            f"Session {shown['number']} is sealed as {shown['hash']}.\nIt is one of: "
            f"{', '.join(shown['options'])}. "
            f"Chat, then type /guess and your choice.{earlier}"
        )
        report(as_json, opening, run=series.run.id, **shown)
        for line in typed_lines() if typing else items("-"):
            command, _, rest = line.partition(" ")
            try:
                if command in ("/quit", "/exit"):
                    break
                if command != "/guess":
                    _say(series, bench, line, as_json)
                    continue
                record = series.guess(bench, rest)
            except InputError as error:
                refused = True
                warn(str(error))
                continue
            lab.write_up(series.run)
            score, sealed = series.run.result, seal_text(record)
            report(
                as_json,
                f"It was {record['truth']}. You guessed {record['guess']}, and she guessed "
                f"{record['her_guess']}.\n"
                f"The hash was the SHA-256 of “{sealed}”.\n{score['verdict']}\nReport: {series.run.report}",
                **{name: record[name] for name in ("hash", "truth", "guess", "her_guess")},
                **score["summary"],
                sealed=sealed,
                report=str(series.run.report),
            )
            break
    if refused and not typing:
        raise typer.Exit(1)


def _say(series: "Blind", bench: "Bench", text: str, as_json: bool) -> None:
    if as_json:
        return emit({"user": text, "reply": series.say(bench, text)})
    series.say(bench, text, lambda piece: print(printable(piece), end="", flush=True))
    say()


def rate(
    run: Which,
    scores: Annotated[
        list[str] | None, typer.Argument(metavar="[ITEM=SCORE]...", help="With none, you are asked for each.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rate an ablation's replies from 1 to 5, shuffled, without seeing their conditions."""
    from engine.lab.ratings import BEST, QUESTION, WORST, Ratings

    ratings = Ratings(found := open_lab().runs.get(run))
    for given in scores or ():
        item, _, score = given.partition("=")
        if not (item.isdecimal() and score.isdecimal() and len(given) < 20):
            raise InputError(f"Give an item and its score, as in 12=4, not {given[:40]!r}.")
        ratings.rate(int(item), int(score))
    every = ratings.items()
    for each in () if scores else every:
        if as_json:
            emit(asdict(each))
        elif each.score is None:
            say(f"\n{each.item} of {len(every)}. {'; '.join(each.readings.splitlines())}")
            say(f"You: {each.prompt}\n{each.reply}")
            while has_terminal():
                if WORST <= (typed := typer.prompt(QUESTION, type=int, err=True)) <= BEST:
                    ratings.rate(each.item, typed)
                    break
    if scores or not as_json:
        left = sum(each.score is None for each in ratings.items())
        words = f"{left} left to rate." if left else f"All are rated. Next: luna lab freeze {found.id}"
        report(as_json, words, run=found.id, left=left)


def freeze(run: Which, as_json: AsJson = False) -> None:
    """Fix the ratings for good, and print their hash."""
    from engine.lab.ratings import Ratings

    frozen = Ratings(found := open_lab().runs.get(run)).freeze()
    report(as_json, f"Frozen as {frozen}. Next: luna lab unseal {found.id}", run=found.id, hash=frozen)


def unseal(run: Which, as_json: AsJson = False) -> None:
    """Match frozen ratings to their conditions."""
    lab = open_lab()
    lab.unseal(found := lab.runs.get(run))
    show_result(found, as_json)
