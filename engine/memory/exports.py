"""The conversations in ChatGPT's export and in Claude's, with every branch.

Instructions, tool traffic, thinking and pictures are left out.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engine.memory.transcript import Said, Transcript, checked_text, time_of

# ChatGPT puts a kind and its arguments between private characters. The rest mark what a citation covers.
_MARKED = re.compile("\ue200([^\ue200\ue201]*)\ue201|[\ue203-\ue206]|【[\\d:]{1,20}†[^【】]{0,200}】")


@dataclass(frozen=True)
class _Node:
    parent: str
    role: str = ""
    text: str = ""
    time: Any = None


def from_chatgpt(record: dict[str, Any]) -> Transcript:
    nodes = {key: _chatgpt_node(node) for key, node in record["mapping"].items() if isinstance(node, dict)}
    name = str(record.get("conversation_id") or record.get("id") or "")
    said = _in_order(nodes, str(record.get("current_node")), record.get("create_time"))
    return Transcript(name, str(record.get("title") or ""), said)


def from_claude(record: dict[str, Any]) -> Transcript:
    """An older export names no parents, and is one branch."""
    nodes, key = {}, ""
    for number, message in enumerate(each for each in record["chat_messages"] if isinstance(each, dict)):
        parent, key = str(message.get("parent_message_uuid") or key), str(message.get("uuid") or number)
        role = {"human": "user", "assistant": "assistant"}.get(str(message.get("sender")), "")
        nodes[key] = _Node(parent, role, _claudes_words(message), message.get("created_at"))
    said = _in_order(nodes, str(record.get("current_leaf_message_uuid") or key), record.get("created_at"))
    return Transcript(str(record.get("uuid") or ""), str(record.get("name") or ""), said)


def _in_order(nodes: Mapping[str, _Node], last: str, begun: Any) -> list[Said]:
    """The branch that ends at `last` comes last, which puts it on show here."""
    children: dict[str | None, list[str]] = {}
    shown, said = set(), []
    while last in nodes and last not in shown:
        shown.add(last)
        last = nodes[last].parent
    for key in sorted(nodes, key=lambda each: each not in shown):
        children.setdefault(nodes[key].parent if nodes[key].parent in nodes else None, []).append(key)
    pending = [(key, "", time_of(begun or None)) for key in children.get(None, [])]
    while pending:
        key, parent, time = pending.pop()
        if (node := nodes[key]).role and (text := checked_text(node.text)):
            time = time_of(node.time or None) or time
            said.append(Said(node.role, text, time, None, key, parent))
            parent = key
        pending += [(child, parent, time) for child in children.get(key, [])]
    return said


def _chatgpt_node(node: dict[str, Any]) -> _Node:
    parent = str(node.get("parent"))
    message: Any = node.get("message")
    match message:
        case {"metadata": {"is_visually_hidden_from_conversation": True}}:
            pass
        case {"author": {"role": "user" | "assistant" as role}, "content": {"parts": list(parts)}} if (
            message.get("recipient") in ("all", None)
        ):
            texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
            text = _MARKED.sub(_as_shown, "\n".join(each for each in texts if isinstance(each, str)))
            return _Node(parent, role, text, message.get("create_time"))
    return _Node(parent)


def _as_shown(marked: re.Match[str]) -> str:
    """A place, a person or a link shows its name. A citation or a widget has no words."""
    kind, _, arguments = str(marked[1] or "").partition("\ue202")
    first = arguments.partition("\ue202")[0]
    if kind.endswith("entity"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return str(json.loads(first)[1])
    return first if kind.endswith("entity") or kind in ("url", "link_title", "video") else ""


def _claudes_words(message: dict[str, Any]) -> str:
    """Its `text` has stand-ins for tools and thinking, so the blocks come first."""
    texts = []
    for block in blocks if isinstance(blocks := message.get("content"), list) else ():
        match block:
            case {"type": "text" | "voice_note", "text": str(text)}:
                texts.append(text)
            case {"type": "tool_use", "name": "artifacts", "input": {"content": str(text)}}:
                texts.append(text)
    if not blocks and isinstance(message.get("text"), str):
        texts.append(message["text"])
    for attached in files if isinstance(files := message.get("attachments"), list) else ():
        match attached:
            case {"file_name": "" | "paste.txt", "extracted_content": str(text)}:
                texts.append(text)
            case {"file_name": str(name)}:
                texts.append(f"(Attached: {name})")
    return "\n\n".join(filter(None, map(str.strip, texts)))
