"""Questions that her memory answers: from a fact, from past conversations, or from the notes."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

from engine.errors import InputError
from engine.intents.commands.dates import DateQuestions
from engine.intents.intent import CommandContext, Intent, Outcome, Utterance, saying
from engine.language.calendar import date_words
from engine.language.numbers import counted, plain
from engine.language.person import sentence, to_you
from engine.language.phrases import phrase
from engine.language.when import day_of, read_parts
from engine.language.words import shortened, stems
from engine.memory.conversations import Conversations
from engine.memory.fact_records import Fact
from engine.tools.facts import FactTools, asking_about
from engine.tools.lookups import Lookups

_LISTED, _ANSWERED = 15, 4
_EVERYTHING = (
    r"(?:(?:tell me |show me )?(?:what|everything)(?: do| have)? you (?:know|remember|learned"
    r"|learnt) about me"
    r"|what do you remember|what have i told you(?: about (?:me|myself))?|(?:list|show)(?: me)? (?:my|your"
    r"|all)(?: saved)? "
    r"(?:facts|memories))(?: so far)?"
)
_ABOUT = re.compile(
    r"(?:(?P<mine>what (?:do you (?:know|remember)) about (?=my |our )|what do you remember about )"
    r"|(?:what|when) (?:did|have) (?:i|we|you) (?:say|said|tell you|told you|tell me|decide|decided|discuss"
    r"|mention|talk)"
    r"(?: to you| to me)? (?:about|on|regarding) "
    r"|(?:did|have) (?:i|we) (?:ever |already )?(?:mention(?:ed)?|discuss(?:ed)?|talk(?:ed)? about|(?:tell"
    r"|told) you about) "
    r"|(?:do you )?remember when (?=i |we )"
    r"|(?P<history>(?:search|look in|look through|check) (?:my |our |the )?(?:chat |old |past )?(?:history"
    r"|chats?|conversations?) for ))"
    r"(?P<what>.+?)(?: (?:earlier|before|last time|the other day|yesterday|last week))?"
)
_LAST_TIME = (
    r"what (?:did|were) we (?:talk|talking|discuss|discussing|chat|chatting)(?: about)? (?:last time|before"
    r"|earlier|yesterday|last)"
)
_NOTES = r"(?:my|the) (?:notes?|vault|documents|docs|files)"
_IN_NOTES = re.compile(
    rf"(?:(?:search|check|look (?:in|through)) {_NOTES} (?:for|about)|(?:what|anything) (?:do|does|is in"
    rf"|'s in|in) {_NOTES}(?: say)? (?:about|on)"
    rf"|(?:according to|from|in|check|search) {_NOTES}[,:]?|do {_NOTES} (?:say|mention)(?: anything about)?) "
    r"(.+)"
    rf"|(?:(?:find|look up|search for) )(.+?) in {_NOTES}|((?:wh\w+|how)\b.+?),? (?:according to|in) my notes"
)
_LEAD = (
    r"(?:(?:do|did|can) you (?:still )?(?:know|remember|recall)|tell me|remind me(?: of)?|remember(?= my "
    r"|.*\?)) "
)
_ASKING = (
    r"(?:what|whats|when|where|who|which|how (?:old|many|much|tall)|am i|do i|did i|have i|is my|are my"
    r"|does my|my)\b"
)
_ADVICE = (
    r"\b(?:should|could|would|can|ought|best|better|good|recommend|why|wrong|next|mean|worth|need|think)\b"
)
_PAST = r"\b(?:before|previous(?:ly)?|used to|use to|my old|earlier|former(?:ly)?|last 1)\b"
_LOOK_UP = (
    r"(?:(?:what|when|who)(?:'s| is| are| was)|whats) my (?:[\w'-]+ ?){1,3}|where do i (?:live|work)"
    r"|how old am i"
    r"|what am i allergic to|my (?:[\w'-]+ ?){1,3}"
)
_NOT_LOOKED_UP = (
    r"\b(?:mistake|problem|issue|options?|move|error|point|purpose|fortune|horoscope|answer|score|question"
    r"|chances?)\b"
)


class MemoryQuestions:
    def __init__(
        self, tools: FactTools, lookups: Lookups, conversations: Conversations, dates: DateQuestions
    ) -> None:
        self._dates = dates
        self._facts, self._doubts = tools.facts, tools.doubts
        self._lookups = lookups
        self._conversations = conversations

    def read(self, utterance: Utterance) -> Intent | None:
        if re.fullmatch(_EVERYTHING, utterance.words):
            return self._everything()
        if re.fullmatch(_LAST_TIME, utterance.words):
            return Intent("memory", act=self._last_time, uses="episodes")
        found = _IN_NOTES.fullmatch(utterance.words)
        if found and (
            self._lookups.notes.folders.paths() or re.search(r"\bmy (?:notes|vault)\b", utterance.words)
        ):
            return self._in_notes(utterance.source(*found.span(found.lastindex or 1)))
        if (found := _ABOUT.fullmatch(utterance.words)) and stems(found["what"]):
            what = utterance.source(*found.span("what"))
            named = [] if found["history"] else self._facts.finder.described(what)
            named = [fact for fact in named if self._facts.finder.names(what, fact)]
            return self._telling(named[:_LISTED], told=True) if named else self._in_history(what)
        return self._countdown(utterance) or self._question(utterance)

    def _countdown(self, utterance: Utterance) -> Intent | None:
        """To a date that a fact holds."""
        if not (asked := self._dates.countdown(utterance)):
            return None
        what, words_for = asked
        facts = (
            self._facts.among([utterance.context["fact"]] if "fact" in utterance.context else [])
            if what in ("then", "that", "it")
            else self._facts.finder.answering(f"when is {what}")
        )
        if len(facts) != 1 or facts[0].status != "active":
            return None
        day = _day_in(facts[0], utterance.now.date())
        return self._answer(facts, words_for(day)) if day else None

    def _question(self, utterance: Utterance) -> Intent | None:
        lead = re.match(_LEAD, utterance.words)
        start = lead.end() if lead else 0
        asked = utterance.words[start:]
        only_past = re.search(_PAST, asked) and not stems(re.sub(rf"{_PAST}|\b(?:came|come|1)\b", "", asked))
        if only_past and "fact" in utterance.context:  # "and before that?"
            return self._past(self._facts.once_true(self._facts.before(utterance.context["fact"])))
        if (
            not re.match(_ASKING, asked)
            or re.search(_ADVICE, asked)
            or (asked.startswith("my ") and not lead)
        ):
            return None
        question, finder = utterance.source(start, len(utterance.words)), self._facts.finder
        if re.search(_PAST, asked) and (past := self._facts.once_true(finder.answering(question, "retired"))):
            return self._past(past)
        if not re.search(_PAST, asked.replace("my old", "")) and (found := finder.answering(question)):
            return self._telling(found[:_ANSWERED], told=not re.match(r"wh|how|my", asked))
        if re.fullmatch(_LOOK_UP, asked) and not re.search(_NOT_LOOKED_UP, asked):
            if named := finder.naming(question):
                return self._telling(named[:_ANSWERED], told=True)
            return Intent(
                "memory", unknown=phrase("not_known", "en"), unless=("search_history", "search_notes")
            )
        return None

    def _everything(self) -> Intent:
        known = list(dict.fromkeys([*self._facts.pinned(), *self._facts.all(limit=_LISTED)]))[:_LISTED]
        if not known:
            return saying("memory", "Nothing yet. Say “remember” and then anything, and I'll keep it.")
        more = self._facts.count() - len(known)
        lines = [
            f"• {sentence(to_you(fact.text))}" + " That may have changed." * bool(self._doubts.rival(fact))
            for fact in known
        ]
        return self._answer(
            known, "\n".join([*lines, *[f"The Memory screen has {more:,} more."] * bool(more)])
        )

    def _telling(self, facts: list[Fact], *, told: bool) -> Intent:
        said = [sentence(to_you(fact.text)) for fact in facts]
        said[0] = f"You told me that {to_you(facts[0].text)}." if told else said[0]
        return self._answer(facts, " ".join(said))

    def _past(self, facts: list[Fact]) -> Intent:
        if not facts:
            return saying("memory", "I know of nothing before that.")
        last = max(
            reversed(facts),
            key=lambda fact: (fact.until or "", not any(fact.successor == each.id for each in facts)),
        )
        day = date_words(datetime.fromisoformat(last.until or last.since).date())
        said, changed = re.subn(
            r"^(your [\w' -]+?) (is|are) ",
            lambda m: f"{m[1]} {'was' if m[2] == 'is' else 'were'} ",
            to_you(last.text),
        )
        return self._answer(
            [last], f"Until {day}, {said}." if changed else f"Until {day}, what I had was “{last.text}”."
        )

    def _answer(self, facts: list[Fact], words: str) -> Intent:
        """If one of them may have changed, she asks instead."""

        def act(command: CommandContext) -> Outcome:
            active = [each for each in facts if each.status == "active" and len(facts) <= _ANSWERED]
            for doubt in self._doubts.among(active, command.question):
                return Outcome(*asking_about(self._facts, doubt, command.question, command.language))
            self._facts.mention([fact.id for fact in facts], command.question.id)
            command.rely_on(facts)
            return Outcome(words, {"fact": facts[0].id} if len(facts) == 1 else {})

        return Intent("memory", act=act)

    def _in_history(self, what: str) -> Intent:
        def act(command: CommandContext) -> Outcome:
            return Outcome(
                command.use(
                    "search_history", {"query": what}, lambda: self._lookups.search_history(command, what)
                )
            )

        return Intent("memory", act=act, reworded=True, uses="episodes")

    def _last_time(self, command: CommandContext) -> Outcome:
        store, hidden = self._conversations, self._facts.hidden()
        others = [each for each in store.recent(limit=2) if each.id != command.question.conversation]
        thread = store.thread(store.leaf(others[0].id) if others else command.question.parent, 30)
        theirs = [
            each for each in thread if each.role == "user" and stems(each.text) and each.id not in hidden
        ]

        def look() -> str:
            if not theirs:
                return "We have not talked about anything else yet."
            day = date_words(datetime.fromisoformat(theirs[-1].time).date())
            command.quote(each.id for each in theirs[-3:])
            lines = [f"• {shortened(each.text, 120)}" for each in theirs[-3:]]
            return "\n".join(
                [f"On {day}, your last {counted(len(lines), 'message').removeprefix('1 ')} said:", *lines]
            )

        return Outcome(command.use("search_history", {"query": "last time"}, look))

    def _in_notes(self, what: str) -> Intent:
        lookups = self._lookups
        if not lookups.notes.folders.paths():
            none = saying("memory", "You have not given me any notes yet. Add a folder on the Memory screen.")
            return replace(none, uses="notes")

        def act(command: CommandContext) -> Outcome:
            command.use("search_notes", {"query": what}, lambda: lookups.search_notes(command, what))
            if not (passages := lookups.notes.still(command.sources)):
                return Outcome("Your notes don't say anything about that.", final=True)
            quote = lookups.quotes.best(what, passages)
            command.cite([quote.passage.source()], first=True)
            return Outcome(quote.words, {"step": quote.step} if quote.step else {})

        return Intent("memory", act=act, reworded=True, uses="notes")


def _day_in(fact: Fact, today: date) -> date | None:
    """The next time round for a birthday. Any other date is as it was meant when it was said."""
    said = fact.said()
    parts = read_parts(re.sub("^on ", "", plain(said.value).text)) or {}
    if not parts.keys() & {"day", "holiday", "pair"} or parts.keys() & {"repeat", "clash", "unclear", "bare"}:
        return None
    with suppress(InputError, ValueError, OverflowError):
        if any(part.endswith(("birthday", "anniversary")) for part in (said.subject, said.attribute)):
            return day_of({name: value for name, value in parts.items() if name != "year"}, today)
        return day_of(parts, datetime.fromisoformat(fact.since).date())
    return None
