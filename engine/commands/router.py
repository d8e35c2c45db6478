"""The router: rules first, then the bank of examples.

It generates nothing, changes nothing, and may abstain.
"""

import re
import threading
from collections.abc import Callable, Container
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import cast

from engine.commands import beyond, despair, emergency, itself, sums, tarot
from engine.commands.bank import Bank
from engine.commands.chatter import is_about_her, is_creative
from engine.commands.dates import DateQuestions
from engine.commands.forgetting import Forgetting
from engine.commands.keeping import Keeping
from engine.commands.learning import Learning
from engine.commands.projects import ProjectTalk
from engine.commands.recalling import Recalling
from engine.commands.remembering import Remembering
from engine.commands.route import Doer, Heard, Outcome, Route, saying
from engine.commands.setting import Setting
from engine.commands.urgency import Urgency
from engine.commands.wishes import Wish
from engine.language.numbers import plain
from engine.memory.actions import Actions
from engine.memory.conversations import Conversations
from engine.persona.capsule import MEMORIES
from engine.search.database import IndexLostError
from engine.tools.toolbox import Toolbox
from engine.types import Kind, Message

LONGEST_COMMAND = 2000
CONTEXT_LASTS = timedelta(minutes=30)
_CODE = re.compile(
    r"```|^\s*(?:def \w+\(|class \w+[(:]|import [\w.]+(?: as \w+)?;?$|from [\w.]+ import |#include\b"
    r"|(?:const|let|var) \w+ ?=|function ?\w*\("
    r"|SELECT .+ FROM |Traceback \(most|(?:sudo|git|npm|pip|docker) [a-z-]+ |</?[a-z]+[ >].*>)|[;{]\s*\n"
    r"|\)\s*(?:=>|\{)|\w\.\w+\(.*\)"
    r"|\b(?!sqrt|cbrt|log|ln|sin|cos|tan|abs|exp|min|max|mean|round|floor|ceil|factorial|a(?:sin|cos|tan))[a-zA-Z_]{3,}\((?!s\))[^)]*\)",
    re.MULTILINE,
)
_LANGUAGES = (
    r"(?:python|javascript|typescript|java|c\+\+|c#|rust|golang|kotlin|php|sql|bash|powershell|html|css"
    r"|react|regex|cron|arduino|node\.?js)"
)
_PROGRAMMING = re.compile(
    rf"\b(?:in|using|with) {_LANGUAGES}(?![\w+#])(?! (?:island|time))|\b{_LANGUAGES} "
    r"(?:code|script|function|program|class|query|error|timer|job|hook|app)"
    r"|\b(?:write|fix|debug|refactor|implement|review) (?:me )?(?:an?|this|my|the|some) "
    r"(?:\w+ )?(?:function|code|regex|unit test)\b"
)
_SEARCH = re.compile(
    r"(?:search (?:the (?:web|internet)|online|on the (?:web|internet))|(?:do an? )?web search|look "
    r"(?:it )?up online|look online|google(?! (?:is|has|was|maps|says)\b)):? (?:for |about )?(.+)"
    r"|(?:search(?: for)?|look up) (.+) (?:online|on the (?:web|internet))"
)
_UNDO = (
    r"(?:no,? |actually,? |wait,? )*(?:undo(?: that| it| this)?|take (?:that|it) back|revert that|scratch "
    r"that|put it back)"
)
_RECALLING = (
    r"\b(?:rememb|forg[eo]t|recall|in mind)"
    r"|\b(?:what|which|any|some|did|have|was|is|am|tell|show|read|list).*\b(?:remind|alarm|timer)"
)
_WISHING = r"\bremind(?:er|ed|ing)\b"
_PERSONAL = ("reminder", "memory", "project")
_NOT_FOR_GUESTS = "Guest mode is on, so I keep nothing and look nothing up."
CAUTIONS = {"urgent": emergency.IF_URGENT, "despair": despair.AFTERWARDS}
_NOT_FOR_PERSONA = (
    "That is not available to this persona. Switch to Luna, or allow it in the persona's memory."
)
_A_CRY = 200  # characters
_GREETING = 4  # words
_SKILLS = (tarot.read,)
Reader = Callable[[Heard], Route | None]


