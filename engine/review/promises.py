"""Steps that she says she will take."""

import re
from collections.abc import Collection, Iterator

_WILL = (
    r"\b(?:I['’]ll|I will|I['’]m going to|I am going to|I['’]m about to|let me|let['’]s|I need to|I should)"
    r"(?: (?:now|just|first|quickly|go ahead and|go and|go|try to|also))* "
)
_FILE = r"[^.!?\n]{0,40}(?:\b(?:files?|folder|document|config)\b|\w\.[a-z]{1,4}\b)"
_STEPS = {
    "read_file": rf"(?:open|read|look (?:at|in|inside)|take a look at|check|inspect){_FILE}",
    "edit_file": rf"(?:edit|fix|mend|update|change|correct|modify|rewrite|save|create|write to){_FILE}"
    r"|(?:make|apply) "
    r"(?:the|that|this) (?:edit|change|fix)",
    "set_reminder": r"(?:set|create|add|schedule|start)(?: up)? (?:an?|the|that|your)(?: [\w-]+){0,2} "
    r"(?:reminder|alarm|timer)|remind you (?:at|in|on|tomorrow|to)\b",
    "change_reminder": r"(?:cancel|snooze|move|delete|reschedule) (?:the|that|your)(?: \w+)? "
    r"(?:reminder|alarm|timer)",
    "list_reminders": r"(?:check|list|look at|pull up) (?:your|the) (?:reminders|alarms|timers)",
    "web_search": r"search (?:the web|online|the internet|for)\b|do an? (?:quick |web )*search|look "
    r"(?:it|that|this) up\b"
    r"|look up\b|check online|google\b",
    "get_datetime": r"(?:check|get|look at) (?:the|today['’]s) (?:current )?(?:time|date|calendar|clock)\b",
    "calculate": r"(?:calculate|compute) (?:that|it|this)\b|use the calculator",
}
_OFFER = re.compile(r"\?|\b(?:if|once|when|whenever|unless|next time|later)\b", re.IGNORECASE)


def promises(text: str, tools: Collection[str]) -> Iterator[tuple[str, re.Match[str]]]:
    """Each of the tools whose action she promises, with the words. An offer or a condition is no promise."""
    for sentence in re.finditer(r"(?:[^.!?\n]|\.(?=\w))+[.!?]*", text):
        if _OFFER.search(sentence[0]):
            continue
        found = []
        for name in tools:
            by_name = rf"(?:use|call|run|try|invoke) (?:the )?`?{re.escape(name)}\b"
            pattern = re.compile(rf"{_WILL}(?:{by_name}|{_STEPS.get(name, by_name)})", re.IGNORECASE)
            if promise := pattern.search(text, *sentence.span()):
                found.append((name, promise))
        yield from sorted(found, key=lambda each: each[1].start())


def announced_step(reply: str, tools: Collection[str]) -> str | None:
    """The tool of a step that the reply ends on, with nothing after it but a word such as "One moment."."""
    for name, promise in promises(reply, tools):
        after = re.split(r"[.!:…]+(?:\s|$)|\n", reply[promise.end() :], maxsplit=1)
        if len(after) == 1 or re.fullmatch(
            r"(?i)\s*(?:(?:one|just a|give me a) (?:moment|sec\w*)|hold on|please wait|stand by)?\W*",
            after[1],
        ):
            return name
    return None
