"""Being told to remember or correct something, and statements that are plainly worth keeping."""

import re
from dataclasses import replace

from engine.intents.commands.forget import MOST_CHOICES, just_learned, numbered, spoken_of
from engine.intents.intent import CommandContext, Intent, Outcome, Utterance, saying, use_for
from engine.language.conflicts import revalued
from engine.language.kinds import shape
from engine.language.person import to_you
from engine.language.statements import Statement, clauses, statement
from engine.memory.fact_records import STATED, TOLD, Fact
from engine.memory.facts import Learned
from engine.tools.facts import FactTools

_REMEMBER = re.compile(
    r"(?:(?:always |do )?remember|memori[sz]e|(?:keep|bear) in mind|(?:make|take) a note(?: of)?"
    r"|note(?= that|:| down)"
    r"(?: down)?|(?:don't|do not|never) forget|you should know|for future reference|save this(?: fact)?"
    r"|i want you to know)(?: this| the following| for (?:me|later|next time))?(?:[,:]| -)? (?:that "
    r"|(?=\S))(?P<what>.+)"
    r"|(?P<before>.+?)[,.!;]+ (?:so )?(?:please )?(?:remember|don't forget) (?:that|this|it)"
)
_THEN_ASKS = re.compile(
    r"[.,;!] (?:(?:so|now|and|then),? )?(?:what|which|how|where|why|can|could|should|any|please|write|give"
    r"|suggest"
    r"|recommend|tell|find|help|make|list|show|explain)\b"
)
_NOT_A_FACT = (
    r"(?:to|you|your|when|what|how|why|who|whether|if|me|the (?:time|day|days|good)|that time|those|about"
    r"|anything"
    r"|us)\b"
)
_CORRECTION = re.compile(
    r"(?P<no>(?:(?:no|nope|actually|sorry|wait|oops|correction)\b[,.:! ]*)*)"
    r"(?:(?:it|that|they|he|she|(?:his|her|its) name)(?:(?:'s|'ve| has| have| was| got)? (?:been |just "
    r"|now )?"
    r"(?P<moved>moved|changed|switched|rescheduled) to|(?:'?s|'re| is| are)(?P<now> now| actually)?)"
    r"|(?P<meant>make (?:that|it)|i meant|change (?:it|that) to)|(?<=[, ])) ?(?P<value>.+?)(?P<after> now"
    r"| instead| these days)?"
    r"(?:,? not .+)?"
)


