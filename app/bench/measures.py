"""What is measured, and how. Contenders take turns, so that a busy moment slows them alike."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any, Self

from app.bench.contenders import Contender, Messages
from app.bench.llama_server import Served, running
from app.bench.material import STORY, furnish, messages
from app.bench.twin import write_twin
from engine import Companion, Turn
from engine.files import size_text
from engine.inference.saved import delete_saved
from engine.models import fit
from engine.models.library import Library, Model, chat_header
from engine.paths import Paths
from engine.prompt.builder import KEPT_SHARE
from engine.store.change import new_id

_REPLY_TOKENS = 200
_CHAT_REPLY_TOKENS = 64
_CONTEXT = 4096
_STORED_TURNS = 40
_LABELS = {"plain": "llama-cpp-python", "server": "llama-server"}


@dataclass(frozen=True)
class Result:
    name: str
    summary: str
    target: str
    met: bool
    figures: dict[str, Any]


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
        if self._tokens > self._context - 2 * _CHAT_REPLY_TOKENS - len(hers[-1]["content"]):
            del self._messages[1 : 1 + 2 * round(len(self._messages) / 2 * (1 - KEPT_SHARE))]
        seconds, reply, self._tokens = self._rival.call("say", messages=self._messages)
        self._messages.append({"role": "assistant", "content": reply})
        self.seconds.append(seconds)


def _ratio(ours: Sequence[float], theirs: Sequence[float]) -> float:
    return median(a / b for a, b in zip(ours, theirs, strict=True))


class Bench:
    def __init__(
        self, library: Library, model: Model, server: str | None, on_note: Callable[[str], None]
    ) -> None:
        """`server` is the path of llama-server, if there is one."""
        self._server = server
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
        prompt = f"Here are some things that I wonder about. {' '.join(messages(70))}\n\nFirst: {STORY}"
        path, changes, turns = self._model.path, {"max_tokens": _REPLY_TOKENS}, []
        with self._luna("speed", path, changes) as luna, self._rivals(path, changes) as rivals:
            self._note("Speed: reading the prompt")
            luna.call("say", text=messages(1)[0])  # which searches the notes, and so loads all three models
            first = luna.call("say", text=prompt, seed=0)
            rates: dict[str, list[float]] = {name: [] for name in rivals}
            for seed in range(rounds + 1):
                self._note(f"Speed: round {seed} of {rounds}" if seed else "Speed: warming up")
                turns += [luna.call("again", turn=first["id"], seed=seed)] if seed else []
                for name, rival in rivals.items():
                    rates[name] += [rival.call("complete", messages=first["messages"], seed=seed)] * bool(
                        seed
                    )
            memory = {name: each.call("memory") for name, each in {"luna": luna, **rivals}.items()}
        ours = [turn["timing"]["tokens_per_s"] or 0 for turn in turns]
        speed: dict[str, Any] = {name: median(each) for name, each in {"luna": ours, **rates}.items()}
        speed |= {"ratio": _ratio(ours, rates["plain"]), "logprobs": None}
        beside, memory["logprobs"] = ["too big for this machine's memory"] * 2, None
        if self._logprobs_fit():
            self._note("Speed: logprobs mode")
            with self._plain(path, changes, logprobs=True) as slow:
                speed["logprobs"] = slow.call("complete", messages=first["messages"], seed=1)
                memory["logprobs"] = slow.call("memory")
            beside = [f"{speed['logprobs']:.1f}", size_text(memory["logprobs"])]
        served = ["", ""]
        if "server" in rates:
            speed["server_ratio"] = _ratio(ours, rates["server"])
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
        yield self._disk(turns)

    def chat(self, turns: int) -> Iterator[Result]:
        yield from self._chat("chat", "Chat", self._model.path, turns)

    def hybrid(self, turns: int) -> Iterator[Result]:
        twin = self._folder / "twin.gguf"
        write_twin(twin, self._model.path)
        yield from self._chat("hybrid", "Hybrid twin", twin, turns)

    def _chat(self, name: str, title: str, path: Path, count: int) -> Iterator[Result]:
        changes, turns = {"max_tokens": _CHAT_REPLY_TOKENS}, []
        with self._luna(name, path, changes) as luna, self._rivals(path, changes) as rivals:
            theirs = {rival: _History(each, self._profile["context"]) for rival, each in rivals.items()}
            luna.call("prepare")  # as the app does when it opens
            for number, text in enumerate(messages(count)):
                if number % 10 == 0:
                    self._note(f"{title}: turn {number + 1} of {count}")
                turns.append(luna.call("say", text=text))
                for history in theirs.values():
                    history.say(turns[-1]["messages"])
            luna.call("close")
        read = [turn["usage"]["prompt_tokens_read"] for turn in turns]
        prompts = [turn["usage"]["prompt_tokens"] for turn in turns]
        part = max(count // 5, 1)
        yield Result(
            f"{name}_tokens_read",
            f"{title}, tokens read before the first token: {median(read[:part]):.0f} in the first {part} "
            f"turns, {median(read[-part:]):.0f} in the last {part}, {max(read)} at most, while the prompt "
            f"grew to {max(prompts):,} and ended at {prompts[-1]:,}. Notes joined "
            f"{sum(bool(turn['sources']) for turn in turns)} of the {count} turns.",
            "flat: never twice the median",
            max(read) < 2 * median(read),
            {"read": read, "prompt_tokens": prompts},
        )
        ours = [turn["timing"]["first_token_s"] or turn["timing"]["total_s"] for turn in turns]
        ratios = {rival: _ratio(ours, each.seconds) for rival, each in theirs.items()}
        beside = (
            f"{_LABELS[rival]} {median(each.seconds):.3f} s (worst {max(each.seconds):.2f}): "
            f"ratio {ratios[rival]:.2f}"
            for rival, each in theirs.items()
        )
        yield Result(
            f"{name}_first_token",
            f"{title}, first token: Luna {median(ours):.3f} s (worst {max(ours):.2f}); {'; '.join(beside)}.",
            "at most 1, against llama-cpp-python",
            ratios["plain"] <= 1,
            {"ratio": ratios["plain"], "server_ratio": ratios.get("server"), "luna": ours}
            | {rival: each.seconds for rival, each in theirs.items()},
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

    def _logprobs_fit(self) -> bool:
        """That mode keeps a float for every token of the vocabulary at every position, and copies them."""
        header, context = chat_header(self._model.path), self._profile["context"]
        needed = fit.memory_needed(header, context) + 4 * context * len(
            header.values["tokenizer.ggml.tokens"]
        )
        return bool(needed < self._hardware.available)

    def _luna(self, home: str, path: Path, changes: dict[str, Any]) -> Contender:
        if not (self._folder / home).exists():
            with Companion(self._folder / home, self._models) as luna:
                furnish(luna, self._folder / f"{home}-notes")
        folders = {"home": str(self._folder / home), "models": str(self._models)}
        return Contender("luna", **folders, model=str(path), profile=self._profile | changes)

    def _plain(self, path: Path, changes: dict[str, Any], *, logprobs: bool = False) -> Contender:
        profile = self._profile | changes
        return Contender("plain", model=str(path), profile=profile, logprobs=logprobs)

    @contextmanager
    def _rivals(self, path: Path, changes: dict[str, Any]) -> Iterator[dict[str, Contender | Served]]:
        profile = self._profile | changes
        with ExitStack() as cleanup:
            rivals: dict[str, Contender | Served] = {
                "plain": cleanup.enter_context(self._plain(path, changes))
            }
            if self._server:
                flags = ("-c", profile["context"], "-t", profile["threads"], "-ngl", profile["gpu_layers"])
                rivals["server"] = Served(
                    *cleanup.enter_context(running(self._server, path, *flags)), profile
                )
            yield rivals
