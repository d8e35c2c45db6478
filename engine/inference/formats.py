"""How each family of models marks its thinking and its tool calls."""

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
MARKUP = ("<think>", "</think>", "<|channel>", "<channel|>", "<tool_response>", "</tool_response>")
"""Strings that templates search messages for."""


@dataclass(frozen=True)
class CallFormat:
    opening: str
    closing: str
    """Empty for a bare call, which is the whole reply, `opening` included."""
    read: Callable[[str, Sequence[ToolSpec]], ToolCall]

    def parse(self, body: str, tools: Sequence[ToolSpec]) -> ToolCall:
        try:
            return self.read(body.strip(), tools)
        except (ValueError, RecursionError) as error:
            return ToolCall("", {}, f"The call could not be read: {error}.")


def _read_json(body: str, _: Sequence[ToolSpec]) -> ToolCall:
    call = json.loads(body, strict=False)
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        raise ValueError("it names no tool")
    arguments = call.get("arguments", call.get("parameters", {}))
    if isinstance(arguments, str):
        arguments = json.loads(arguments, strict=False)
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


TAGGED = CallFormat("<tool_call>", "</tool_call>", _read_tagged)
JSON = CallFormat("<tool_call>", "</tool_call>", _read_json)
GEMMA = CallFormat("<|tool_call>", "<tool_call|>", _read_gemma)
BARE = CallFormat('{"name"', "", _read_json)


def thinking_tags(template: str) -> ThinkingTags:
    """THINK unless the template says otherwise: a model may open it without its template's help."""
    return CHANNEL if "<|channel>" in template else THINK


def call_format(template: str) -> CallFormat | None:
    if "<|tool_call>" in template:
        return GEMMA
    if "<tool_call>" in template and "<arg_key>" not in template:
        return TAGGED if "<function=" in template else JSON
    return BARE if '"parameters": ' in template and "<|start_header_id|>" in template else None