def _urgent(text: str, now: datetime) -> Route | None:
    """A long message is read at both ends."""
    ends = dict.fromkeys([text.strip()[:LONGEST_COMMAND], text.strip()[-LONGEST_COMMAND:]])
    return next(filter(None, (emergency.read(Heard(plain(each), now)) for each in ends)), None)


def sure_caution(text: str, now: datetime) -> str:
    """What rules alone add to an answer, whoever gives it."""
    return despair.caution(text) or emergency.IF_URGENT * bool(_urgent(text, now))


def _using(memory: str, read: Reader) -> Reader:
    return lambda heard: (route := read(heard)) and replace(route, uses=route.uses or memory)


class Router:
    def __init__(
        self,
        tools: Toolbox,
        actions: Actions,
        conversations: Conversations,
        bank: Bank,
        urgency: Urgency,
        learning: Learning,
    ) -> None:
        self._bank = bank
        self._urgency = urgency
        self._cold = ["Remind me to go tomorrow at 9", "Why is my tea so bitter?", "I had a long day."]
        self._tools = tools
        self._actions = actions
        self._setting, self._keeping = Setting(tools.reminders), Keeping(tools.reminders)
        self._conversations = conversations
        remembering, forgetting, on_facts = (
            Remembering(tools.facts),
            Forgetting(tools.facts),
            partial(_using, "facts"),
        )
        self._remember, self._forget = on_facts(remembering.read), on_facts(forgetting.read)
        dates = DateQuestions(tools.dates)
        self._readers: list[Reader] = [
            self._setting.complete,
            self._keeping.follow_up,
            self._undo,
            learning.read,
            on_facts(forgetting.follow_up),
            on_facts(remembering.corrected),
            partial(itself.read, tools.mirror),
            self._forget_or_cancel,
            on_facts(ProjectTalk(tools.projects).read),
            self._setting.read,
            self._keeping.asked_for_list,
            self._remember,
            self._forget,
            emergency.read,
            dates.read,
            sums.carry_on,
            sums.read_sum,
            sums.read_conversion,
            *_SKILLS,
            on_facts(Recalling(tools.facts.facts, tools.lookups, conversations, dates).read),
            self._keeping.agenda,
            sums.read_story,
            self._search,
            self._setting.name,
            *[on_facts(remembering.stated)] * (not tools.guest),
            on_facts(remembering.supplied),
            beyond.read,
            self._by_example,
        ]

    def route(
        self, text: str, now: datetime, previous: Message | None = None, memory: Container[str] = MEMORIES
    ) -> Route:
        """`previous` is her reply just before, whose question this may answer. `memory` is the persona's."""
        if len(text) <= LONGEST_COMMAND and (first := despair.at_once(text)):
            return first
        try:
            route = self._route(text, now, previous)
        except IndexLostError:  # her facts are indexed again as they are asked for
            route = self._route(text, now, previous)
        if self._tools.guest and route.act and (route.reworded or route.kind in _PERSONAL):
            route = Route() if route.partly else saying(route.kind, _NOT_FOR_GUESTS)
        elif route.uses and route.uses not in memory:
            only_chat = route.partly or route.kind == "small_talk"
            route = Route() if only_chat else saying(route.kind, _NOT_FOR_PERSONA)
        if not route.advises and (urgent := _urgent(text, now)):
            # A few words may only look like something else. More may quote a danger, and a command is done.
            at_once = len(text) <= _A_CRY and not route.act
            route = urgent if at_once else replace(route, caution=emergency.IF_URGENT)
        about_her = route.kind == "open" and is_about_her(text)
        caution = despair.caution(text) or route.caution
        return replace(route, caution=caution, factual=not (about_her or is_creative(text)))

    def caution(self, text: str, route: Route) -> str:
        """What follows the answer. This may need the embedder, so it waits until the answer is written."""
        # A long farewell may be more than small talk.
        telling = route.kind != "small_talk" or len(text.split()) > _GREETING
        if route.caution or route.act or not telling or is_creative(text):
            return route.caution
        label = self._urgency.label(text.strip())
        return CAUTIONS[label] if label else ""

    def warm(self, now: datetime, stop: threading.Event) -> None:
        """Compile its hundreds of patterns, so that the first message need not. Routing changes nothing."""
        while self._cold and not stop.is_set():
            self.route(self._cold.pop(), now)

    def _route(self, text: str, now: datetime, previous: Message | None) -> Route:
        told = text.lower().startswith(("remind me to ", "remember that ", "remember my "))
        heard = Heard(plain(text.strip()[:LONGEST_COMMAND]), now, previous)
        if _CODE.search(text[:LONGEST_COMMAND]) and not told:
            return Route("code")
        if len(text) > LONGEST_COMMAND:
            return Route()
        if previous and now - datetime.fromisoformat(previous.time) <= CONTEXT_LASTS:
            asked = self._conversations.thread(previous.parent, 1)
            heard = replace(heard, context=previous.context, previous_question=asked[0].text if asked else "")
        if _PROGRAMMING.search(heard.words) and not heard.words.startswith("remind me"):
            return self._remember(heard) or self._forget(heard) or Route("code")
        return next((route for read in self._readers if (route := read(heard))), Route())

    def _forget_or_cancel(self, heard: Heard) -> Route | None:
        """ "Forget about the dentist" means a reminder if one fits, and otherwise perhaps a fact."""
        reminders, route = self._tools.reminders, self._keeping.read(heard)
        if route and heard.words.startswith("forget ") and not re.search("remind|alarm|timer", heard.words):
            what = re.sub(r"^forget (?:about )?", "", heard.words)
            return route if reminders.matching(what, reminders.store.open()) else self._forget(heard) or route
        return route

    def _undo(self, heard: Heard) -> Route | None:
        if not re.fullmatch(_UNDO, heard.words):
            return None
        done = (
            [each for each in self._actions.of(heard.previous.id) if not each.undone]
            if heard.previous
            else []
        )
        if not done:
            return (
                saying("open", "My last reply changed nothing, so there is nothing to undo.")
                if "undo" in heard.words
                else None
            )

        def act(doer: Doer) -> Outcome:
            def undo() -> str:
                return "\n".join(
                    f"I've taken this back: {self._actions.undo(each.id).text}" for each in reversed(done)
                )

            return Outcome(doer.use("undo", {}, undo))

        kinds: dict[str, Kind] = {"about": "reminder", "fact": "memory", "project": "project"}
        return Route(next((kind for key, kind in kinds.items() if key in heard.context), "open"), act=act)

    def _search(self, heard: Heard) -> Route | None:
        asked = _SEARCH.fullmatch(heard.words)
        if not asked:
            return None
        query = heard.source(*asked.span(1 if asked[1] else 2))

        def act(doer: Doer) -> Outcome:
            found = doer.use("web_search", {"query": query}, lambda: self._tools.web.web_search(doer, query))
            return Outcome(found)

        return Route(act=act, reworded=True)

    def _by_example(self, heard: Heard) -> Route | None:
        """Nearness alone never changes anything: at most it shows the list, or asks."""
        label = self._bank.label(heard.plain.original)
        if label == "reminder_list":
            return self._keeping.listing(heard) if re.search(_RECALLING, heard.words) else None
        if label == "reminder_set":
            return self._setting.settle(Wish(), heard) if re.search(_WISHING, heard.words) else None
        return Route(cast(Kind, label)) if label else None
