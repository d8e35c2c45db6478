"""The contenders. Each runs in a process of its own, so that its peak memory is its own."""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from engine.errors import LunaError

Messages = list[dict[str, str]]
SAMPLERS = (
    "temperature", "top_k", "top_p", "min_p", "repeat_penalty", "presence_penalty", "frequency_penalty",
    "max_tokens",
)  # fmt: skip
_KEY = 0.3  # seconds: 40 words a minute. Send is one more key
_CHILD = "import sys; sys.path.insert(0, sys.argv[1]); from app.bench.contenders import serve; serve()"


class Contender:
    """Calls the methods of a `Luna` or a `Plain` in a child process."""

    def __init__(self, kind: str, **arguments: Any) -> None:
        root = str(Path(__file__).resolve().parents[2])
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD, root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        try:
            self.call(kind, **arguments)
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._child:
            self._child.kill()

    def call(self, method: str, **arguments: Any) -> Any:
        assert self._child.stdin and self._child.stdout
        print(json.dumps([method, arguments]), file=self._child.stdin, flush=True)
        answer = json.loads(self._child.stdout.readline() or '{"error": "it may have run out of memory"}')
        if "error" in answer:
            raise LunaError(f"A benchmark process stopped: {answer['error']}")
        return answer["value"]


def serve() -> None:
    contender: object = None
    for line in sys.stdin:
        method, arguments = json.loads(line)
        try:
            if contender is None:
                contender, value = {"luna": Luna, "plain": Plain}[method](**arguments), None
            else:
                value = peak_memory() if method == "memory" else getattr(contender, method)(**arguments)
            print(json.dumps({"value": value}), flush=True)
        except Exception as error:
            print(json.dumps({"error": str(error) or type(error).__name__}), flush=True)


def peak_memory(pid: int | None = None) -> int | None:
    """macOS tells a process only its own."""
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process(pid).memory_info().peak_wset)
    if sys.platform == "linux":  # its ru_maxrss is inherited from the parent
        return int(Path(f"/proc/{pid or 'self'}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    import resource

    return None if pid else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


class _Watched:
    """A model that keeps its requests. A tiny one hides its size, so that it is told everything."""

    def __init__(self, model: Any, requests: list[Any]) -> None:
        self._model, self._requests = model, requests

    def __getattr__(self, name: str) -> Any:
        from engine.models.profile import Profile
        from engine.runtime.policy import policy_for

        found = getattr(self._model, name)
        tiny = name == "abilities" and not policy_for(found, Profile()).capable
        return replace(found, parameters=None) if tiny else found

    def generate(self, request: Any, stop: Any) -> Any:
        self._requests += [request] * (not request.aside)
        return self._model.generate(request, stop)


class Luna:
    """The whole product: the message is saved and routed, memory is searched, and the turn is recorded."""

    def __init__(self, home: str, models: str, model: str, profile: dict[str, Any]) -> None:
        from app.device.current import this_system
        from app.device.senses import sense_for
        from engine import Companion
        from engine.inference.loader import Loader

        def load(*wanted: Any) -> Any:
            loader = Loader(
                luna.models, luna.clock, luna.paths.prompt_cache, luna.paths.prefix_cache, lambda: 0
            )
            return _Watched(loader(*wanted), self._requests)

        self._requests: list[Any] = []
        self._luna = luna = Companion(home, models, load=load)
        sense_for(luna, this_system())
        luna.models.tune(luna.models.use(model), profile)
        latest = luna.conversations.latest()
        self._conversation = latest.id if latest else None

    def prepare(self) -> None:
        self._luna.prepare(self._conversation)
        self._settle()

    def say(
        self, text: str, seed: int | None = None, pause: bool = True, typed: bool = False, new: bool = False
    ) -> dict[str, Any]:
        """The turn, with the `messages` that the model was given."""
        from engine import Options

        self._requests.clear()
        self._conversation = None if new else self._conversation
        for end in range(len(text) * typed):
            self._luna.typing(self._conversation, text=text[: end + 1])
            time.sleep(_KEY)
        turn = self._luna.send(text, self._conversation, Options(seed=seed, second_look=False)).wait()
        self._conversation = turn.conversation
        given = [{"role": each.role, "content": each.text} for each in self._requests[0].messages]
        if pause:
            self._settle()
        return turn.to_dict() | {"messages": given}

    def again(self, turn: str, seed: int) -> dict[str, Any]:
        from engine import Options

        again = self._luna.retry(turn, Options(seed=seed, second_look=False)).wait()
        self._settle()
        return again.to_dict()

    def discard(self) -> None:
        """The open chat goes to the bin, so that the one before it is the latest again."""
        self._luna.conversations.delete(self._conversation or "")

    def close(self) -> None:
        self._luna.close()

    def _settle(self) -> None:
        """Her indexing too, which would otherwise slow the other side's turn."""
        self._luna.settle()
        self._luna.index.wait()


class Plain:
    """llama-cpp-python with its own defaults, but Luna's context, threads, layers and samplers."""

    def __init__(self, model: str, profile: dict[str, Any], logprobs: bool = False) -> None:
        from llama_cpp import Llama

        self._llama: Any = Llama(
            model,
            n_ctx=profile["context"],
            n_threads=profile["threads"],
            n_threads_batch=profile["threads"],
            n_gpu_layers=profile["gpu_layers"],
            logits_all=logprobs,
            verbose=False,
        )
        self._options = {name: profile[name] for name in SAMPLERS}
        self._logprobs = 5 if logprobs else None
        self._has_system = True
        try:
            self._prompt([{"role": role, "content": "Hello"} for role in ("system", "user")])
        except ValueError:
            self._has_system = False

    def complete(self, messages: Messages, seed: int) -> float:
        """Tokens a second. The prompt is read first, outside the timing."""
        prompt = self._llama.tokenize(self._prompt(messages).encode(), special=True)
        # Stopping one token short leaves nothing to rewind, which a hybrid model could not do.
        next(self._llama.generate(prompt[:-1]))
        start = time.perf_counter()
        made = self._llama.create_completion(prompt, seed=seed, logprobs=self._logprobs, **self._options)
        return float(made["usage"]["completion_tokens"] / (time.perf_counter() - start))

    def say(self, messages: Messages) -> tuple[float, str, int]:
        """Seconds to the first token, the reply, and the tokens that the chat then takes."""
        start, times, reply = time.perf_counter(), [], ""
        for chunk in self._llama.create_chat_completion(self._taken(messages), stream=True, **self._options):
            times.append(time.perf_counter() - start)
            reply += chunk["choices"][0]["delta"].get("content") or ""
        return times[0], reply, self._llama.n_tokens

    def _taken(self, messages: Messages) -> Any:
        if self._has_system:
            return messages
        return [messages[0] | {"role": "user"}, {"role": "assistant", "content": "OK."}, *messages[1:]]

    def _prompt(self, messages: Messages) -> str:
        from llama_cpp.llama_chat_format import Jinja2ChatFormatter

        formatter = Jinja2ChatFormatter(self._llama.metadata["tokenizer.chat_template"], "", "")
        return formatter(messages=self._taken(messages)).prompt
