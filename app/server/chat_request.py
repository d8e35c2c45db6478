"""OpenAI's chat request, and what it means at the seam."""

import json
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from engine import InputError
from engine.inference.call_grammar import json_grammar
from engine.inference.schemas import call_schema
from engine.inference.seam import ANY_TOOL, Abilities, ChatMessage, Request, ToolCall, ToolSpec
from engine.memory.conversations import plain_text
from engine.models.profile import Profile
from engine.prompt.texts import prompts
from engine.runtime.generation import request_for

_NO_PARAMETERS: dict[str, Any] = {"type": "object", "properties": {}}


class Part(BaseModel):
    type: str
    text: str = ""


class Function(BaseModel):
    name: str = Field(pattern=r"^[\w.-]{1,64}$")
    description: str | None = None
    parameters: dict[str, Any] | None = None
    arguments: str = ""


class Tool(BaseModel):
    """One on offer, one that is asked for, or a call that was made."""

    id: str = ""
    type: Literal["function"] = "function"
    function: Function


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Part] | None = None
    tool_calls: list[Tool] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return plain_text(self.content or "")
        if other := next((part.type for part in self.content if part.type != "text"), None):
            raise InputError(f"Luna reads only text, and a message has a part of type {other[:40]!r}.")
        return plain_text("\n".join(part.text for part in self.content))


class Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: dict[str, Any] = {}


class StreamOptions(BaseModel):
    include_usage: bool = False


class ChatRequest(BaseModel):
    """Fields that are not listed are passed over."""

    model_config = ConfigDict(allow_inf_nan=False)

    model: str = Field(
        "luna", description="`luna` in persona, `plain` for the bare model, or a model's name."
    )
    messages: list[Message] = Field(min_length=1, max_length=2000)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    seed: int | None = None
    stop: str | list[str] | None = None
    n: int | None = Field(None, ge=1)
    logprobs: bool | None = None
    top_logprobs: int | None = Field(None, ge=0, le=20)
    tools: list[Tool] | None = Field(None, max_length=128)
    tool_choice: Literal["none", "auto", "required"] | Tool | None = None
    response_format: Format | None = None

    @property
    def stops(self) -> list[str]:
        stops = [each for each in ([self.stop] if isinstance(self.stop, str) else self.stop or []) if each]
        if len(stops) > 8 or any(len(each) > 200 for each in stops):
            raise InputError("`stop` can hold 8 sequences, of 200 characters each.")
        return stops

    @property
    def longest(self) -> int | None:
        return self.max_tokens if self.max_completion_tokens is None else self.max_completion_tokens

    @property
    def schema_wanted(self) -> Any:
        """Of the answer, if it has to be JSON."""
        asked = self.response_format
        return (
            asked.json_schema.get("schema") or {"type": "object"} if asked and asked.type != "text" else None
        )

    @property
    def must_call(self) -> str:
        choice = self.tool_choice
        name = choice.function.name if isinstance(choice, Tool) else ANY_TOOL if choice == "required" else ""
        if name and not any(name in (ANY_TOOL, each.function.name) for each in self.tools or ()):
            raise InputError("`tool_choice` asks for a tool that is not in `tools`.")
        return name

    def for_seam(self, profile: Profile, abilities: Abilities, opening: str) -> Request:
        """`opening` goes before the caller's own instructions."""
        names = ("temperature", "top_p", "presence_penalty", "frequency_penalty")
        given = {name: getattr(self, name) for name in names} | {"max_tokens": self.longest}
        profile = profile.changed({name: value for name, value in given.items() if value is not None})
        messages = [*[ChatMessage("system", opening)] * bool(opening), *self._messages(abilities.calls_tools)]
        tools = tuple(
            ToolSpec(
                each.function.name,
                each.function.description or "",
                each.function.parameters or _NO_PARAMETERS,
            )
            for each in self.tools or ()
        )
        for tool in tools:
            _grammar(tool.parameters)
        request = replace(
            request_for(profile, messages, self.seed),
            stable=max(at for at, each in enumerate(messages) if each.role == "user" or not at),
            answers=self.n or 1,
            runners_up=self.top_logprobs or 0,
            grammar=None if self.schema_wanted is None else _grammar(self.schema_wanted),
        )
        if abilities.calls_tools:
            return replace(
                request, tools=tools, may_call=self.tool_choice != "none", must_call=self.must_call
            )
        return _held_to_a_call(request, [each for each in tools if self.must_call in (ANY_TOOL, each.name)])

    def _messages(self, calls_tools: bool) -> list[ChatMessage]:
        messages, names = [], dict[str, str]()
        for each in self.messages:
            names |= {call.id: call.function.name for call in each.tool_calls or ()}
            tool = names.get(each.tool_call_id or "", "")
            if each.role != "tool":
                calls = tuple(map(_call, each.tool_calls or ())) if calls_tools else ()
                role = "system" if each.role == "developer" else each.role
                messages += [ChatMessage(role, each.text, calls=calls)] * bool(
                    each.text or calls or role == "user"
                )
            elif calls_tools:
                messages.append(ChatMessage("tool", each.text, tool=tool))
            else:
                messages.append(ChatMessage("user", prompts()["result"].format(tool=tool, result=each.text)))
        if not messages:
            raise InputError("The messages are empty.")
        return messages


def _call(made: Tool) -> ToolCall:
    try:
        return ToolCall(made.function.name, dict(json.loads(made.function.arguments or "{}")))
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"The arguments of a call to {made.function.name} are not a JSON object.") from None


def _grammar(schema: Any) -> str:
    try:
        return json_grammar(schema)
    except (TypeError, AttributeError, RecursionError):
        raise InputError("A JSON schema in the request is malformed, or too large.") from None


def _held_to_a_call(request: Request, tools: list[ToolSpec]) -> Request:
    """A model with no form of its own for calls never chooses one. Told to make one, it writes it as JSON."""
    if not tools:
        return request
    told = ChatMessage("system", prompts()["call"].format(tools=json.dumps(list(map(vars, tools)))))
    return replace(
        request, messages=(told, *request.messages), stable=0, grammar=_grammar(call_schema(tools))
    )