class RememberCommands:
    def __init__(self, tools: FactTools) -> None:
        self._tools = tools
        self._facts = tools.facts

    def stated(self, utterance: Utterance) -> Intent | None:
        """A message that is nothing but lasting statements."""
        texts = [
            each
            for each in clauses(utterance.plain.original)
            if statement(each).text.lower() not in ("", "luna")
        ]
        if not 0 < len(texts) <= MOST_CHOICES or "?" in utterance.plain.text:
            return None
        said = list(map(self._facts.read, texts))
        # "The party is on Friday now" is kept only if it changes something that she knows.
        if all(each.sure or (each.changed and self._replaces(each)) for each in said):
            return self._learning(texts, STATED, reworded=True)
        return None

    def _replaces(self, said: Statement) -> bool:
        return any(fact.status == "active" and how == "replaces" for fact, how in self._facts.weigh(said))

    def supplied(self, utterance: Utterance) -> Intent | None:
        """The answer to "what should I remember?", if no other reader has a use for the message."""
        opens = re.match(
            r"(?:i|i'm|i've|my|our|we|the)\b|[\w']+ (?:\w+ )?(?:is|are|has|was)\b", utterance.words
        )
        if (
            not utterance.context.get("to_remember")
            or _is_question(utterance.plain.text)
            or not _says_something(utterance.words)
        ):
            return None
        return (
            self._learning([utterance.source(0, len(utterance.words))], TOLD)
            if opens or not utterance.words.isascii()
            else None
        )

    def read(self, utterance: Utterance) -> Intent | None:
        asking = "?" in utterance.plain.text
        if re.fullmatch(r"remember (?:that|this|it)", utterance.words) and not asking:
            if utterance.previous_question and not _is_question(utterance.previous_question):
                return self._learning(_parts(utterance.previous_question), TOLD)
            return saying("memory", "What should I remember?", {"to_remember": True})
        if not (found := _REMEMBER.fullmatch(utterance.words)):
            return None
        start, end = found.span("what" if found["what"] else "before")
        request = _THEN_ASKS.search(utterance.words, start, end)
        end = request.start() if request else end
        what, text = utterance.words[start:end], utterance.source(start, end)
        if re.match(_NOT_A_FACT, what) and not statement(text).subject:
            return None
        if request:
            # "Note that the list is sorted. Now search it" sets a task, and tells nothing of the user.
            theirs = re.match(r"(?:i|my|we|our)\b", what) and _says_something(what)
            return replace(self._learning(_parts(text), TOLD), partly=True) if theirs else None
        if asking and not re.search(r"\b(?:can|could|will|would) (?:you|u)\b", utterance.plain.text):
            return None
        if _says_something(what) or statement(text).subject:
            return self._learning(_parts(text), TOLD)
        if re.match(r"(?:my|our) ", what) and not asking:
            return saying(
                "memory",
                f"Tell me {to_you(text)} in a sentence, and I'll remember it.",
                {"to_remember": True},
            )
        return None

    def _learning(
        self,
        texts: list[str],
        confidence: float,
        replacing: Fact | None = None,
        *,
        reworded: bool = False,
    ) -> Intent:
        def keep(command: CommandContext, text: str) -> tuple[Learned, str]:
            def learn() -> tuple[Learned, str]:
                learned = self._tools.learn(command, text, confidence, replacing)
                return learned, self._tools.report(learned, command)

            given = {"old": replacing.text, "new": text} if replacing else {"fact": text}
            return use_for(command, "update_fact" if replacing else "remember_fact", given, learn)

        def act(command: CommandContext) -> Outcome:
            kept = [
                keep(command, re.sub(r"^[a-z]+\b(?![.@/])", lambda word: word[0].capitalize(), text))
                for text in texts
            ]
            words = re.sub(r"\. I'll remember that ", ", and that ", " ".join(words for _, words in kept))
            return self._after(words, [learned for learned, _ in kept])

        return Intent("memory", act=act, reworded=reworded)

    @staticmethod
    def _after(words: str, learned: list[Learned]) -> Outcome:
        unsure = next((each for each in learned if each.rivals), None)
        if unsure is None:
            return Outcome(words, {"fact": learned[-1].fact.id})
        rivals = unsure.rivals[:MOST_CHOICES]
        question = f"You also told me that {to_you(rivals[0].text)}. Is that still true?"
        if len(rivals) > 1:
            question = f"Does it take the place of one of these?\n{numbered(rivals)}"
        context = {"fact": unsure.fact.id, "choices": [each.id for each in rivals], "to": "retire"}
        return Outcome(f"{words} {question}", context, final=True)

    def corrected(self, utterance: Utterance) -> Intent | None:
        """A correction of the fact that was just spoken of."""
        last = spoken_of(self._facts, utterance)
        found = _CORRECTION.fullmatch(utterance.words)
        if (
            not found
            or "?" in utterance.plain.text
            or not any(found[cue] for cue in ("no", "moved", "now", "meant", "after"))
        ):
            return None
        value = utterance.source(*found.span("value"))
        if last is None and found["moved"]:
            fresh = just_learned(self._facts, utterance)
            last = fresh if fresh and shape(value) and shape(value) == shape(fresh.said().value) else None
        if (
            last is None
            or len(value.split()) > 6
            or statement(value).subject
            or re.search(r"\b(?:i|you|not|my)\b", found["value"])
        ):
            return None
        old = last.said()
        if not _takes_the_place(value, old, outright=bool(found["moved"] or found["meant"])):
            return None
        text = revalued(old, value)
        return self._learning([text], TOLD, last) if text else None


def _is_question(text: str) -> bool:
    return bool(
        re.search(
            r"(?i)\?|^\W*(?:wh(?:at|en|ere|o|y|ich)s?|how|is|are|do|does|did|can|could|tell me)\b", text
        )
    )


def _says_something(words: str) -> bool:
    """ "The Alamo" only names something. Without a parser, a verb is known by its commonest forms."""
    verb = r"\b(?:is|are|am|was|were|has|have|had|will|can|i|i'm|we)\b|\w\w(?:s|ed) \w|[:=\d]"
    return not words.isascii() or len(words.split()) > 3 or (" " in words and bool(re.search(verb, words)))


def _parts(text: str) -> list[str]:
    """Each statement is a fact of its own, unless one leans on another."""
    told = re.split(r"(?i)[.!;] (?:also,? |and |please )*remember,? (?:that )?", text)
    parts = list(clauses(text)) if len(told) == 1 else told
    return parts if len(told) > 1 or all(statement(part).subject for part in parts) else [text]


def _takes_the_place(value: str, old: Statement, *, outright: bool) -> bool:
    """ "No, that's fine" corrects nothing: the new value has to be of the old one's sort, and no more."""
    bare = re.sub(r"(?i)^(?:(?:on|at|in|every|the|an?|called|named) )+", "", value)
    if sort := shape(value):
        sorts = {
            shape(piece) for piece in (old.value, *re.split(r" (?=at |on )", old.text), *old.text.split())
        }
        alone = sort in ("place", "name") or bool(shape(bare.split()[0]) or re.match(r"[A-Z\d]", bare))
        return alone and (sort in sorts or (sort == "name" and old.attribute == "name"))
    if shape(old.value) not in ("", "place"):
        return False
    named = re.match(r"[A-Z\d]", bare) and re.search(r"[A-Z\d]", old.value)
    return bool(named) or (outright and not value.lower().startswith("to "))
