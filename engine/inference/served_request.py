"""The seam's request, in the words of OpenAI's API and of the servers that add to it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from engine.inference.markers import Tokenize, defused
from engine.inference.sampler import RUNNERS_UP
from engine.inference.schemas import call_schema
from engine.inference.seam import ANY_TOOL, ChatMessage, Request

Program = Literal["llamacpp", "vllm", "ollama", ""]


@dataclass(frozen=True)
class Dialect:
    program: Program
    model: str
    tokenize: Tokenize | None = None
    thinks: bool = False
    """Ollama refuses to let a model think that cannot."""
    asks_odds: bool = True

    @property
    def takes_a_start(self) -> bool:
        return self.program in ("llamacpp", "vllm")

    def prompt(self, request: Request) -> dict[str, Any]:
        messages = _messages(request.messages)
        if request.start:
            messages.append({"role": "assistant", "content": request.start})
        elif messages[-1]["role"] in ("system", "assistant"):  # only counted: a user's message will follow
            messages.append({"role": "user", "content": "..."})
        tools = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        texts = {"messages": messages} | ({"tools": tools} if tools else {})
        body = {"model": self.model} | defused(texts, self.tokenize)
        thinking = request.thinking_budget > 0 and not request.start
        if self.takes_a_start:
            body["chat_template_kwargs"] = {"enable_thinking": thinking}
        if self.program == "ollama" and self.thinks:
            body["reasoning_effort"] = "medium" if thinking and not request.must_call else "none"
        if self.program == "vllm" and request.start:
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        return dict(body)

    def body(self, request: Request, answer: int) -> dict[str, Any]:
        sampling, others = request.sampling, RUNNERS_UP if request.runners_up is None else request.runners_up
        usual = ("temperature", "top_p", "presence_penalty", "frequency_penalty")
        body = self.prompt(request) | {name: getattr(sampling, name) for name in usual}
        body |= {"stream": True, "stream_options": {"include_usage": True}, "max_tokens": request.max_tokens}
        if sampling.seed is not None:
            body["seed"] = (sampling.seed + 7919 * answer) % 2**31
        if request.must_call not in ("", ANY_TOOL):  # not every server can be given a tool by name
            body["tools"] = [each for each in body["tools"] if each["function"]["name"] == request.must_call]
        if request.tools and (request.must_call or not request.may_call):
            body["tool_choice"] = "required" if request.must_call else "none"
        if (
            self.program == "ollama" and (choice := body.pop("tool_choice", None)) == "none"
        ):  # it ignores that
            del body["tools"]
        elif self.program == "ollama" and choice:
            wanted = [each for each in request.tools if request.must_call in (ANY_TOOL, each.name)]
            body |= _held_to("call", call_schema(wanted))
        if self.program == "ollama" and request.one_of:
            body |= _held_to("answer", {"type": "string", "enum": list(request.one_of)})
        if self.takes_a_start:
            penalty = "repeat_penalty" if self.program == "llamacpp" else "repetition_penalty"
            body |= {"top_k": sampling.top_k, "min_p": sampling.min_p, penalty: sampling.repeat_penalty}
        if self.program == "llamacpp":  # it refuses `logprobs` when it streams with tools
            body |= {"n_probs": others + 1, "thinking_budget_tokens": request.thinking_budget}
            return body | ({"grammar": request.grammar} if request.grammar else {})
        return body | ({"logprobs": True, "top_logprobs": min(others + 1, 20)} if self.asks_odds else {})


def _held_to(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"response_format": {"type": "json_schema", "json_schema": {"name": name, "schema": schema}}}


def _messages(given: Sequence[ChatMessage]) -> list[dict[str, Any]]:
    """Many templates insist on one system message, which comes first, and on turns."""
    system = "\n\n".join(each.text for each in given if each.role == "system")
    messages: list[dict[str, Any]] = [{"role": "system", "content": system}] * any(
        each.role == "system" for each in given
    )
    made = answered = 0
    for each in (each for each in given if each.role != "system"):
        message: dict[str, Any] = {"role": each.role, "content": each.text}
        for call in each.calls:
            function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
            message.setdefault("tool_calls", []).append(
                {"id": f"call{made:05}", "type": "function", "function": function}
            )
            made += 1
        if each.role == "tool":
            message["tool_call_id"], answered = f"call{answered:05}", answered + 1
        if messages and messages[-1]["role"] == each.role == "user":
            message["content"] = f"{messages.pop()['content']}\n\n{each.text}"
        messages.append(message)
    return messages
