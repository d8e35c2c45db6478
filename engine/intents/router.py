"""The router: rules first, then the nearest example phrase.

It generates nothing, changes nothing, and may abstain.
"""

import re
import threading
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import cast

from engine.intents.commands import about_luna, sums, tarot, unsupported
from engine.intents.commands.dates import DateQuestions
from engine.intents.commands.forget import ForgetCommands
from engine.intents.commands.learning import LearningCommands
from engine.intents.commands.memory_questions import MemoryQuestions
from engine.intents.commands.projects import ProjectCommands
from engine.intents.commands.remember import RememberCommands
from engine.intents.commands.reminders.create import CreateReminder
from engine.intents.commands.reminders.detect import ReminderRequest
from engine.intents.commands.reminders.manage import ManageReminders
from engine.intents.example_classifier import ExampleClassifier
from engine.intents.intent import CommandContext, Intent, Outcome, Utterance, saying
from engine.intents.non_factual import is_about_her, is_creative
from engine.intents.safety import despair, emergency
from engine.intents.safety.classifier import DangerClassifier
from engine.language.numbers import plain
from engine.memory.actions import Actions
from engine.memory.conversations import Conversations
from engine.persona.persona import Persona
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
Reader = Callable[[Utterance], Intent | None]


def _urgent(text: str, now: datetime) -> Intent | None:
    """A long message is read at both ends."""
    ends = dict.fromkeys([text.strip()[:LONGEST_COMMAND], text.strip()[-LONGEST_COMMAND:]])
    return next(filter(None, (emergency.read(Utterance(plain(each), now)) for each in ends)), None)


def _using(memory: str, read: Reader) -> Reader:
    return lambda utterance: (route := read(utterance)) and replace(route, uses=route.uses or memory)


