"""What a message needs: a tool, some thought, the user's notes, or only an answer.

A small model that is shown tools stops conversing. So it is first asked this, and is then shown only what it
needs.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from engine.language.numbers import plain
from engine.language.time_phrases import find_phrases
from engine.language.words import sentences, shortened, stems
from engine.prompt.probed_odds import ProbedOdds
from engine.prompt.questions import Odds, Question, question
from engine.tools.tool import Tool
from engine.tools.toolbox import ACTING, OWN
from engine.types import Message

_TOOLS: dict[str, tuple[str, ...]] = {
    "chat": (),
    "sharing": (),
    "math": ("calculate",),
    "clock": ("get_datetime",),
    "calendar": ("get_datetime",),
    "alert": ("set_reminder",),
    "agenda": ("list_reminders",),
    "move": ("change_reminder",),
    "cancel": ("change_reminder",),
    "save": ("remember_fact",),
    "forget": ("forget_fact",),
    "project": ("update_project",),
    "history": ("search_history",),
    "confidence": ("introspect",),
    "web": ("web_search",),
    "weather": ("web_search",),
    "file": ("read_file", "edit_file"),
}
_SET_APART = "app_"
"""Goes before a plugin's tool whose name starts as one of those words does."""
_PLAIN = ("chat", "sharing", "general", "write")
_WITH_NO_TOOL = ("chat", "sharing", "personal")
_TO_READ, _TO_ACT, _RUNNER_UP, _SURE = 0.5, 0.6, 0.15, 0.9  # odds
_MAY_ACT, _MAY_BE_ASKED, _MAY_BE_PERSONAL, _MAY_BE_DATED = 0.1, 0.25, 0.1, 0.1
_WANTED = 0.35  # the odds of a yes, when the model is asked whether the user wants something done
_BEYOND_DOUBT = 0.98  # by the probes
_AN_ANSWER = 4  # words
_MESSAGE, _REPLY, _ABOUT = 300, 160, 90  # characters


@dataclass(frozen=True)
class Need:
    word: str = ""
    """Empty if the model was not asked, or gave no answer."""
    tools: tuple[str, ...] = ()
    odds: Odds = field(default_factory=dict)

    @property
    def plain(self) -> bool:
        return self.word in _PLAIN

    @property
    def may_be_a_question(self) -> bool:
        """Of the sort that a note could answer."""
        asking = sum(self.odds.get(word, 0) for word in ("personal", "general", "summary", "think", "math"))
        return asking >= _RUNNER_UP and not ACTING & set(self.tools)

    @property
    def may_be_personal(self) -> bool:
        """A question about somebody is easily taken for general knowledge."""
        return self.word == "personal" or self.odds.get("personal", 0) >= _MAY_BE_PERSONAL

    @property
    def turns_on_the_date(self) -> bool:
        return self.odds.get("calendar", 0) >= _MAY_BE_DATED

    @property
    def only_talk(self) -> bool:
        """The reply will make no claim about the world, in whatever language."""
        return self.word in ("chat", "sharing", "write") and bool(self.odds) and not self.may_be_a_question

    @property
    def sure(self) -> bool:
        return self.word in self.odds and _odds_of(self.word, self.odds) >= _SURE

    @property
    def beyond_doubt(self) -> bool:
        return isinstance(self.odds, ProbedOdds) and self.odds.get(self.word, 0) >= _BEYOND_DOUBT

    @property
    def near_an_action(self) -> bool:
        """The message is enough like a request that she may speak as if she had met it."""
        return self.word == "outside" or _odds_of_acting(self.odds) >= _MAY_ACT


def needs_question(offered: Mapping[str, Tool]) -> Question:
    """It changes only with the settings.

    A plugin's tool is a word of its own. It may tell the weather, or run an errand.
    """
    asked = question("needs")
    more = {word: about for word, about in asked.optional.items() if _TOOLS[word][0] in offered}
    plugins = {
        _SET_APART * name.lower().startswith((*asked.words, *asked.optional)) + name: shortened(
            tool.spec.description, _ABOUT
        )
        for name, tool in offered.items()
        if name not in OWN
    }
    if stems(" ".join([*plugins, *plugins.values()]).replace("_", " ")) & stems("weather forecast"):
        asked = asked.without("weather")
    return (asked.without("outside") if plugins else asked).with_words(more | plugins)


