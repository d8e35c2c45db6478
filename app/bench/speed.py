"""How fast she writes, and in how much memory."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from statistics import median
from typing import Any

from app.bench.material import EDITS, STORY, messages
from app.bench.rig import LABELS, Bench, Result, median_ratio
from engine import Companion, Turn
from engine.files import size_text
from engine.models import fit
from engine.models.library import chat_header
from engine.paths import Paths
from engine.store.change import new_id

_REPLY_TOKENS = 200
_SHORT_REPLY = 80
_STORED_TURNS = 40


def speed(bench: Bench, rounds: int) -> Iterator[Result]:
    """Writing speed and peak memory after a long prompt, then what those replies cost to keep."""
    prompt = f"Here are some things that I wonder about. {' '.join(messages(70))}\n\nFirst: {STORY}"
    path, changes, turns = bench.model.path, {"max_tokens": _REPLY_TOKENS}, []
    with bench.luna("speed", path, changes) as luna, bench.rivals(path, changes) as rivals:
        bench.note("Speed: reading the prompt")
        luna.call("say", text=messages(1)[0])  # which searches the notes, and so loads all three models
        first = luna.call("say", text=prompt, seed=0)
        rates: dict[str, list[float]] = {name: [] for name in rivals}
        for seed in range(rounds + 1):
            bench.note(f"Speed: round {seed} of {rounds}" if seed else "Speed: warming up")
            turns += [luna.call("again", turn=first["id"], seed=seed)] if seed else []
            for name, rival in rivals.items():
                rates[name] += [rival.call("complete", messages=first["messages"], seed=seed)] * bool(seed)
        memory = {name: each.call("memory") for name, each in {"luna": luna, **rivals}.items()}
    ours = [turn["timing"]["tokens_per_s"] or 0 for turn in turns]
    speed: dict[str, Any] = {name: median(each) for name, each in {"luna": ours, **rates}.items()}
    speed |= {"ratio": median_ratio(ours, rates["plain"]), "logprobs": None}
    beside, memory["logprobs"] = ["too big for this machine's memory"] * 2, None
    if _logprobs_fit(bench):
        bench.note("Speed: logprobs mode")
        with bench.plain(path, changes, logprobs=True) as slow:
            speed["logprobs"] = slow.call("complete", messages=first["messages"], seed=1)
            memory["logprobs"] = slow.call("memory")
        beside = [f"{speed['logprobs']:.1f}", size_text(memory["logprobs"])]
    served = ["", ""]
    if "server" in rates:
        speed["server_ratio"] = median_ratio(ours, rates["server"])
        served[0] = f" llama-server {speed['server']:.1f}: ratio {speed['server_ratio']:.2f}."
        served[1] = f" llama-server {size_text(memory['server'])}." if memory["server"] else ""
    yield Result(
        "tokens_per_s",
        f"Tokens/s after {first['usage']['prompt_tokens']:,} tokens: Luna, with confidence, "
        f"{speed['luna']:.1f}; create_completion {speed['plain']:.1f}; with logprobs {beside[0]}. "
        f"Ratio {speed['ratio']:.2f}.{served[0]}",
        "at least 0.97",
        speed["ratio"] >= 0.97,
        speed | {f"{name}_rounds": each for name, each in {"luna": ours, **rates}.items()},
    )
    ratio = memory["luna"] / memory["plain"]
    yield Result(
        "peak_memory",
        f"Peak memory: Luna {size_text(memory['luna'])}; create_completion {size_text(memory['plain'])}; "
        f"with logprobs {beside[1]}. Ratio {ratio:.2f}.{served[1]}",
        "at most 1.15",
        ratio <= 1.15,
        memory | {"ratio": ratio},
    )
    yield _disk(bench, turns)


def writing(bench: Bench, rounds: int) -> Iterator[Result]:
    """After a short prompt, in a new chat each time: fresh text, then text that is mostly copied."""
    path, changes = bench.model.path, {"max_tokens": _SHORT_REPLY}
    with bench.luna("writing", path, changes) as luna, bench.rivals(path, changes, only_best=True) as rivals:
        ((name, rival),) = rivals.items()
        luna.call("say", text=messages(1)[0], new=True)
        for kind, texts, target in (("fresh", [STORY], 1.0), ("edits", EDITS, 1.4)):
            ours, theirs = [], []
            for number, text in enumerate(islice(cycle(texts), rounds)):
                bench.note(f"Writing, {kind}: round {number + 1} of {rounds}")
                turn = luna.call("say", text=text, new=True)
                ours.append(turn["timing"]["tokens_per_s"] or 0)
                theirs.append(rival.call("complete", messages=turn["messages"], seed=number))
            ratio = median_ratio(ours, theirs)
            yield Result(
                f"{kind}_tokens_per_s",
                f"Tokens/s, {kind}: Luna, with confidence, {median(ours):.1f}; {LABELS[name]} "
                f"{median(theirs):.1f}. Ratio {ratio:.2f}.",
                f"at least {target}",
                ratio >= target,
                {"ratio": ratio, "luna": ours, name: theirs},
            )
        peak, other, size = luna.call("memory"), rival.call("memory"), path.stat().st_size
    yield Result(
        "memory_to_file",
        f"Peak memory: Luna {size_text(peak)}, {peak / size:.2f} times the model's file."
        + (f" {LABELS[name]} {size_text(other)}." if other else ""),
        "at most 1.4, for a model of 3B",
        peak <= 1.4 * size,
        {"ratio": peak / size, "luna": peak, name: other, "file": size},
    )


def _disk(bench: Bench, turns: list[dict[str, Any]]) -> Result:
    """The timed replies, kept many times over, because the file grows a page at a time."""
    longest = max(len(turn["tokens"]) for turn in turns)
    with Companion(bench.folder / "speed", bench.folder) as timed:
        full = [timed.history.turn(turn["id"]) for turn in turns if len(turn["tokens"]) >= 0.95 * longest]
    paths = Paths.find(bench.folder / "disk", bench.folder)
    Companion(paths.home, paths.models).close()
    empty = paths.database.stat().st_size
    last: Turn | None = None
    with Companion(paths.home, paths.models) as luna:
        for turn in islice(cycle(full), _STORED_TURNS):
            conversation, parent = (last.conversation, last.id) if last else (None, None)
            said = luna.conversations.add("user", STORY, conversation=conversation, parent=parent)
            last = luna.history.record(said, replace(turn, id=new_id()))
    each = (paths.database.stat().st_size - empty) / _STORED_TURNS
    return Result(
        "turn_on_disk",
        f"A turn of {longest} tokens takes {each / 1000:.1f} KB of thoughts.db, indexes included.",
        f"at most 12 KB for {_REPLY_TOKENS}",
        each <= 12_000 * longest / _REPLY_TOKENS,
        {"bytes": each, "tokens": longest},
    )


def _logprobs_fit(bench: Bench) -> bool:
    """That mode keeps a float for every token of the vocabulary at every position, and copies them."""
    header, context = chat_header(bench.model.path), bench.profile["context"]
    needed = fit.memory_needed(header, context) + 4 * context * len(header.values["tokenizer.ggml.tokens"])
    return bool(needed < bench.hardware.available)
