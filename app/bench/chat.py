"""The wait for her first word in a chat, with every other message typed and the rest pasted."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from app.bench.contenders import Contender, Messages
from app.bench.llama_server import Served
from app.bench.material import messages
from app.bench.rig import LABELS, Bench, Result, median_ratio
from engine.inference.saved import delete_saved
from engine.models.twin import write_twin
from engine.paths import Paths
from engine.prompt.builder import KEPT_SHARE

_REPLY_TOKENS = 64


class _History:
    """A rival's chat. Its replies are its own, and nothing is taken out of a message, so its cache holds."""

    def __init__(self, rival: Contender | Served, context: int) -> None:
        self.seconds: list[float] = []
        self._rival, self._context = rival, context
        self._messages: Messages = []
        self._tokens = 0

    def say(self, hers: Messages) -> None:
        """It cannot trim a chat, so this does it in steps, as Luna does."""
        self._messages = [*(self._messages or hers[:1]), hers[-1]]
        if self._tokens > self._context - 2 * _REPLY_TOKENS - len(hers[-1]["content"]):
            del self._messages[1 : 1 + 2 * round(len(self._messages) / 2 * (1 - KEPT_SHARE))]
        seconds, reply, self._tokens = self._rival.call("say", messages=self._messages)
        self._messages.append({"role": "assistant", "content": reply})
        self.seconds.append(seconds)


def chat(bench: Bench, turns: int) -> Iterator[Result]:
    yield from _chat(bench, "chat", "Chat", bench.model.path, turns)


def hybrid(bench: Bench, turns: int) -> Iterator[Result]:
    twin = bench.folder / "twin.gguf"
    write_twin(twin, bench.model.path)
    yield from _chat(bench, "hybrid", "Hybrid twin", twin, turns)


def _chat(bench: Bench, name: str, title: str, path: Path, count: int) -> Iterator[Result]:
    changes, turns = {"max_tokens": _REPLY_TOKENS}, []
    with bench.luna(name, path, changes) as luna, bench.rivals(path, changes) as rivals:
        theirs = {rival: _History(each, bench.profile["context"]) for rival, each in rivals.items()}
        luna.call("prepare")  # as the app does when it opens
        for number, text in enumerate(messages(count)):
            if number % 10 == 0:
                bench.note(f"{title}: turn {number + 1} of {count}")
            turns.append(luna.call("say", text=text, typed=bool(number % 2)))
            for history in theirs.values():
                history.say(turns[-1]["messages"])
        luna.call("close")
    for label, way, at in (
        (name, "pasted", slice(0, None, 2)),
        (f"{name}_typed", "typed", slice(1, None, 2)),
    ):
        rivals_seconds = {rival: each.seconds[at] for rival, each in theirs.items()}
        yield _tokens_read(label, f"{title}, {way}", turns[at], typed=way == "typed")
        yield _first_word(label, f"{title}, {way}", turns[at], rivals_seconds, 0.25 if way == "typed" else 1)
    if name == "chat":
        yield _new_chat(bench, name, path, changes)
        yield _restart(bench, name, path, changes)


def _tokens_read(name: str, title: str, turns: list[Any], *, typed: bool) -> Result:
    read = [turn["usage"]["prompt_tokens_read"] for turn in turns]
    prompts = [turn["usage"]["prompt_tokens"] for turn in turns]
    return Result(
        f"{name}_tokens_read",
        f"{title}, tokens read before the first word, side prompts included: median {median(read):.0f}, "
        f"{max(read)} at most, while the prompt grew to {max(prompts):,}. Notes joined "
        f"{sum(bool(turn['sources']) for turn in turns)} of the {len(turns)} turns.",
        "a median of at most 15" if typed else "flat: never twice the median",
        median(read) <= 15 if typed else max(read) < 2 * median(read),
        {"read": read, "prompt_tokens": prompts},
    )


def _first_word(
    name: str, title: str, turns: list[Any], theirs: dict[str, list[float]], most: float
) -> Result:
    ours = [turn["timing"]["first_word_s"] or turn["timing"]["total_s"] for turn in turns]
    ratios = {rival: median_ratio(ours, seconds) for rival, seconds in theirs.items()}
    beside = (
        f"{LABELS[rival]} {median(seconds):.3f} s (worst {max(seconds):.2f}): ratio {ratios[rival]:.2f}"
        for rival, seconds in theirs.items()
    )
    return Result(
        f"{name}_first_token",
        f"{title}, first word: Luna {median(ours):.3f} s (worst {max(ours):.2f}); {'; '.join(beside)}.",
        f"at most {most}, against each",
        max(ratios.values()) <= most,
        {"ratio": ratios["plain"], "server_ratio": ratios.get("server"), "luna": ours} | theirs,
    )


def _new_chat(bench: Bench, name: str, path: Path, changes: dict[str, Any]) -> Result:
    with bench.luna(name, path, changes | {"max_tokens": 1}) as luna:
        turn = luna.call("say", text="Why is the sea salty?", new=True, pause=False)
        luna.call("discard")
    read = turn["usage"]["prompt_tokens_read"]
    return Result(
        "new_chat_tokens_read",
        f"A short first message after a restart: {read} tokens read, side prompts included.",
        "at most 40",
        read <= 40,
        {"read": read},
    )


def _restart(bench: Bench, name: str, path: Path, changes: dict[str, Any]) -> Result:
    """From the send in a new process, so loading the model counts against both."""
    bench.note("Restart")
    seconds = {}
    for cache in ("saved", "none"):
        with bench.luna(name, path, changes) as luna:
            turn = luna.call("say", text="Which of those topics should I start with?", pause=False)
        seconds[cache] = turn["timing"]["first_token_s"] or turn["timing"]["total_s"]
        delete_saved(Paths.find(bench.folder / name).prompt_cache)
    ratio = seconds["none"] / seconds["saved"]
    return Result(
        "restart",
        f"First token after a restart, {turn['usage']['prompt_tokens']:,} tokens in: "
        f"{seconds['saved']:.2f} s with the saved cache, {seconds['none']:.2f} s without. "
        f"{ratio:.1f} times sooner.",
        "at least 5",
        ratio >= 5,
        seconds | {"ratio": ratio},
    )
