"""llama.cpp's own server as a contender, started on loopback for the length of a benchmark."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from app.bench.contenders import SAMPLERS, Messages, peak_memory
from engine.errors import LunaError

_STARTING = 600  # seconds
_TOKEN = 3  # characters, on the low side


@contextmanager
def running(program: str, model: Path, *options: object) -> Iterator[tuple[str, int]]:
    """Its URL and its process id."""
    command = [program, "--model", model, "--host", "127.0.0.1", "--port", 0, "--offline", "-np", 1, *options]
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("wb") as out:
        process, deadline = (
            subprocess.Popen(list(map(str, command)), stdout=out, stderr=out),
            time.monotonic(),
        )
        try:
            while not (
                found := re.search(rb"listening on (http://127\.0\.0\.1:\d+)", said := log.read_bytes())
            ):
                if process.poll() is not None or time.monotonic() > deadline + _STARTING:
                    raise LunaError(f"llama-server did not start: {said[-300:].decode(errors='replace')}")
                time.sleep(0.05)
            yield found[1].decode(), process.pid
        finally:
            process.kill()
            process.wait()


class Served:
    """It is asked for no probabilities, as `Plain` is not."""

    def __init__(self, url: str, pid: int, profile: dict[str, Any]) -> None:
        self._url, self._pid = url, pid
        self._options = {name: profile[name] for name in SAMPLERS}

    def call(self, method: str, **arguments: Any) -> Any:
        return peak_memory(self._pid) if method == "memory" else getattr(self, method)(**arguments)

    def complete(self, messages: Messages, seed: int) -> float:
        times, _, usage = self._streamed(messages, seed=seed)
        return float((usage["completion_tokens"] - 1) / max(times[-1] - times[0], 1e-9))

    def say(self, messages: Messages) -> tuple[float, str, int]:
        times, reply, usage = self._streamed(messages)
        return times[0], reply, usage["total_tokens"]

    def _streamed(self, messages: Messages, **more: Any) -> tuple[list[float], str, dict[str, int]]:
        asked = {"messages": messages, "stream": True, "stream_options": {"include_usage": True}}
        asked |= self._options | more | {"chat_template_kwargs": {"enable_thinking": False}}
        times, reply, usage = list[float](), "", dict[str, int]()
        try:
            with httpx.Client(base_url=self._url, timeout=_STARTING, trust_env=False) as client:
                start = time.perf_counter()
                with client.stream("POST", "/v1/chat/completions", json=asked) as answer:
                    for line in answer.raise_for_status().iter_lines():
                        chunk = json.loads(line[6:]) if line.startswith("data: {") else {}
                        if times and "Failed to parse" in str(chunk.get("error")):
                            # It ends so when a reply is not valid UTF-8, as random weights' often is not.
                            read = sum(len(each["content"]) for each in messages) // _TOKEN
                            usage = {"completion_tokens": len(times), "total_tokens": read + len(times)}
                        elif "error" in chunk:
                            raise LunaError(f"llama-server failed: {chunk['error']}")
                        usage = chunk.get("usage") or usage
                        for choice in chunk.get("choices", ()):
                            times.append(time.perf_counter() - start)
                            reply += choice["delta"].get("content") or ""
        except httpx.HTTPError as error:
            raise LunaError(f"llama-server failed: {error}") from error
        return times, reply, usage
