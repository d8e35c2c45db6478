"""The seam's back end for an OpenAI-compatible server, such as llama-server, Ollama or vLLM."""

import json
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any

from engine.errors import CancelledError, InputError, LinkError, LunaError, ModelError
from engine.inference.chunks import Chunks
from engine.inference.markers import defused
from engine.inference.sampler import RUNNERS_UP
from engine.inference.seam import (
    ANY_TOOL,
    Abilities,
    ChatMessage,
    Echo,
    ModelEvent,
    Request,
    Said,
    ToolSpec,
    Wrote,
)
from engine.models.servers import Server

ANSWERS = 3
_PROBE = Request((ChatMessage("user", "Say hello."),), max_tokens=4, thinking_budget=0)
_PROBE_TOOL = ToolSpec("wait", "Does nothing.", {"type": "object", "properties": {}})


class ServedModel:
    def __init__(self, server: Server, key: str, context: int, stop: threading.Event) -> None:
        """`context` is used if the server does not give its own."""
        self._server, self._client = server, server.client(key)
        self._root = server.base.removesuffix("/v1")
        self._asks_odds = True
        try:
            listed = server.listed(self._client)
            self._model, meta = listed["id"], listed.get("meta") or {}
            self._llama, self._vllm = (listed.get("owned_by") == each for each in ("llamacpp", "vllm"))
            props = self._own("props", None) if self._llama else {}
            context = (
                (props.get("default_generation_settings") or {}).get("n_ctx")
                or listed.get("max_model_len")
                or context
            )
            self.abilities = Abilities(
                int(context),
                "think" in props.get("chat_template", ""),
                self._calls_tools(props.get("chat_template_caps") or {}, stop),
                self._gives_odds(stop),
                ANSWERS,
                meta.get("n_params"),
            )
            if stop.is_set():
                raise CancelledError("She was stopped.")
        except BaseException:
            self.close()
            raise

    def count(self, request: Request) -> int:
        """Exact for llama-server and vLLM. For others it is an estimate, on the high side for English."""
        body = self._prompt(request)
        if self._llama and (prompt := self._own("apply-template", body).get("prompt")):
            return (
                len(self._own("tokenize", {"content": prompt, "add_special": True}).get("tokens", ()))
                or len(prompt) // 3
            )
        if self._vllm and (count := self._own("tokenize", body).get("count")):
            return int(count)
        return len(json.dumps(body, ensure_ascii=False).encode(errors="replace")) // 3

    def generate(self, request: Request, stop: threading.Event) -> Iterator[ModelEvent]:
        """Several answers are asked for one after another, since few servers take `n`."""
        if not 1 <= request.answers <= ANSWERS:
            raise InputError(f"Ask for 1 to {ANSWERS} answers at once, not {request.answers}.")
        if request.aside and not (self._llama or self._vllm):
            request = replace(request, start="", max_tokens=request.max_tokens + len(request.start))
        if (request.grammar and not self._llama) or (request.start and not (self._llama or self._vllm)):
            raise ModelError(f"{self._server.host} cannot be given a grammar, or the start of an answer.")
        if request.echo:
            yield Echo(json.dumps(self._body(request, 0), ensure_ascii=False, indent=1))
        for answer in range(request.answers):
            chunks = Chunks(request, answer)
            with self._server.errors(), closing(self._stream(self._body(request, answer), stop)) as stream:
                for chunk in stream:
                    if "error" in chunk:
                        raise self._server.refusal(chunk["error"])
                    yield from (events := list(chunks.feed(chunk)))
                    if request.only_calls and any(isinstance(event, Said | Wrote) for event in events):
                        chunks.reason = "stop"
                        break
                if not chunks.reason and not stop.is_set():
                    raise LinkError(f"{self._server.host} broke off its answer.")
                yield from chunks.finish(stopped=not chunks.reason)

    def warm(self, request: Request, stop: threading.Event) -> None:
        """The prompt cache is the server's own affair, as are the next two."""

    def persist(self) -> None:
        pass

    def forget(self) -> None:
        pass

    def close(self) -> None:
        self._client.close()

    def _calls_tools(self, caps: dict[str, Any], stop: threading.Event) -> bool:
        if "supports_tools" in caps:
            return bool(caps["supports_tools"])
        self._asks_odds = False
        with suppress(ModelError):
            return bool(list(self.generate(replace(_PROBE, tools=(_PROBE_TOOL,), max_tokens=1), stop)))
        return False

    def _gives_odds(self, stop: threading.Event) -> bool:
        self._asks_odds = True
        try:
            return not any(isinstance(event, Wrote) for event in self.generate(_PROBE, stop))
        except ModelError:  # it refuses to be asked, unless it refuses everything
            self._asks_odds = False
            return any(isinstance(event, Said) for event in list(self.generate(_PROBE, stop)))

    def _own(self, path: str, body: dict[str, Any] | None) -> dict[str, Any]:
        """A route beyond OpenAI's. A proxy in front may not pass it on."""
        with self._server.errors():
            response = self._client.request(
                "POST" if body else "GET",
                f"{self._root}/{path}",
                content=json.dumps(body) if body else None,
                params={} if body else {"model": self._model},
                headers={"Content-Type": "application/json"},
                timeout=30,
            )
            return dict(response.json()) if response.status_code == 200 else {}

    def _tokens(self, text: str, control: bool) -> list[Any] | None:
        asked = {"content": text, "model": self._model, "parse_special": control, "with_pieces": True}
        tokens = self._own("tokenize", asked).get("tokens")
        return list(tokens) if tokens and isinstance(tokens[0], dict) else None

    def _prompt(self, request: Request) -> dict[str, Any]:
        messages: list[dict[str, Any]] = []
        made = answered = 0
        for each in request.messages:
            message: dict[str, Any] = {"role": each.role, "content": each.text}
            for call in each.calls:
                function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
                message.setdefault("tool_calls", []).append(
                    {"id": f"call{made:05}", "type": "function", "function": function}
                )
                made += 1
            if each.role == "tool":
                message["tool_call_id"], answered = f"call{answered:05}", answered + 1
            if messages and messages[-1]["role"] == each.role == "user":  # many templates insist on turns
                message["content"] = f"{messages.pop()['content']}\n\n{each.text}"
            messages.append(message)
        if request.start:
            messages.append({"role": "assistant", "content": request.start})
        elif messages[-1]["role"] in ("system", "assistant"):  # only counted: a user's message will follow
            messages.append({"role": "user", "content": "..."})
        tools = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        texts = {"messages": messages} | ({"tools": tools} if tools else {})
        body = {"model": self._model} | defused(texts, self._tokens if self._llama else None)
        if self._llama or self._vllm:
            body["chat_template_kwargs"] = {
                "enable_thinking": request.thinking_budget > 0 and not request.start
            }
        if self._vllm and request.start:
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        return dict(body)

    def _body(self, request: Request, answer: int) -> dict[str, Any]:
        sampling, others = request.sampling, RUNNERS_UP if request.runners_up is None else request.runners_up
        body: dict[str, Any] = self._prompt(request) | {
            "stream": True,
            "stream_options": {"include_usage": True},
            "max_tokens": request.max_tokens,
            **{
                name: getattr(sampling, name)
                for name in ("temperature", "top_p", "presence_penalty", "frequency_penalty")
            },
        }
        if sampling.seed is not None:
            body["seed"] = (sampling.seed + 7919 * answer) % 2**31
        if request.must_call not in ("", ANY_TOOL):  # not every server can be given a tool by name
            body["tools"] = [each for each in body["tools"] if each["function"]["name"] == request.must_call]
        if request.tools and (request.must_call or not request.may_call):
            body["tool_choice"] = "required" if request.must_call else "none"
        if self._llama or self._vllm:
            penalty = "repeat_penalty" if self._llama else "repetition_penalty"
            body |= {"top_k": sampling.top_k, "min_p": sampling.min_p, penalty: sampling.repeat_penalty}
        if self._llama:  # it refuses `logprobs` when it streams with tools
            body |= {"n_probs": others + 1, "thinking_budget_tokens": request.thinking_budget}
            return body | ({"grammar": request.grammar} if request.grammar else {})
        return body | ({"logprobs": True, "top_logprobs": min(others + 1, 20)} if self._asks_odds else {})

    def _stream(self, body: dict[str, Any], stop: threading.Event) -> Generator[dict[str, Any], None, None]:
        """Read on a thread of its own, because a server is silent while it reads a prompt, and a stop cannot
        wait.
        """
        arrived: SimpleQueue[dict[str, Any] | LunaError | None] = SimpleQueue()
        left = threading.Event()

        def read() -> None:
            sent: dict[str, Any] = {
                "content": json.dumps(body),
                # llama-server hangs up after a stream without saying so, which would lose the next request.
                "headers": {"Content-Type": "application/json", "Connection": "close"},
            }
            try:
                with (
                    self._server.errors(),
                    self._client.stream("POST", "chat/completions", **sent) as response,
                ):
                    for line in self._server.checked(response).iter_lines():
                        if left.is_set():
                            return
                        if line.startswith("data:") and line[5:].strip() not in ("", "[DONE]"):
                            arrived.put(dict(json.loads(line[5:])))
            except LunaError as error:
                arrived.put(error)
            finally:
                arrived.put(None)

        if not stop.is_set():
            threading.Thread(target=read, name="luna-server", daemon=True).start()
        try:
            while not stop.is_set():
                with suppress(Empty):
                    if (item := arrived.get(timeout=0.1)) is None:
                        return
                    if isinstance(item, LunaError):
                        raise item
                    yield item
        finally:
            left.set()
