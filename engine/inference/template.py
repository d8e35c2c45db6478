"""Rendering a model's own chat template in a sandbox, with the conversation shaped to what it accepts."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from engine.clock import Clock
from engine.errors import ModelError
from engine.inference.formats import JSON, call_format, thinking_tags
from engine.inference.seam import ChatMessage, ToolCall, ToolSpec
from engine.records import map_text

_PROBE = "luna_probe"


def _raise(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(value: Any, **options: Any) -> str:
    # Jinja's own filter sorts keys and escapes HTML, which is not what models were trained on.
    return json.dumps(value, **{**options, "ensure_ascii": False})


class ChatTemplate:
    def __init__(self, source: str, bos: str, eos: str, defuse: Callable[[str], str], clock: Clock) -> None:
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = _to_json
        environment.globals |= {
            "raise_exception": _raise,
            "bos_token": bos,
            "eos_token": eos,
        }
        try:
            # Transformers' `generation` blocks only mark what to train on.
            self._template = environment.from_string(re.sub(r"\{%-?\s*(end)?generation\s*-?%\}", "", source))
        except TemplateError as error:
            raise ModelError(f"The model's chat template is broken: {error}.") from error
        self._defuse = defuse
        self._clock = clock
        self._drops_calls = self._hides_results = False
        self.tags = thinking_tags(source)
        self.thinks = self.tags.closing in source
        user = ChatMessage("user", "Hello")
        self._render([user], (), thinking=False)
        self._takes_system = _PROBE in self._tried([ChatMessage("system", _PROBE), user])
        self._assistant_may_open = _PROBE in self._tried([ChatMessage("assistant", _PROBE), user])
        with_tool = self._tried([user], [ToolSpec(_PROBE, "", {"type": "object", "properties": {}})])
        self.calls = call_format(source) if _PROBE in with_tool else None
        if self.calls is JSON:
            called = [user, ChatMessage("assistant", "", calls=(ToolCall(_PROBE, {}),))]
            as_tool, as_user = (self._tried([*called, ChatMessage(role, "4")]) for role in ("tool", "user"))
            self._drops_calls, self._hides_results = _PROBE not in as_tool, as_tool == as_user
        quick, slow = (self._tried([user], thinking=each).partition(user.text) for each in (False, True))
        self._switch = (quick[2], slow[2]) if self.thinks and quick[0] != slow[0] else None
        """How a prompt ends without thinking and with it, if the template also says which at the top."""

    def render(
        self,
        messages: Sequence[ChatMessage],
        tools: Sequence[ToolSpec],
        *,
        thinking: bool,
        date: str | None = None,
    ) -> str:
        """The prompt, up to where she starts to write. Everyone's text in it is defused.

        Thinking changes only its end, so that it can be turned on for one message without a fresh read.
        `date` is a layout for today's, in place of the template's own.
        """
        shaped, tools = self._shaped(messages), tools if self.calls else ()
        text = self._render(shaped, tools, thinking=thinking and not self._switch, date=date)
        if thinking and self._switch:
            return f"{text.removesuffix(self._switch[0])}{self._switch[1]}{self.tags.opening}\n"
        return text

    def _shaped(self, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
        """At most one system message, first; then turns that alternate and include the user."""
        system = "\n\n".join(message.text for message in messages if message.role == "system")
        turns = [message for message in messages if message.role != "system"]
        opens_with_user = bool(turns) and turns[0].role == "user"
        has_user = any(message.role == "user" for message in turns)
        if system and not self._takes_system:
            turns.insert(0, ChatMessage("user", system))
        elif not opens_with_user and not (has_user and self._assistant_may_open):
            turns.insert(0, ChatMessage("user", "..."))
        shaped = [ChatMessage("system", system)] if system and self._takes_system else []
        for message in turns:
            if shaped and shaped[-1].role == message.role != "tool" and not shaped[-1].calls:
                message = replace(message, text=f"{shaped.pop().text}\n\n{message.text}")
            shaped.append(message)
        return shaped

    def _tried(
        self, messages: Sequence[ChatMessage], tools: Sequence[ToolSpec] = (), *, thinking: bool = False
    ) -> str:
        try:
            return self._render(messages, tools, thinking=thinking)
        except ModelError:
            return ""

    def _render(
        self,
        messages: Sequence[ChatMessage],
        tools: Sequence[ToolSpec],
        *,
        thinking: bool,
        date: str | None = None,
    ) -> str:
        variables: dict[str, Any] = {"messages": [self._message(message) for message in messages]}
        variables["strftime_now"] = lambda layout: self._clock().strftime(layout if date is None else date)
        if tools:
            variables["tools"] = [self._function(vars(tool)) for tool in tools]
        try:
            # Llama 3 would put the tools in the first user message, which leaves when the chat is trimmed.
            return self._template.render(
                variables, add_generation_prompt=True, enable_thinking=thinking, tools_in_user_message=False
            )
        except Exception as error:  # a template is a program from outside, and can fail in any way
            raise ModelError(f"The model's chat template refused this conversation: {error}.") from error

    def _message(self, message: ChatMessage) -> dict[str, Any]:
        fields: dict[str, Any] = {"role": message.role, "content": self._defuse(message.text)}
        if message.thinking:
            fields["reasoning_content"] = self._defuse(message.thinking)
        if message.tool:
            fields["name"] = self._defuse(message.tool)
        if message.role == "tool" and self._hides_results:
            fields["content"] = f"<tool_response>\n{fields['content']}\n</tool_response>"
        calls = [{"name": call.name, "arguments": call.arguments} for call in message.calls]
        if calls and self._drops_calls:
            written = (f"{JSON.opening}\n{self._defuse(_to_json(call))}\n{JSON.closing}" for call in calls)
            fields["content"] = "\n".join(filter(None, (fields["content"], *written)))
        elif calls:
            fields["tool_calls"] = list(map(self._function, calls))
        return fields

    def _function(self, about: dict[str, Any]) -> Any:
        return map_text({"type": "function", "function": about}, self._defuse)
