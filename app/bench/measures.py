"""What is measured, and how. Contenders take turns, so that a busy moment slows them alike."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any, Self

from app.bench.contenders import Contender
from app.bench.twin import write_twin
from engine import Companion, Turn
from engine.files import size_text
from engine.inference.saved import delete_saved
from engine.models import fit
from engine.models.library import Library, Model, chat_header
from engine.paths import Paths
from engine.store.change import new_id
from engine.turn.window import KEPT_SHARE

_REPLY_TOKENS = 200
_CHAT_REPLY_TOKENS = 64
_CONTEXT = 4096
_STORED_TURNS = 40
_TOPICS = (
    "bread", "tides", "chess", "bees", "maps", "sleep", "glass", "rivers", "jazz", "volcanoes", "tea",
)  # fmt: skip
_QUESTIONS = (
    "I have been reading about {}. What should a beginner know first?",
    "Tell me something surprising about {}.",
    "How would you explain {} to a curious child of seven?",
    "What do people most often get wrong about {}, and why?",
    "Suggest a small weekend project that has to do with {}.",
)
_STORY = "Write a long, detailed story about a lighthouse keeper who finds a letter."


def _messages(count: int) -> list[str]:
    return [form.format(topic) for form, topic in islice(zip(cycle(_QUESTIONS), cycle(_TOPICS)), count)]


@dataclass(frozen=True)
class Result:
    name: str
    summary: str
    target: str
    met: bool
    figures: dict[str, Any]


class Bench:
    def __init__(self, library: Library, model: Model, on_note: Callable[[str], None]) -> None:
        self._model = model
        self._models = library.folder  # with the embedder, which every message costs
        self._note = on_note
        self._hardware = library.hardware()
        profile = library.profile(model).changed({"context": _CONTEXT, "thinking_budget": 0})
        plan = fit.plan(chat_header(model.path), profile, self._hardware)
        self._profile = asdict(profile) | asdict(plan)
        self._scratch = tempfile.TemporaryDirectory(prefix="luna-bench-")
        self._folder = Path(self._scratch.name)
        self.setting = (
            f"{model.title}, {plan.threads} threads, {plan.gpu_layers} layers on a GPU, "
            f"{plan.context:,} tokens of context. This takes several minutes: leave the machine idle."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def speed(self, rounds: int) -> Iterator[Result]:
        """Writing speed and peak memory after a long prompt, then what those replies cost to keep."""
        prompt = (
            "Here are some things that I wonder about. " + " ".join(_messages(87)) + f"\n\nFirst: {_STORY}"
        )
        path, changes = self._model.path, {"max_tokens": _REPLY_TOKENS}
        turns, rates = [], []
        with self._luna("speed", path, changes) as luna, self._plain(path, changes) as plain:
            self._note("Speed: reading the prompt")
            first = luna.call("say", text=prompt, seed=0)
            plain.call("complete", text=prompt, seed=0)
            for seed in range(1, rounds + 1):
                self._note(f"Speed: round {seed} of {rounds}")
                turns.append(luna.call("again", turn=first["id"], seed=seed))
                rates.append(plain.call("complete", text=prompt, seed=seed))
            memory = {"luna": luna.call("memory"), "plain": plain.call("memory")}
        ours = [turn["timing"]["tokens_per_s"] or 0 for turn in turns]
        speed: dict[str, Any] = {"luna": median(ours), "plain": median(rates), "logprobs": None}
        speed["ratio"] = median(a / b for a, b in zip(ours, rates, strict=True))
        beside = ["too big for this machine's memory"] * 2
        memory["logprobs"] = None
        if self._logprobs_fit():
            self._note("Speed: logprobs mode")
            with self._plain(path, changes, logprobs=True) as slow:
                speed["logprobs"] = slow.call("complete", text=prompt, seed=1)
                memory["logprobs"] = slow.call("memory")
            beside = [f"{speed['logprobs']:.1f}", size_text(memory["logprobs"])]
        yield Result(
            "tokens_per_s",
            f"Tokens/s after {first['usage']['prompt_tokens']:,} tokens: Luna, with confidence, "
            f"{speed['luna']:.1f}; create_completion {speed['plain']:.1f}; with logprobs {beside[0]}. "
            f"Ratio {speed['ratio']:.2f}.",
            "at least 0.97",
            speed["ratio"] >= 0.97,
            speed | {"luna_rounds": ours, "plain_rounds": rates},
        )
        ratio = memory["luna"] / memory["plain"]
        yield Result(
            "peak_memory",
            f"Peak memory: Luna {size_text(memory['luna'])}; create_completion {size_text(memory['plain'])}; "
            f"with logprobs {beside[1]}. Ratio {ratio:.2f}.",
            "at most 1.15",
            ratio <= 1.15,
            memory | {"ratio": ratio},
        )
        yield self._disk(turns)

    def chat(self, turns: int) -> Iterator[Result]:
        yield from self._chat("chat", "Chat", self._model.path, turns)

    def hybrid(self, turns: int) -> Iterator[Result]:
        twin = self._folder / "twin.gguf"
        write_twin(twin, self._model.path)
        yield from self._chat("hybrid", "Hybrid twin", twin, turns)

    def _chat(self, name: str, title: str, path: Path, count: int) -> Iterator[Result]:
        changes, turns, theirs = {"max_tokens": _CHAT_REPLY_TOKENS}, [], []
        with self._luna(name, path, changes) as luna, self._plain(path, changes) as plain:
            luna.call("prepare")  # as the app does when it opens
            for number, text in enumerate(_messages(count)):
                if number % 10 == 0:
                    self._note(f"{title}: turn {number + 1} of {count}")
                turns.append(luna.call("say", text=text))
                theirs.append(plain.call("say", text=text, kept_share=KEPT_SHARE))
            luna.call("close")
        read = [turn["usage"]["prompt_tokens_read"] for turn in turns]
        prompts = [turn["usage"]["prompt_tokens"] for turn in turns]
        part = max(count // 5, 1)
        yield Result(
            f"{name}_tokens_read",
            f"{title}, tokens read before the first token: {median(read[:part]):.0f} in the first {part} "
            f"turns, {median(read[-part:]):.0f} in the last {part}, {max(read)} at most, while the prompt "
            f"grew to {max(prompts):,} and ended at {prompts[-1]:,}.",
            "flat: never twice the median",
            max(read) < 2 * median(read),
            {"read": read, "prompt_tokens": prompts},
        )
        ours = [turn["timing"]["first_token_s"] or turn["timing"]["total_s"] for turn in turns]
        ratio = median(a / b for a, b in zip(ours, theirs, strict=True))
        yield Result(
            f"{name}_first_token",
            f"{title}, first token: Luna {median(ours):.3f} s (worst {max(ours):.2f}); "
            f"create_chat_completion {median(theirs):.3f} s (worst {max(theirs):.2f}). Ratio {ratio:.2f}.",
            "at most 1",
            ratio <= 1,
            {"ratio": ratio, "luna": ours, "plain": theirs},
        )
        if name == "chat":
            yield self._restart(name, path, changes)

    def _restart(self, name: str, path: Path, changes: dict[str, Any]) -> Result:
        """From the send in a new process, so loading the model counts against both."""
        self._note("Restart")
        seconds = {}
        for cache in ("saved", "none"):
            with self._luna(name, path, changes) as luna:
                turn = luna.call("say", text="Which of those topics should I start with?", pause=False)
            seconds[cache] = turn["timing"]["first_token_s"] or turn["timing"]["total_s"]
            delete_saved(Paths.find(self._folder / name).prompt_cache)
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

    def _disk(self, turns: list[dict[str, Any]]) -> Result:
        """The timed replies, kept many times over, because the file grows a page at a time."""
        longest = max(len(turn["tokens"]) for turn in turns)
        with Companion(self._folder / "speed", self._folder) as timed:
            full = [timed.history.turn(turn["id"]) for turn in turns if len(turn["tokens"]) >= 0.95 * longest]
        paths = Paths.find(self._folder / "disk", self._folder)
        Companion(paths.home, paths.models).close()
        empty = paths.database.stat().st_size
        last: Turn | None = None
        with Companion(paths.home, paths.models) as luna:
            for turn in islice(cycle(full), _STORED_TURNS):
                conversation, parent = (last.conversation, last.id) if last else (None, None)
                said = luna.conversations.add("user", _STORY, conversation=conversation, parent=parent)
                last = luna.history.record(said, replace(turn, id=new_id()))
        each = (paths.database.stat().st_size - empty) / _STORED_TURNS
        return Result(
            "turn_on_disk",
            f"A turn of {longest} tokens takes {each / 1000:.1f} KB of thoughts.db, indexes included.",
            f"at most 12 KB for {_REPLY_TOKENS}",
            each <= 12_000 * longest / _REPLY_TOKENS,
            {"bytes": each, "tokens": longest},
        )

    def _logprobs_fit(self) -> bool:
        """That mode keeps a float for every token of the vocabulary at every position, and copies them."""
        header, context = chat_header(self._model.path), self._profile["context"]
        needed = fit.memory_needed(header, context) + 4 * context * len(
            header.values["tokenizer.ggml.tokens"]
        )
        return bool(needed < self._hardware.available)

    def _luna(self, home: str, path: Path, changes: dict[str, Any]) -> Contender:
        folders = {"home": str(self._folder / home), "models": str(self._models)}
        return Contender("luna", **folders, model=str(path), profile=self._profile | changes)

    def _plain(self, path: Path, changes: dict[str, Any], *, logprobs: bool = False) -> Contender:
        profile = self._profile | changes
        return Contender("plain", model=str(path), profile=profile, logprobs=logprobs)
