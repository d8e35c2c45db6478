"""Holding a reply to the notes that it was given: it names them, or their own words join or replace it."""

import re

from engine.commands.route import Outcome
from engine.inference.seam import capable
from engine.language.numbers import listed, plain
from engine.language.words import stems
from engine.memory.conversations import Conversations
from engine.notes.notes import Notes, Passage
from engine.notes.quotes import Quotes
from engine.review.accounts import adds_up
from engine.review.claims import claims
from engine.review.confidence import confidence
from engine.turn.work import Work
from engine.types import Attempt

_BACKED_SHARE = 0.5  # of an answer's own words
_ASKS = re.compile(
    r"(?i)[?？吗哪何]|什么|か。?$|^\W*(?:(?:and|so|in|on|at|by|for|to|of|please)\s+)*(?:wh(?:at|en|ere|ich|om?|ose|y)|how|is|are|was|were|do|does|did"
    r"|tell me|remind me|name|list|step|next)\b"
)
_TASK = re.compile(
    r"(?i)\b(?:summari[sz]e|translate|rewrite|compare|should i|do you think|suggest|recommend|ideas?)\b"
)
_NOT_SAID = re.compile(
    r"(?i)\b(?:notes?|passages?|text|documents?)\b[^.]{0,30}(?:n['’]t|\bnot|\bnothing|\bno) (?:\w+ ){0,2}"
    r"(?:say|mention|state|contain|specify|include|give|provide|about|information)|\b(?:not|nothing"
    r"|no mention)\b[^.]{0,40}\bin (?:your|the) notes\b"
)


class Citing:
    def __init__(self, notes: Notes, quotes: Quotes, conversations: Conversations) -> None:
        self._notes = notes
        self._quotes = quotes
        self._conversations = conversations

    def quote(self, work: Work, *, or_closest: bool = True) -> Outcome | None:
        """The notes' own words, if the message asks something that a sentence could answer."""
        passages = work.passages or self._notes.still(work.sources)
        if not passages or not self._asks(work):
            return None
        last = work.previous if work.follows else None
        topic = self._conversations.message(last.parent).text if last and last.parent else ""
        quote = self._quotes.best(
            work.question.text, passages, topic=topic, step=last.context.get("step") if last else None
        )
        if not (quote.answers or or_closest):
            return None
        work.cite([quote.passage.source()], first=True)
        return Outcome(quote.words, {"step": quote.step} if quote.step else {})

    def check(self, work: Work) -> Outcome | None:
        """After the model has answered. Returns a quote to stand in its place, if it must not stand."""
        passages = work.passages or self._notes.still(work.sources)
        if not passages or not work.answer or work.finish == "stopped":
            return None
        if _NOT_SAID.search(work.answer):
            work.backed = True
        elif backing := self._backing(work, passages):
            work.backed = True
            work.cite([backing.source()], first=True)
            work.closing = "" if backing.name in work.answer else f"From {backing.name}."
        elif work.abilities and capable(work.abilities):
            self._beside(work, passages)
        elif all(use.name == "search_notes" for use in work.tools) and (quoted := self.quote(work)):
            work.attempts = [Attempt(work.answer, confidence(work.tokens), work.rounds[-1].thinking)]
            work.verdict, work.tokens, work.unmeasured, work.finish = "quoted", [], "", "complete"
            return quoted
        return None

    def _beside(self, work: Work, passages: list[Passage]) -> None:
        """A capable model may have added, converted or translated, so its answer stands."""
        told = plain(" ".join([work.question.text, *(each.text for each in passages)])).text
        if adds_up(work.answer, told):
            work.backed, work.closing = (
                True,
                f"Worked out from {listed(list(dict.fromkeys(each.name for each in passages)))}.",
            )
        elif claims(work.answer, told) and (
            quoted := self.quote(work, or_closest=work.need.word == "personal")
        ):
            work.backed, work.closing = True, quoted.text

    @staticmethod
    def _asks(work: Work) -> bool:
        return bool(_ASKS.search(work.question.text)) and not _TASK.search(work.question.text)

    @staticmethod
    def _backing(work: Work, passages: list[Passage]) -> Passage | None:
        """Each of its names and numbers is in what she was told, and so are half of its other words."""
        told = " ".join(
            [
                *(f"{each.name} {each.about} {each.text}" for each in passages),
                *(each.text for each in work.facts),
            ]
        )
        known = f"{work.question.text} {told} {plain(told).text}"
        if claims(work.answer, known):
            return None
        own = stems(plain(work.answer).text) - stems(f"{work.question.text} according notes note say yes")
        held = {each: own & stems(f"{each.text} {plain(each.text).text}") for each in passages}
        if len(own & stems(known)) < _BACKED_SHARE * len(own):
            return None
        return max(passages, key=lambda each: len(held[each]))
