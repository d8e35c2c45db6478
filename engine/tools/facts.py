"""Changing facts from a chat, for the model's tools and for plain commands alike.

Each change can be undone.
"""

import re
from typing import Annotated, Any

from engine.errors import InputError
from engine.language.numbers import listed
from engine.language.person import reported
from engine.language.phrases import phrase
from engine.language.statements import statement
from engine.language.words import shortened, stems
from engine.memory.archive import Archive
from engine.memory.fact_doubts import Doubt, FactDoubts
from engine.memory.fact_records import PASSING, STATED, TOLD, Fact, FactRecords, Undo
from engine.memory.facts import Facts, Learned
from engine.memory.unread import Unread
from engine.tools.tool import Caller
from engine.types import Message

_QUOTED, _MOST_SAID = 160, 10  # characters, messages
_Which = Annotated[str, "some words of the saved fact"]
_InTheirWords = Annotated[str, 'one sentence that starts with "I" or "My"']


def quoted(facts: list[Fact], word: str = "and") -> str:
    return listed([f"“{fact.text}”" for fact in facts], word)


def asking_about(
    facts: FactRecords, doubt: Doubt, question: Message, language: str
) -> tuple[str, dict[str, Any]]:
    """Her question, and what it leaves for the answer."""
    old, later = doubt.fact, doubt.later
    facts.mention([old.id, *[later.id] * isinstance(later, Fact)], question.id)
    words = phrase("still_true", language, old=old.text.rstrip("."), new=shortened(later.text, _QUOTED))
    context = {"choices": [old.id], "to": "retire", "fact": later.id}
    return words, context | ({} if isinstance(later, Fact) else {"quoted": later.id})


class FactTools:
    def __init__(self, facts: Facts, doubts: FactDoubts, archive: Archive, unread: Unread) -> None:
        self.facts = facts
        self.doubts = doubts
        self._archive = archive
        self._unread = unread

    def remember_fact(self, caller: Caller, fact: _InTheirWords) -> str:
        """Save something lasting that the user has said about their life."""
        fact = self._theirs(caller, fact)
        learned = self.learn(caller, fact, STATED)
        doubt = f" It may contradict {quoted(learned.rivals)}. Ask the user." if learned.rivals else ""
        return self.report(learned, caller) + doubt

    def update_fact(self, caller: Caller, old: _Which, new: _InTheirWords) -> str:
        """Replace a saved fact that the user says has changed."""
        replaced = self._one(old)
        learned = self.learn(caller, self._theirs(caller, new, replaced.text), STATED, replaced)
        return self.report(learned, caller)

    def forget_fact(self, caller: Caller, fact: _Which) -> str:
        """Forget a saved fact. Only for when the user asks."""
        if (
            not self.facts.finder.described(fact)
            and (said := self.said_about(fact))
            and caller.asked_for("forget_fact")
        ):
            return self.take_back(caller, said)
        found = self._one(fact)
        if not caller.asked_for("forget_fact") and not re.search(
            r"(?i)\b(?:forget|delete|remove|erase|wipe|stop remembering)\b", caller.question.text
        ):
            caller.allow("forget_fact", "Forget this?", found.text, "Forgetting facts unasked")
        return self.forget(caller, [found])

    def learn(
        self, caller: Caller, text: str, confidence: float = TOLD, replacing: Fact | None = None
    ) -> Learned:
        return self._shown(
            caller, self.facts.learn(text, caller.question, confidence=confidence, replacing=replacing)
        )

    def confirm(self, caller: Caller, fact: Fact) -> Learned:
        return self._shown(caller, self.facts.restoring(fact.id))

    def retire(self, caller: Caller, old: Fact, successor: str | None = None) -> str:
        undo = Undo()
        newer = self.facts.among([successor or ""])
        if newer and newer[0].status == "candidate":
            undo |= self.facts.restoring(newer[0].id).undo
        self.facts.end(undo, self.facts.get(old.id), newer[0].id if newer else None)
        self._did(caller, phrase("no_longer_true", caller.language, fact=old.text), undo)
        return phrase("has_ended", caller.language, fact=reported(old.text, caller.language))

    def forget(self, caller: Caller, facts: list[Fact]) -> str:
        for fact in facts:
            for each in self._unread.about(fact.text):  # or she would learn it again
                if fact.said().value and stems(fact.said().value) <= stems(each.message.text):
                    self.facts.mention([fact.id], each.message.id, stated=True)
            self._did(
                caller, phrase("forgot", caller.language, fact=fact.text), self.facts.forgetting(fact.id)
            )
        return phrase("have_forgotten", caller.language, facts=quoted(facts))

    def said_about(self, words: str) -> list[Message]:
        """The user's messages that have all of these words."""
        wanted = stems(words)
        found = (each.message for each in self._archive.search(words, _MOST_SAID)) if wanted else ()
        said = [each for each in found if each.role == "user" and wanted <= stems(each.text)]
        return [each for each in said if not re.search(r"(?i)\bforget\b", each.text)]

    def take_back(self, caller: Caller, said: list[Message]) -> str:
        """What never became a fact is forgotten as one, so that its turns are hidden and can be restored."""
        made = [
            self.facts.learn(shortened(each.text, _QUOTED), each, confidence=PASSING).fact
            for each in said
            if each.id != caller.question.id
        ]
        return self.forget(caller, list({each.id: each for each in made}.values()))

    def described(self, words: str) -> list[Fact]:
        """What is true now comes before what was, or what is only suggested."""
        finder = self.facts.finder
        now, others = finder.described(words), finder.described(words, ("retired", "candidate"))
        named = [fact for fact in others if finder.names(words, fact)]
        return named if named and not (now and finder.names(words, now[0])) else now

    @staticmethod
    def report(learned: Learned, caller: Caller) -> str:
        language, old = caller.language, learned.retired
        key = "will_remember" if learned.new or old else "already_known"
        words = phrase(key, language, fact=reported(learned.fact.text, language))
        return f"{words} {phrase('that_replaces', language, facts=quoted(old))}" if old else words

    def _shown(self, caller: Caller, learned: Learned) -> Learned:
        if learned.new or learned.retired:
            key = "updated" if learned.retired else "remembered"
            self._did(caller, phrase(key, caller.language, fact=learned.fact.text), learned.undo)
        self.facts.mention(
            [fact.id for fact in (learned.fact, *learned.retired, *learned.rivals)], caller.question.id
        )
        return learned

    def _did(self, caller: Caller, text: str, undo: Undo) -> None:
        self.facts.mention(undo, caller.question.id)
        caller.did(text, "fact", undo, undo)

    def _one(self, words: str) -> Fact:
        found = self.facts.finder.described(words)
        if len(found) != 1:
            raise InputError(
                f"That could be {quoted(found[:4], 'or')}. Ask the user which."
                if found
                else "No saved fact is like that."
            )
        return found[0]

    @staticmethod
    def _theirs(caller: Caller, text: str, known: str = "") -> str:
        """What the user did not say may come from a web page or a note, so it needs their leave."""
        text = re.sub(
            r"(?i)^(?:the )?user(?:['’]s)\b", "My", re.sub(r"(?i)^(?:the )?user is\b", "I'm", text.strip())
        )
        text = re.sub(
            r"(?i)^(?:the )?user (\w+?)s\b", lambda verb: f"I {'have' if verb[1] == 'ha' else verb[1]}", text
        )
        own, said = stems(f"{caller.question.text} {known}"), stems(text)
        if not stems(statement(text).value) <= own or 4 * len(said - own) > len(said) + 2:
            caller.allow("remember_fact", "Remember this?", text, "Saving facts that you did not state")
        return text
