"""The contenders. Each runs in a process of its own, so that its peak memory is its own."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Self

from engine.errors import LunaError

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


def peak_memory() -> int:
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    if sys.platform == "linux":  # its ru_maxrss is inherited from the parent
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


class Luna:
    """The whole product path: the message is saved, the prompt fitted, and the turn recorded."""

    def __init__(self, home: str, models: str, model: str, profile: dict[str, Any]) -> None:
        from engine import Companion

        self._luna = Companion(home, models)
        self._luna.models.tune(self._luna.models.use(model), profile)
        latest = self._luna.conversations.latest()
        self._conversation = latest.id if latest else None

    def prepare(self) -> None:
        self._luna.prepare(self._conversation)
        self._settle()

    def say(self, text: str, seed: int | None = None, pause: bool = True) -> dict[str, Any]:
        from engine import Options

        turn = self._luna.send(text, self._conversation, Options(seed=seed, second_look=False)).wait()
        self._conversation = turn.conversation
        if pause:
            self._settle()
        return turn.to_dict()

    def again(self, turn: str, seed: int) -> dict[str, Any]:
        from engine import Options

        again = self._luna.retry(turn, Options(seed=seed, second_look=False)).wait()
        self._settle()
        return again.to_dict()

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

        from engine.persona.capsule import shipped
        from engine.types import LUNA

        self._llama: Any = Llama(
            model,
            n_ctx=profile["context"],
            n_threads=profile["threads"],
            n_threads_batch=profile["threads"],
            n_gpu_layers=profile["gpu_layers"],
            logits_all=logprobs,
            verbose=False,
        )
        samplers = "temperature top_k top_p min_p repeat_penalty presence_penalty frequency_penalty"
        self._options = {name: profile[name] for name in (*samplers.split(), "max_tokens")}
        self._logprobs = 5 if logprobs else None
        system = shipped()[LUNA].system(self._llama._model.n_params())
        self._messages = [{"role": "system", "content": system}]
        try:
            self._prompt("Hello")
        except ValueError:  # the template has no system role
            self._messages = [{"role": "user", "content": system}, {"role": "assistant", "content": "OK."}]
        self._opening = len(self._messages)

    def complete(self, text: str, seed: int) -> float:
        """Tokens a second. The prompt is read first, outside the timing."""
        prompt = self._llama.tokenize(self._prompt(text).encode(), special=True)
        # Stopping one token short leaves nothing to rewind, which a hybrid model could not do.
        next(self._llama.generate(prompt[:-1]))
        start = time.perf_counter()
        made = self._llama.create_completion(prompt, seed=seed, logprobs=self._logprobs, **self._options)
        return float(made["usage"]["completion_tokens"] / (time.perf_counter() - start))

    def say(self, text: str, kept_share: float) -> float:
        """Seconds to the first token. It cannot trim a chat, so this does it in steps, as Luna does."""
        self._messages.append({"role": "user", "content": text})
        room = self._llama.n_ctx() - 2 * self._options["max_tokens"] - len(text)
        if self._llama.n_tokens > room:
            dropped = 2 * round(len(self._messages) / 2 * (1 - kept_share))
            del self._messages[self._opening : self._opening + dropped]
        start, times, reply = time.perf_counter(), [], ""
        for chunk in self._llama.create_chat_completion(self._messages, stream=True, **self._options):
            times.append(time.perf_counter() - start)
            reply += chunk["choices"][0]["delta"].get("content") or ""
        self._messages.append({"role": "assistant", "content": reply})
        return times[0]

    def _prompt(self, text: str) -> str:
        from llama_cpp.llama_chat_format import Jinja2ChatFormatter

        formatter = Jinja2ChatFormatter(self._llama.metadata["tokenizer.chat_template"], "", "")
        messages: Any = [*self._messages, {"role": "user", "content": text}]
        return formatter(messages=messages).prompt
