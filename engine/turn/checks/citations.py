"""Holding a reply to the notes that it was given: it names them, or their own words join or replace it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.intents.intent import Outcome
from engine.language.numbers import listed, plain
from engine.language.phrases import phrase
from engine.language.words import stems
from engine.memory.conversations import Conversations
from engine.notes.notes import Notes, Passage
from engine.notes.quotes import Quote, Quotes
from engine.review.accounts import adds_up
from engine.review.claims import claims
from engine.review.confidence import confidence
from engine.turn.checks.verdict import Accept, Annotate, Replace, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator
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


@dataclass(frozen=True)
class Citations:
    _notes: Notes
    _quotes: Quotes
    _conversations: Conversations

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        passages = draft.context.passages or self._notes.still(draft.sources)
        if not passages or not draft.answer or draft.finish == "stopped":
            return Accept()
        if _NOT_SAID.search(draft.text):
            return Annotate(backed=True)
        if _from_facts_alone(draft, passages):
            return Replace(replace(draft, sources=()).annotated(backed=True))
        if backing := _backing(draft, passages):
            source = phrase("from_note", draft.turn.language, name=backing.name)
            closing = "" if backing.name in draft.text else f"{source}."
            return Replace(
                draft.citing([backing.source()], first=True).annotated(backed=True, closing=closing)
            )
        if model.policy.capable:
            return self._beside(draft, passages)
        if all(use.name == "search_notes" for use in draft.uses) and (quoted := self.quote(draft)):
            hers = Attempt(draft.text, confidence(draft.tokens), draft.answer.thinking)
            return Replace(quoted.annotated(second_look="quoted", attempts=(hers,)))
        return Accept()

    def quote(self, draft: Draft, *, or_closest: bool = True) -> Draft | None:
        """With the notes' own words as its outcome, if the message asks what a sentence could answer."""
        quote = self._best(draft)
        return _quoting(draft, quote) if quote and (quote.answers or or_closest) else None

    def _best(self, draft: Draft) -> Quote | None:
        passages, text = draft.context.passages or self._notes.still(draft.sources), draft.turn.text
        if not passages or not _ASKS.search(text) or _TASK.search(text):
            return None
        last = draft.turn.previous if draft.context.follows else None
        topic = self._conversations.message(last.parent).text if last and last.parent else ""
        return self._quotes.best(text, passages, topic=topic, step=last.context.get("step") if last else None)

    def _beside(self, draft: Draft, passages: Sequence[Passage]) -> Verdict:
        """A capable model may have added, converted or translated, so its answer stands."""
        told = plain(" ".join([draft.turn.text, *(each.text for each in passages)])).text
        if adds_up(draft.text, f"{plain(draft.turn.text).text} " * 3):  # the notes had no part in it
            return Annotate(backed=True, worked_out=True)
        if adds_up(draft.text, told):
            language = draft.turn.language
            names = listed(list(dict.fromkeys(each.name for each in passages)), phrase("and", language))
            return Annotate(backed=True, worked_out=True, closing=phrase("worked_out", language, names=names))
        unchecked = claims(draft.text, told) or not _own_words(draft)
        if unchecked and (quote := self._best(draft)) and (quote.answers or draft.need.word == "personal"):
            shown, words = (
                draft.citing([quote.passage.source()], first=True),
                _introduced(quote, draft.turn.language),
            )
            # Words that are only the closest do not spare her a hedge.
            return Replace(shown.annotated(backed=bool(quote.answers), closing=words))
        return Accept()


def _quoting(draft: Draft, quote: Quote) -> Draft:
    outcome = Outcome(_introduced(quote, draft.turn.language), {"step": quote.step} if quote.step else {})
    return replace(draft, outcome=outcome).citing([quote.passage.source()], first=True)


def _introduced(quote: Quote, language: str) -> str:
    """Its words, with the English that names the note put into the user's language."""
    for key in ("from_note", "closest_in_notes"):
        if quote.words.startswith(english := phrase(key, "en", name="")):
            return phrase(key, language, name=quote.words.removeprefix(english))
    return quote.words


def _from_facts_alone(draft: Draft, passages: Sequence[Passage]) -> bool:
    own, facts = _own_words(draft), stems(" ".join(each.text for each in draft.all_facts))
    return bool(own) and own <= facts and not any(own & stems(each.text) for each in passages)


def _backing(draft: Draft, passages: Sequence[Passage]) -> Passage | None:
    """Each of its names and numbers is in what she was told, and so are half of its other words."""
    told = " ".join(
        [
            *(f"{each.name} {each.about} {each.text}" for each in passages),
            *(each.text for each in draft.all_facts),
        ]
    )
    known = f"{draft.turn.text} {told} {plain(told).text}"
    if claims(draft.text, known) or not (own := _own_words(draft)):
        return None
    held = {each: own & stems(f"{each.text} {plain(each.text).text}") for each in passages}
    if len(own & stems(known)) < _BACKED_SHARE * len(own):
        return None
    return max(passages, key=lambda each: len(held[each]))


def _own_words(draft: Draft) -> frozenset[str]:
    """A bare yes or no has none, so no note can be said to bear it out."""
    return stems(plain(draft.text).text) - stems(f"{draft.turn.text} according notes note say yes")