class Router:
    def __init__(
        self,
        tools: Toolbox,
        actions: Actions,
        conversations: Conversations,
        classifier: ExampleClassifier,
        danger: DangerClassifier,
        learning: LearningCommands,
    ) -> None:
        self._classifier = classifier
        self._danger = danger
        self._cold = ["Remind me to go tomorrow at 9", "Why is my tea so bitter?", "I had a long day."]
        self._tools = tools
        self._actions = actions
        self._setting, self._keeping = CreateReminder(tools.reminders), ManageReminders(tools.reminders)
        self._conversations = conversations
        remembering = RememberCommands(tools.facts)
        forgetting = ForgetCommands(tools.facts)
        on_facts = partial(_using, "facts")
        self._remember, self._forget = on_facts(remembering.read), on_facts(forgetting.read)
        dates = DateQuestions(tools.dates)
        self._readers: list[Reader] = [
            self._setting.complete,
            self._keeping.follow_up,
            self._undo,
            learning.read,
            on_facts(forgetting.follow_up),
            on_facts(remembering.corrected),
            partial(about_luna.read, tools.introspection),
            self._forget_or_cancel,
            on_facts(ProjectCommands(tools.projects).read),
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
            on_facts(MemoryQuestions(tools.facts, tools.lookups, conversations, dates).read),
            self._keeping.agenda,
            sums.read_story,
            self._search,
            self._setting.name,
            *[on_facts(remembering.stated)] * (not tools.guest),
            on_facts(remembering.supplied),
            unsupported.read,
            self._by_example,
        ]

    def route(
        self, text: str, now: datetime, previous: Message | None = None, persona: Persona | None = None
    ) -> Intent:
        """`previous` is her reply just before, whose question this message may answer."""
        if persona and persona.task:
            urgent_too = emergency.IF_URGENT * bool(_urgent(text, now))
            return Intent("skill", factual=False, caution=despair.caution(text) or urgent_too)
        if len(text) <= LONGEST_COMMAND and (first := despair.at_once(text)):
            return first
        try:
            route = self._route(text, now, previous)
        except IndexLostError:  # her facts are indexed again as they are asked for
            route = self._route(text, now, previous)
        if self._tools.guest and route.act and (route.reworded or route.kind in _PERSONAL):
            route = Intent() if route.partly else saying(route.kind, _NOT_FOR_GUESTS)
        elif route.uses and persona and route.uses not in persona.memory:
            only_chat = route.partly or route.kind == "small_talk"
            route = Intent() if only_chat else saying(route.kind, _NOT_FOR_PERSONA)
        if not route.advises and (urgent := _urgent(text, now)):
            # A few words may only look like something else. More may quote a danger, and a command is done.
            at_once = len(text) <= _A_CRY and not route.act
            route = urgent if at_once else replace(route, caution=emergency.IF_URGENT)
        about_her = route.kind == "open" and is_about_her(text)
        caution = despair.caution(text) or route.caution
        return replace(route, caution=caution, factual=not (about_her or is_creative(text)))

    def caution(self, text: str, route: Intent) -> str:
        """What follows the answer. This may need the embedder, so it waits until the answer is written."""
        # A long farewell may be more than small talk.
        telling = route.kind != "small_talk" or len(text.split()) > _GREETING
        if route.caution or route.act or not telling or is_creative(text):
            return route.caution
        label = self._danger.label(text.strip())
        return CAUTIONS[label] if label else ""

    def warm(self, now: datetime, stop: threading.Event) -> None:
        """Compile its hundreds of patterns, so that the first message need not. Routing changes nothing."""
        while self._cold and not stop.is_set():
            self.route(self._cold.pop(), now)

    def _route(self, text: str, now: datetime, previous: Message | None) -> Intent:
        told = text.lower().startswith(("remind me to ", "remember that ", "remember my "))
        utterance = Utterance(plain(text.strip()[:LONGEST_COMMAND]), now, previous)
        if _CODE.search(text[:LONGEST_COMMAND]) and not told:
            return Intent("code")
        if len(text) > LONGEST_COMMAND:
            return Intent()
        if previous and now - datetime.fromisoformat(previous.time) <= CONTEXT_LASTS:
            asked = self._conversations.thread(previous.parent, 1)
            utterance = replace(
                utterance, context=previous.context, previous_question=asked[0].text if asked else ""
            )
        if _PROGRAMMING.search(utterance.words) and not utterance.words.startswith("remind me"):
            return self._remember(utterance) or self._forget(utterance) or Intent("code")
        return next((route for read in self._readers if (route := read(utterance))), Intent())

    def _forget_or_cancel(self, utterance: Utterance) -> Intent | None:
        """ "Forget about the dentist" means a reminder if one fits, and otherwise perhaps a fact."""
        reminders, route = self._tools.reminders, self._keeping.read(utterance)
        if (
            route
            and utterance.words.startswith("forget ")
            and not re.search("remind|alarm|timer", utterance.words)
        ):
            what = re.sub(r"^forget (?:about )?", "", utterance.words)
            return (
                route
                if reminders.matching(what, reminders.store.open())
                else self._forget(utterance) or route
            )
        return route

    def _undo(self, utterance: Utterance) -> Intent | None:
        if not re.fullmatch(_UNDO, utterance.words):
            return None
        done = (
            [each for each in self._actions.of(utterance.previous.id) if not each.undone]
            if utterance.previous
            else []
        )
        if not done:
            return (
                saying("open", "My last reply changed nothing, so there is nothing to undo.")
                if "undo" in utterance.words
                else None
            )

        def act(command: CommandContext) -> Outcome:
            def undo() -> str:
                return "\n".join(
                    f"I've taken this back: {self._actions.undo(each.id).text}" for each in reversed(done)
                )

            return Outcome(command.use("undo", {}, undo))

        kinds: dict[str, Kind] = {"about": "reminder", "fact": "memory", "project": "project"}
        return Intent(
            next((kind for key, kind in kinds.items() if key in utterance.context), "open"), act=act
        )

    def _search(self, utterance: Utterance) -> Intent | None:
        asked = _SEARCH.fullmatch(utterance.words)
        if not asked:
            return None
        query = utterance.source(*asked.span(1 if asked[1] else 2))

        def act(command: CommandContext) -> Outcome:
            found = command.use(
                "web_search", {"query": query}, lambda: self._tools.web.web_search(command, query)
            )
            return Outcome(found)

        return Intent(act=act, reworded=True)

    def _by_example(self, utterance: Utterance) -> Intent | None:
        """Nearness alone never changes anything: at most it shows the list, or asks."""
        label = self._classifier.label(utterance.plain.original)
        if label == "help":
            return saying("self", about_luna.CAN_DO)
        if label == "reminder_list":
            return self._keeping.listing(utterance) if re.search(_RECALLING, utterance.words) else None
        if label == "reminder_set":
            return (
                self._setting.settle(ReminderRequest(), utterance)
                if re.search(_WISHING, utterance.words)
                else None
            )
        return Intent(cast(Kind, label)) if label else None
