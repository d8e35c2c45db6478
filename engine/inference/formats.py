"""How each family of models marks its thinking and its tool calls."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engine.inference.schemas import inlined, types_of
from engine.inference.seam import ToolCall, ToolSpec

_TYPES: dict[type, set[str]] = {
    **{str: set(), int: {"integer", "number"}, float: {"number"}, bool: {"boolean"}},
    **{list: {"array"}, dict: {"object"}, type(None): {"null"}},
}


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
HARMONY = ThinkingTags("<|channel|>analysis<|message|>", "<|end|>", "<|start|>assistant")
UNPROMPTED = (
    THINK,
    ThinkingTags("<thinking>", "</thinking>", "\n\n"),
    ThinkingTags("[THINK]", "[/THINK]", ""),
)
"""Any model may open its answer with one of these."""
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
        with suppress(
            ValueError, SyntaxError
        ):  # JSON's complaint is the one that tells the model what to mend
            return json.loads(json.dumps(ast.literal_eval(text)))
        raise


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
    schema: Any = next((inlined(tool.parameters) for tool in tools if tool.name == call[1]), {})
    arguments: dict[str, Any] = {}
    for name, value in re.findall(r"<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>", call[2], re.DOTALL):
        # Nothing is quoted in this format, so only the schema can tell "12" from 12.
        types, bare = types_of(schema.get("properties", {}).get(name)), _bare_value(value)
        arguments[name] = value if "string" in types and not _TYPES[type(bare)] & types else bare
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
_TO = "<|channel|>commentary to=functions."
ADDRESSED = CallFormat(_TO, "", _read_json, f"{_TO}NAME <|constrain|>json<|message|>")
"""gpt-oss's. harmony.py turns it into JSON's form before it is read."""
BARE = CallFormat('{"name"', "", _read_json, '{"name": "NAME", "parameters":')


def thinking_tags(template: str) -> ThinkingTags:
    """THINK unless the template says otherwise: a model may open it without its template's help."""
    return HARMONY if "<|channel|>" in template else CHANNEL if "<|channel>" in template else THINK


def call_format(template: str) -> CallFormat | None:
    if "<|channel|>" in template:
        return ADDRESSED
    if "<|tool_call>" in template:
        return GEMMA
    if "<tool_call>" in template and "<arg_key>" not in template:
        return TAGGED if "<function=" in template else JSON
    return BARE if '"parameters": ' in template and "<|start_header_id|>" in template else None
