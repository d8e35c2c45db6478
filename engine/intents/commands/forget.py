"""Being told to forget something, and the answers to her questions about which facts to keep."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from engine.intents.intent import CommandContext, Intent, Outcome, Utterance, saying
from engine.language.person import sentence
from engine.language.phrases import phrase
from engine.language.words import stems
from engine.memory.fact_records import Fact, FactRecords
from engine.tools.facts import FactTools, quoted
from engine.types import Message

MOST_CHOICES = 4
_FORGETS = {"need": "forget"}
"""What she has not read yet is then never read."""
_JUST_NOW = timedelta(minutes=10)
_FORGET = re.compile(
    r"(?:(?:forget|unlearn|stop remembering)(?: all)?(?: about)?|(?:delete|remove|erase|wipe)"
    r"(?= (?:the (?:fact|memory)|what (?:i|you))| .* from (?:your )?memory$)) "
    r"(?P<lead>that |the (?:fact|memory|thing|bit|part) (?:that |about |of )|(?:what|everything|anything"
    r"|all) "
    r"(?:i (?:said|told you)|you (?:know|remember)) about |(?:everything|anything) about |i (?:said"
    r"|told you) )?"
    r"(?P<what>.+?)(?P<trail> (?:thing|stuff|business|fact|bit))?(?: from (?:your )?memory)?"
)
_IT = r"(?:that|this|it|i (?:said|told you|mentioned) (?:that|this|it)|what i (?:just )?(?:said|told you))"
_OVER = (
    r"(?:no,? |actually,? )*(?:that|it)(?:'s| is| isn't) (?:no longer (?:true|the case)|(?:not )?(?:true"
    r"|the case) any ?more|out of date)"
)
_YES = (
    r"(?:yes|yeah|yep|yup|oui|s[iíì]m?|ja|sure|ok|okay|correct|right|still true|it is|please do|go on|do|both"
    r"|keep both)\b[\w ,']{0,25}"
)
AGREED = (
    r"(?:yes|yeah|yep|yup|oui|s[iíì]m?|ja|sure|ok|okay|do|go on)(?:,? (?:do|(?:remember|note) (?:it|that)))?"
)
NO = (
    r"(?:no|nope|nah|non|nein|n[aã]o|not any ?more|not now|don't|it isn't|it's not|replace it)\b"
    r"(?:,? (?:it isn't|it's not|not any ?more|don't|it changed))?"
)


class ForgetCommands:
    def __init__(self, tools: FactTools) -> None:
        self._tools = tools
        self._facts = tools.facts

    def follow_up(self, utterance: Utterance) -> Intent | None:
        if re.fullmatch(_OVER, utterance.words) and (last := spoken_of(self._facts, utterance)):
            return self._retire([last])
        return self._chosen(utterance) or self._confirmed(utterance)

    def read(self, utterance: Utterance) -> Intent | None:
        if not (found := _FORGET.fullmatch(utterance.words)) or re.search(
            r"[,;?]|\b(?:and|let's|instructions)\b", found["what"]
        ):
            return None
        if re.fullmatch(_IT, (found["lead"] or "") + found["what"]):
            if last := spoken_of(self._facts, utterance):
                return self._forget([last])
            # A bare "forget it" only drops the subject.
            fresh = just_learned(self._facts, utterance) if found["what"] != "it" else None
            return self._asking([fresh]) if fresh else None
        if re.fullmatch(
            r"everything|me|all of it|it all|everything you know|my (?:facts|data)", found["what"]
        ):
            return saying(
                "memory",
                "To be safe, I don't do that from a chat. Settings has “Erase everything”, and the "
                "Memory screen lists each fact.",
            )
        what = utterance.source(*found.span("what"))
        finder, matches = self._facts.finder, self._tools.described(what)
        if re.match("everything|anything|all", found["lead"] or "") and (every := finder.all_about(what)):
            return self._forget([each for each in every if each.successor not in {fact.id for fact in every}])
        meant = found["lead"] or found["trail"] or re.match(r"(?:my|i|i'm|our|where i)\b", found["what"])
        if len(matches) == 1 and (
            finder.names(what, matches[0]) or (meant and finder.clearly(what, matches[0]))
        ):
            return self._forget(matches)
        if matches and (meant or finder.names(what, matches[0])):
            return self._asking(matches[:MOST_CHOICES])
        if found["lead"] and (said := self._tools.said_about(what)):
            return _doing("forget_fact", said, lambda command: self._tools.take_back(command, said))
        return (
            saying("memory", "I have no saved fact like that, so there is nothing to forget.", _FORGETS)
            if meant
            else None
        )

    def _asking(self, choices: list[Fact]) -> Intent:
        one = f"Do you mean {quoted(choices)}?"
        question = f"Which should I forget?\n{numbered(choices)}" if len(choices) > 1 else one

        def ask(command: CommandContext) -> Outcome:
            self._facts.mention([each.id for each in choices], command.question.id)
            return Outcome(question, {"choices": [each.id for each in choices], "to": "forget"})

        return Intent("memory", act=ask)

    def _forget(self, facts: list[Fact]) -> Intent:
        return _doing("forget_fact", facts, lambda command: self._tools.forget(command, facts))

    def _chosen(self, utterance: Utterance) -> Intent | None:
        choices = self._facts.among(utterance.context.get("choices", []))
        if not choices:
            return None
        retiring, words = utterance.context["to"] == "retire", utterance.answer
        if retiring and re.match(r"(?:ok|okay|do|go on)\b", words):
            return None  # it does not say which is true
        picked: list[Fact] | None = None
        if re.fullmatch(
            r"(?:no,? )?(?:neither|none|never ?mind|cancel|leave (?:it|them)|keep (?:both|them"
            r"|all))\b.{0,12}",
            words,
        ):
            picked = []
        elif (len(choices) == 1 and (yes := re.fullmatch(_YES, words))) or re.fullmatch(NO, words):
            picked = choices if len(choices) == 1 and bool(yes) != retiring else []
        elif re.fullmatch(r"(?:forget )?(?:both|all)(?: of them)?", words):
            picked = choices
        elif number := re.fullmatch(r"(?:forget )?(?:the |number )?(\d|last)(?:st|nd|rd|th)?(?: 1)?", words):
            at = len(choices) if number[1] == "last" else int(number[1])
            picked = choices[at - 1 : at] or None
        elif (
            len(words.split()) <= 6
            and "?" not in utterance.plain.text
            and (said := stems(words) - stems("forget 1 thing"))
        ):
            named = [each for each in choices if said <= stems(each.text)]
            picked = named if len(named) == 1 and len(choices) > 1 else None
        if picked is None:
            return None
        if not retiring:
            return self._forget(picked) if picked else saying("memory", "Then I'll leave them as they are.")
        later = utterance.context["fact"]
        retire = self._retire(picked, later).act

        def act(command: CommandContext) -> Outcome:
            for each in choices:
                self._facts.settle(each.id, later)
            return retire(command) if picked and retire else Outcome(phrase("keep_both", command.language))

        return Intent("memory", act=act)

    def _retire(self, facts: list[Fact], successor: str | None = None) -> Intent:
        return _doing(
            "update_fact",
            facts,
            lambda command: " ".join(self._tools.retire(command, each, successor) for each in facts),
        )

    def _confirmed(self, utterance: Utterance) -> Intent | None:
        asked = [
            each
            for each in self._facts.among([utterance.context.get("suggested", "")])
            if each.status == "candidate"
        ]
        words = utterance.answer
        if asked and re.fullmatch(NO, words):

            def decline(command: CommandContext) -> Outcome:
                self._facts.retire(asked[0].id)
                return Outcome(phrase("will_not_remember", command.language))

            return Intent("memory", act=decline)
        if not asked or not re.fullmatch(AGREED, words):
            return None
        return _doing(
            "remember_fact",
            asked,
            lambda command: self._tools.report(self._tools.confirm(command, asked[0]), command),
        )


def spoken_of(facts: FactRecords, utterance: Utterance) -> Fact | None:
    """The fact that her last reply was about."""
    return next(
        (each for each in facts.among([utterance.context.get("fact", "")]) if each.status == "active"), None
    )


def just_learned(facts: FactRecords, utterance: Utterance) -> Fact | None:
    return next(
        (
            each
            for each in facts.all(limit=1)
            if utterance.now - datetime.fromisoformat(each.since) <= _JUST_NOW
        ),
        None,
    )


def numbered(facts: list[Fact]) -> str:
    return "\n".join(f"{number}. {sentence(fact.text)}" for number, fact in enumerate(facts, 1))


def _doing(tool: str, facts: Sequence[Fact | Message], run: Callable[[CommandContext], str]) -> Intent:
    given = {"fact": "; ".join(fact.text for fact in facts)}
    return Intent("memory", act=lambda command: Outcome(command.use(tool, given, lambda: run(command))))
