"""Steps that she says she will take, or has taken."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

_WILL = (
    r"\b(?:I['’]ll|I will|I['’]m going to|I am going to|I['’]m about to|let me|let['’]s|I need to|I should)"
    r"(?: (?:now|just|first|quickly|definitely|go ahead and|go and|go|try to|be sure to|make sure to"
    r"|also))* "
)
_HAVE = r"\bI(?:['’]ve| have)?(?: (?:just|already|now|also))* "
_FILE = r"[^.!?\n]{0,40}(?:\b(?:files?|folder|document|config)\b|\w\.[a-z]{1,4}\b)"
_A_REMINDER = r"(?: up)? (?:an?|the|that|your)(?: [\w-]+){0,2} (?:reminder|alarm|timer)"
# For each tool: the words of a promise, the words of a claim, and the names of tools that would keep either.
_STEPS = {
    "read_file": (
        rf"(?:open|read|look (?:at|in|inside)|take a look at|check|inspect){_FILE}",
        rf"(?:opened|checked|looked at){_FILE}",
        "file|notes",
    ),
    "edit_file": (
        rf"(?:edit|fix|mend|update|change|correct|modify|rewrite|save|create|write to){_FILE}"
        r"|(?:make|apply) (?:the|that|this) (?:edit|change|fix)",
        rf"(?:edited|fixed|updated|changed|modified|saved|created){_FILE}",
        "edit|write",
    ),
    "set_reminder": (
        rf"(?:set|create|add|schedule|start){_A_REMINDER}|remind you\b(?! (?:that|of|what|how))",
        rf"(?:set|created|added|scheduled|started){_A_REMINDER}",
        "remind|alarm|timer",
    ),
    "change_reminder": (
        rf"(?:cancel|snooze|move|delete|reschedule){_A_REMINDER}",
        rf"(?:cancell?ed|snoozed|moved|deleted){_A_REMINDER}",
        "remind|alarm|timer",
    ),
    "list_reminders": (
        r"(?:check|list|look at|pull up) (?:your|the) (?:reminders|alarms|timers)",
        "checked your reminders",
        "remind",
    ),
    "search_notes": (
        r"(?:search|check|look (?:in|at|through)) (?:your|the|their) notes",
        r"(?:searched|checked|looked (?:in|through)) your notes",
        "notes",
    ),
    "search_history": (
        r"(?:search|check|look (?:in|at|through)) (?:our|the|your) (?:\w+ )?(?:history|conversations|chats)",
        r"searched our (?:\w+ )?(?:history|conversations)",
        "history",
    ),
    "web_search": (
        r"search (?:the web|online|the internet|for)\b|do an? (?:quick |web )*search|look (?:it|that|this) "
        r"up\b|look up\b|check online|google\b",
        r"searched (?:the web|online|the internet)|looked (?:it|that|this) up|checked online",
        "search",
    ),
    "get_datetime": (
        r"(?:check|get|look at) (?:the|today['’]s) (?:current )?(?:time|date|clock)\b",
        r"checked the (?:time|date|clock)\b",
        "date|time",
    ),
    "calculate": (
        r"use (?:the|my|a) calculator|(?:calculate|compute) (?:that|it|this)(?: for you| now)?(?=\W*$)",
        r"used (?:the|my|a) calculator",
        "calc",
    ),
    "remember_fact": (
        r"(?:remember|make a note of|note down|save) (?:that|this|it|your)\b(?! file)",
        r"(?:saved|stored|noted|added) (?:that|this|it)(?: (?:to|in) (?:my )?memory|(?=\W*$))",
        "fact|remem|remind|project",
    ),
    "forget_fact": (
        r"forget (?:that|this|it|about)\b",
        r"(?:forgotten|erased) (?:that|this|it)\b",
        "fact|forget",
    ),
}
_OTHER_NAMES = ("update_fact", "introspect", "self_status", "reflect_now")
_OFFER = re.compile(r"\?|\b(?:if|once|when|whenever|unless|next time|later)\b", re.IGNORECASE)
_DECLINED = re.compile(
    r"(?i)n't\b|\b(?:no|not|never|without|cannot|unnecessary|unavailable|instead of|rather than|could|can"
    r"|might)\b"
)
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\w))+[.!?]*")
_WAITING = r"(?i)\s*(?:(?:one|just a|give me a) (?:moment|sec\w*)|hold on|please wait|stand by)?\W*"


@lru_cache(maxsize=128)
def _promise(name: str, *, or_claim: bool = False) -> re.Pattern[str]:
    by_name = rf"(?:use|call|run|try|invoke) (?:the )?`?{re.escape(name)}\b"
    promise, claim, _ = _STEPS.get(name, (by_name, by_name, ""))
    return re.compile(rf"{_WILL}(?:{by_name}|{promise})" + f"|{_HAVE}(?:{claim})" * or_claim, re.IGNORECASE)


def _statements(text: str) -> Iterator[re.Match[str]]:
    """An offer, a question or a condition is no promise."""
    return (sentence for sentence in _SENTENCE.finditer(text) if not _OFFER.search(sentence[0]))


def announced_step(reply: str, tools: Collection[str]) -> str | None:
    """The tool of a step that the reply ends on, with nothing after it but such words as "One moment"."""
    for sentence in _statements(reply):
        if re.fullmatch(_WAITING, reply[sentence.end() :]):
            found = ((match.start(), name) for name in tools if (match := _promise(name).search(sentence[0])))
            if first := min(found, default=None):
                return first[1]
    return None


def claims_to(text: str, tools: Collection[str]) -> bool:
    """Whether it promises or claims the step of one of these tools."""
    return any(_promise(name, or_claim=True).search(each[0]) for each in _statements(text) for name in tools)


def unkept(
    text: str, called: Collection[str], offered: Collection[str], asked: str
) -> Iterator[tuple[int, int]]:
    """Where the text names, promises or claims a step for which no tool was called."""
    left = [
        name
        for name in dict.fromkeys([*_STEPS, *_OTHER_NAMES, *offered])
        if name not in called
        and not (name in _STEPS and any(re.search(_STEPS[name][2], each) for each in called))
    ]
    for sentence in _statements(text):
        words, personal = sentence[0], re.search(r"(?i)\b(?:I|let)\b", sentence[0])
        for name in left:
            match = _promise(name, or_claim=True).search(words) if personal else None
            if not match and name in words and name not in asked and not _DECLINED.search(words):
                match = re.search(rf"\b{re.escape(name)}\b" + r"(?=\(| tool|`)" * ("_" not in name), words)
            if match:
                yield sentence.start() + match.start(), sentence.start() + match.end()
