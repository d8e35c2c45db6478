"""Changing facts from a chat, for the model's tools and for plain commands alike.

Each change can be undone.
"""

import re
from typing import Annotated

from engine.errors import InputError
from engine.language.numbers import listed
from engine.language.person import to_you
from engine.language.statements import statement
from engine.language.words import stems
from engine.memory.fact_records import Fact, Undo
from engine.memory.fact_suggestions import FactSuggestions
from engine.memory.facts import STATED, TOLD, Facts, Learned
from engine.tools.tool import Caller

_Which = Annotated[str, "some words of the saved fact"]
_InTheirWords = Annotated[str, 'one sentence that starts with "I" or "My"']


def quoted(facts: list[Fact], word: str = "and") -> str:
    return listed([f"“{fact.text}”" for fact in facts], word)


class FactTools:
    def __init__(self, facts: Facts, suggestions: FactSuggestions) -> None:
        self.facts = facts
        self._suggestions = suggestions

    def remember_fact(self, caller: Caller, fact: _InTheirWords) -> str:
        """Save something lasting that the user has said about their life."""
        fact = self._theirs(caller, fact)
        learned = self.learn(caller, fact, STATED)
        doubt = f" It may contradict {quoted(learned.rivals)}. Ask the user." if learned.rivals else ""
        return self.report(learned) + doubt

    def update_fact(self, caller: Caller, old: _Which, new: _InTheirWords) -> str:
        """Replace a saved fact that the user says has changed."""
        replaced = self._one(old)
        return self.report(self.learn(caller, self._theirs(caller, new, replaced.text), STATED, replaced))

    def forget_fact(self, caller: Caller, fact: _Which) -> str:
        """Forget a saved fact. Only for when the user asks."""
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
        self.facts.end(undo, old, successor)
        self._did(caller, f"No longer true: {old.text}", undo)
        return f"It is no longer true that {to_you(old.text)}."

    def forget(self, caller: Caller, facts: list[Fact]) -> str:
        self._suggestions.run()  # so that wherever it was said in passing is hidden too
        for fact in facts:
            self._did(caller, f"Forgot: {fact.text}", self.facts.forgetting(fact.id))
        return f"I've forgotten {quoted(facts)}."

    def described(self, words: str) -> list[Fact]:
        """What is true now comes before what was, or what is only suggested."""
        finder = self.facts.finder
        now, others = finder.described(words), finder.described(words, ("retired", "candidate"))
        named = [fact for fact in others if finder.names(words, fact)]
        return named if named and not (now and finder.names(words, now[0])) else now

    @staticmethod
    def report(learned: Learned) -> str:
        if not learned.new and not learned.retired:
            return f"I already know that {to_you(learned.fact.text)}."
        past = f" That replaces {quoted(learned.retired)}." if learned.retired else ""
        return f"I'll remember that {to_you(learned.fact.text)}.{past}"

    def _shown(self, caller: Caller, learned: Learned) -> Learned:
        if learned.new or learned.retired:
            self._did(
                caller, f"{'Updated' if learned.retired else 'Remembered'}: {learned.fact.text}", learned.undo
            )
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
