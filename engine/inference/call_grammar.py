"""GBNF that holds a tool call to its family's format and its tool's schema."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from engine.inference.formats import ADDRESSED, GEMMA, GEMMA_QUOTE, TAGGED, CallFormat
from engine.inference.schemas import inlined, types_of
from engine.inference.seam import ToolSpec

_ANY_ORDER = 5  # properties: each subset of them costs a rule, so more keep to the schema's order
_DEEPEST = 4
_SHARED = r"""
ws ::= [ \n\t]{0,8}
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,15})? ([eE] [+-]? [0-9]{1,3})?
boolean ::= "true" | "false"
null ::= "null"
json-string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
any ::= string | number | boolean | null | any-object | "[" ws (any (ws "," ws any)*)? ws "]"
any-object ::= "{" ws (key ws ":" ws any (ws "," ws key ws ":" ws any)*)? ws "}"
"""


def call_grammar(calls: CallFormat, tools: Sequence[ToolSpec]) -> str:
    """One whole call, from its opening mark to its closing one."""
    rules = _Rules(gemma=calls is GEMMA)
    options = " | ".join(f"({_call(rules, calls, tool)})" for tool in tools)
    string, key = ("json-string", "json-string")
    if calls is GEMMA:
        string, key = f"{_text(GEMMA_QUOTE)} {_without(GEMMA_QUOTE)} {_text(GEMMA_QUOTE)}", "[a-zA-Z0-9_.-]+"
    root = f"root ::= ws {_text(calls.opening)} ({options}) {_text(calls.closing)}"
    return "\n".join([root, f"string ::= {string}", f"key ::= {key}", *rules.written, _SHARED])


def json_grammar(schema: Any) -> str:
    """One JSON value."""
    rules = _Rules(gemma=False)
    root = f"root ::= {rules.value(inlined(schema), 0)}"
    return "\n".join([root, "string ::= json-string", "key ::= json-string", *rules.written, _SHARED])


def _call(rules: "_Rules", calls: CallFormat, tool: ToolSpec) -> str:
    tool = replace(tool, parameters=inlined(tool.parameters))
    if calls is ADDRESSED:
        named = calls.naming.removeprefix(calls.opening).replace("NAME", tool.name)
        return f"{_text(named)} {rules.object(tool.parameters, 0)}"
    if calls is GEMMA:
        return f"{_text(f'call:{tool.name}')} {rules.object(tool.parameters, 0)}"
    if calls is TAGGED:
        parameters = rules.members(tool.parameters, rules.parameter, "")
        return f"ws {_text(f'<function={tool.name}>')} ws {parameters} {_text('</function>')} ws"
    opening, field = ('ws "{" ws "\\"name\\""', '"arguments"') if calls.closing else ("", '"parameters"')
    name = f'{opening} ws ":" ws {_text(json.dumps(tool.name))}'
    closing = 'ws "}" ws' if calls.closing else 'ws "}"'
    return f'{name} ws "," ws {_text(field)} ws ":" ws {rules.object(tool.parameters, 0)} {closing}'


def _text(literal: str) -> str:
    return (
        '"'
        + "".join(char if char.isascii() and char.isalnum() else f"\\U{ord(char):08X}" for char in literal)
        + '"'
    )


def _without(marker: str) -> str:
    """Any text in which the marker does not begin."""
    return (
        "("
        + " | ".join(f"{_text(marker[:at])} [^\\x{ord(char):02X}]" for at, char in enumerate(marker))
        + ")*"
    )


class _Rules:
    """What a schema says beyond types, properties and lists of choices is left to the tool to check."""

    def __init__(self, *, gemma: bool) -> None:
        self.written: list[str] = []
        self._gemma = gemma

    def value(self, schema: Any, depth: int) -> str:
        if not isinstance(schema, dict) or depth > _DEEPEST:
            return "any"
        if choices := schema.get("enum"):
            return self._rule(" | ".join(_text(self._spelled(choice)) for choice in choices))
        kind = schema.get("type")
        several = [schema | {"type": each} for each in kind] if isinstance(kind, list) else None
        if options := several or schema.get("anyOf") or schema.get("oneOf"):
            return self._rule(" | ".join(self.value(option, depth + 1) for option in options))
        if kind == "array":
            item = self.value(schema.get("items"), depth + 1)
            return self._rule(f'"[" ws ({item} (ws "," ws {item})*)? ws "]"')
        if kind == "object":
            return self.object(schema, depth + 1) if schema.get("properties") else "any-object"
        return kind if kind in ("string", "integer", "number", "boolean", "null") else "any"

    def object(self, schema: dict[str, Any], depth: int) -> str:
        def pair(name: str, value: Any) -> str:
            return f'{_text(name if self._gemma else json.dumps(name))} ws ":" ws {self.value(value, depth)}'

        members = self.members(schema, pair, 'ws "," ws')
        return self._rule(f'"{{" ws {members} ws "}}"')

    def parameter(self, name: str, schema: Any) -> str:
        """In the tagged format, text is bare and anything else is JSON, or Python's True and False."""
        schema = schema if isinstance(schema, dict) else {}
        if choices := schema.get("enum"):
            value = "(" + " | ".join(_text(f"{choice}\n") for choice in choices) + ")"
        elif "string" in (types := types_of(schema)):
            value = _without("</parameter>")
        else:
            python = ' | "True" | "False"' * ("boolean" in types) + ' | "None"' * ("null" in types)
            value = f'({self.value(schema, 1)}{python}) "\\n"'
        return f'{_text(f"<parameter={name}>")} "\\n" {value} {_text("</parameter>")} ws'

    def members(self, schema: dict[str, Any], member: Callable[[str, Any], str], between: str) -> str:
        """Each required property once, and each other at most once."""
        properties = {
            name: self._rule(member(name, each)) for name, each in schema.get("properties", {}).items()
        }
        required = set(schema.get("required", ()))
        made: dict[tuple[tuple[str, ...], bool], str] = {}

        def rest(left: tuple[str, ...], first: bool) -> str:
            if (left, first) not in made:
                options = [] if required.intersection(left) else ['""']
                for at, name in enumerate(left):
                    skipped = left[:at] if len(properties) <= _ANY_ORDER else ()
                    if skipped or not required.intersection(left[:at]):
                        options.append(
                            f"{'' if first else between} {properties[name]} "
                            f"{rest(skipped + left[at + 1 :], False)}"
                        )
                made[left, first] = self._rule(" | ".join(options))
            return made[left, first]

        return rest(tuple(sorted(properties) if self._gemma else properties), True)

    def _spelled(self, value: Any) -> str:
        quoted = self._gemma and isinstance(value, str)
        return f"{GEMMA_QUOTE}{value}{GEMMA_QUOTE}" if quoted else json.dumps(value, ensure_ascii=False)

    def _rule(self, body: str) -> str:
        name = f"r{len(self.written)}"
        self.written.append(f"{name} ::= {body}")
        return name
