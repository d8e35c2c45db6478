"""How each family of models marks its thinking and its tool calls."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from engine.inference.seam import ToolCall, ToolSpec


@dataclass(frozen=True)
class ThinkingTags:
    opening: str
    closing: str
    gap: str
    """What the family writes between its thinking and its answer."""

    @property
    def forced_close(self) -> str:
        return f"\n{self.closing}{self.gap}"


THINK = ThinkingTags("<think>", "</think>", "\n\n")
CHANNEL = ThinkingTags("<|channel>thought", "<channel|>", "")
GEMMA_QUOTE = '<|"|>'
MARKUP = (
    *("<think>", "</think>", "<|channel>", "<channel|>", "<tool_response>", "</tool_response>"),
    *("/think", "/no_think", "/system_override"),
)
"""Strings that templates search messages for."""


@dataclass(frozen=True)
class CallFormat:
    opening: str
    closing: str
    """Empty for a bare call, which is the whole reply, `opening` included."""
    read: Callable[[str, Sequence[ToolSpec]], ToolCall]
    naming: str
    """How a call begins, up to its arguments. NAME stands for the tool's."""

    def parse(self, body: str, tools: Sequence[ToolSpec]) -> ToolCall:
        try:
            return self.read(body.strip(), tools)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
            return ToolCall("", {}, f"The call could not be read: {error}.")


def _loaded(text: str) -> Any:
    """A template that prints its tools as Python does is answered in kind."""
    try:
        return json.loads(text, strict=False)
    except ValueError:
        return json.loads(json.dumps(ast.literal_eval(text)))


def _read_json(body: str, _: Sequence[ToolSpec]) -> ToolCall:
    call = _loaded(body)
    call = call["function"] if isinstance(call, dict) and "function" in call else call
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        raise ValueError("it names no tool")
    arguments = call.get("arguments", call.get("parameters", {}))
    if isinstance(arguments, str):
        arguments = _loaded(arguments)
    if not isinstance(arguments, dict):
        raise ValueError("its arguments are not an object")
    return ToolCall(call["name"], arguments)


def _read_tagged(body: str, tools: Sequence[ToolSpec]) -> ToolCall:
    call = re.fullmatch(r"<function=([^>\n]+)>(.*)</function>", body, re.DOTALL)
    if not call:
        raise ValueError("it has no <function=name> block")
    schemas = {tool.name: tool.parameters.get("properties", {}) for tool in tools}.get(call[1], {})
    arguments: dict[str, Any] = {}
    for name, value in re.findall(r"<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>", call[2], re.DOTALL):
        # Nothing is quoted in this format, so only the schema can tell "12" from 12.
        is_text = schemas.get(name, {}).get("type", "string") == "string"
        arguments[name] = value if is_text else _bare_value(value)
    return ToolCall(call[1], arguments)


def _bare_value(text: str) -> Any:
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text.strip(), text))
    except ValueError:
        return text


def _read_gemma(body: str, _: Sequence[ToolSpec]) -> ToolCall:
    call = re.fullmatch(r"call:([\w.-]+)(\{.*\})", body, re.DOTALL)
    if not call:
        raise ValueError("it is not of the form call:name{...}")
    # JSON, but for its own quotation mark and bare keys.
    parts = [
        json.dumps(part) if index % 2 else re.sub(r"([{,]\s*)([\w.-]+)\s*:", r'\1"\2":', part)
        for index, part in enumerate(call[2].split(GEMMA_QUOTE))
    ]
    return ToolCall(call[1], json.loads("".join(parts)))


TAGGED = CallFormat("<tool_call>", "</tool_call>", _read_tagged, "<tool_call>\n<function=NAME>\n")
JSON = CallFormat("<tool_call>", "</tool_call>", _read_json, '<tool_call>\n{"name": "NAME", "arguments":')
GEMMA = CallFormat("<|tool_call>", "<tool_call|>", _read_gemma, "<|tool_call>call:NAME")
BARE = CallFormat('{"name"', "", _read_json, '{"name": "NAME", "parameters":')


def thinking_tags(template: str) -> ThinkingTags:
    """THINK unless the template says otherwise: a model may open it without its template's help."""
    return CHANNEL if "<|channel>" in template else THINK


def call_format(template: str) -> CallFormat | None:
    if "<|tool_call>" in template:
        return GEMMA
    if "<tool_call>" in template and "<arg_key>" not in template:
        return TAGGED if "<function=" in template else JSON
    return BARE if '"parameters": ' in template and "<|start_header_id|>" in template else None