def tools_for_errands(offered: Mapping[str, Tool]) -> dict[str, tuple[str, ...]]:
    return {word: _TOOLS[word] for word in ("web", "file") if _TOOLS[word][0] in offered}


def lead_in(exchange: Sequence[Message], text: str) -> str:
    """What the message may answer or finish, from the last exchange. Any other is judged better alone."""
    if not exchange or not (reply := exchange[-1]).text:
        return ""
    if reply.context.get("offered") and len(exchange) == 2 and len(text.split()) <= _AN_ANSWER:
        return f"{shortened(exchange[0].text, _REPLY)}\n(You said: Shall I do that?)\n"
    unfinished = any(use.status == "failed" for use in reply.tools)
    if not unfinished and len(text.split()) > _AN_ANSWER:
        return ""
    if unfinished or "?" in reply.text[-_REPLY:]:
        return f"(You said: {shortened(reply.text[sentences(reply.text)[-1][0] :], _REPLY)})\n"
    return f"{shortened(exchange[0].text, _REPLY)}\n" * (
        len(exchange) == 2 and not reply.tools and _timed(text)
    )


def _timed(text: str) -> bool:
    return bool(find_phrases(plain(text).text))


def both_ends(text: str, most: int = _MESSAGE) -> str:
    """What a long message asks is said at its start or its end."""
    return text if len(text) <= 2 * most else f"{text[:most]} … {text[-most:]}"


def need_from(odds: Odds, offered: Mapping[str, Tool], ruled_out: Collection[str] = ()) -> Need:
    """With tools `ruled_out`, it is the runner-up."""
    left = [word for word in odds if not set(ruled_out) & set(_TOOLS.get(word, ()))]
    if not left:
        return Need("chat" if odds else "", (), odds)
    word = max(left, key=lambda each: (_odds_of(each, odds), odds[each]))
    names = (
        name
        for each in _alike(word, odds)
        for name in _TOOLS.get(each, (each, each.removeprefix(_SET_APART)))
    )
    tools = tuple(dict.fromkeys(name for name in names if name in offered))
    likely = _odds_of_acting(odds) >= _TO_ACT if ACTING & set(tools) else _odds_of(word, odds) >= _TO_READ
    if tools and not (likely and _odds_of(word, odds) >= _RUNNER_UP):
        talk = max((each for each in odds if each in _WITH_NO_TOOL), key=odds.__getitem__, default="chat")
        return Need(talk if odds.get(talk, 0) >= _RUNNER_UP else "chat", (), odds)
    return Need(word, tools, odds)


def in_doubt(need: Need) -> bool:
    """Whether to ask if the user wants something done. A plan with a time is easily taken for a request."""
    if "set_reminder" in need.tools:
        return not need.beyond_doubt
    return not need.tools and need.word != "outside" and _odds_of_acting(need.odds) >= _MAY_BE_ASKED


def confirmed(need: Need, wanted: Odds, offered: Mapping[str, Tool]) -> Need:
    """After that question. With no answer, the need stands."""
    yes = wanted.get("yes", 0) >= _WANTED
    if not wanted or yes == bool(need.tools):
        return need
    if not yes:
        written = need.odds.get("write", 0) >= max(need.odds.get("sharing", 0), _RUNNER_UP)
        return Need("write" if written else "sharing", (), need.odds)
    acting = {word: p for word, p in need.odds.items() if ACTING & set(_TOOLS.get(word, ()))}
    found = need_from({word: p / sum(acting.values()) for word, p in acting.items()}, offered)
    return Need(found.word, found.tools, need.odds) if found.tools else need


def _alike(word: str, odds: Odds) -> list[str]:
    """Words for the same tool or for talk, and plugins whose names start alike, and so share their odds."""
    return [
        each for each in odds if odds[each] == odds[word] or _TOOLS.get(each, each) == _TOOLS.get(word, word)
    ]


def _odds_of_acting(odds: Odds) -> float:
    return sum(p for word, p in odds.items() if ACTING & set(_TOOLS.get(word, ())))


def _odds_of(word: str, odds: Odds) -> float:
    return sum(odds[each] for each in _alike(word, odds))
