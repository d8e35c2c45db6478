"""Being told to remember, correct or forget something, and statements that are plainly worth keeping."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from engine.commands.route import Doer, Heard, Outcome, Route, saying, use_for
from engine.language.conflicts import revalued
from engine.language.kinds import shape
from engine.language.person import sentence, to_you
from engine.language.statements import Statement, clauses, statement
from engine.language.words import stems
from engine.memory.fact_book import Fact
from engine.memory.facts import STATED, TOLD, Learned
from engine.tools.facts import FactTools, quoted

_MOST_CHOICES = 4
_JUST_NOW = timedelta(minutes=30)
_REMEMBER = re.compile(
    r"(?:(?:always |do )?remember|memori[sz]e|(?:keep|bear) in mind|(?:make|take) a note(?: of)?"
    r"|note(?= that|:| down)"
    r"(?: down)?|(?:don't|do not|never) forget|you should know|for future reference|save this(?: fact)?"
    r"|i want you to know)(?: this| the following| for (?:me|later|next time))?(?:[,:]| -)? (?:that "
    r"|(?=\S))(?P<what>.+)"
    r"|(?P<before>.+?)[,.!;]+ (?:so )?(?:please )?(?:remember|don't forget) (?:that|this|it)"
)
_NOT_A_FACT = (
    r"(?:to|when|what|how|why|who|whether|if|me|the (?:time|day|days|good)|that time|those|about|anything"
    r"|us)\b"
)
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
_CORRECTION = re.compile(
    r"(?P<no>(?:(?:no|nope|actually|sorry|wait|oops|correction)\b[,.:! ]*)*)"
    r"(?:(?:it|that|they|he|she|(?:his|her|its) name)(?:(?:'s|'ve| has| have| was| got)? (?:been |just "
    r"|now )?"
    r"(?P<moved>moved|changed|switched|rescheduled) to|(?:'s|'re| is| are)(?P<now> now| actually)?)"
    r"|(?P<meant>make (?:that|it)|i meant|change (?:it|that) to)|(?<=[, ])) ?(?P<value>.+?)(?P<after> now"
    r"| instead| these days)?"
    r"(?:,? not .+)?"
)
_OVER = (
    r"(?:no,? |actually,? )*(?:that|it)(?:'s| is| isn't) (?:no longer (?:true|the case)|(?:not )?(?:true"
    r"|the case) any ?more|out of date)"
)
_YES = (
    r"(?:yes|yeah|yep|yup|sure|ok|okay|correct|right|still true|it is|please do|go on|do|both"
    r"|keep both)\b[\w ,']{0,25}"
)
_NO = (
    r"(?:no|nope|nah|not any ?more|not now|don't|it isn't|it's not|replace it)\b(?:,? (?:it isn't|it's not"
    r"|not any ?more|don't|it changed))?"
)


class Remembering:
    def __init__(self, tools: FactTools) -> None:
        self._tools = tools
        self._facts = tools.facts

    def follow_up(self, heard: Heard) -> Route | None:
        """An answer to her own question, or a correction of the fact that was just spoken of."""
        return self._chosen(heard) or self._confirmed(heard) or self._corrected(heard)

    def read(self, heard: Heard) -> Route | None:
        return self._told(heard) or self._forgetting(heard)

    def stated(self, heard: Heard) -> Route | None:
        """A message that is nothing but lasting statements."""
        said = [statement(clause) for clause in clauses(heard.plain.original)]
        said = [each for each in said if re.search(r"\w", each.text) and each.text.lower() != "luna"]
        if (
            not 0 < len(said) <= _MOST_CHOICES
            or "?" in heard.plain.text
            or not all(each.slot for each in said)
        ):
            return None
        for each in said:
            # "The party is on Friday" is kept only if it changes something that she knows.
            if not each.lasting and not (
                each.changed and any(fact.status == "active" for fact, _ in self._facts.weigh(each))
            ):
                return None
        return self._learning(
            [each.text + " now" * (each.changed and not statement(each.text).changed) for each in said],
            STATED,
            reworded=True,
        )

    def _told(self, heard: Heard) -> Route | None:
        if re.fullmatch(r"remember (?:that|this|it)", heard.words) and "?" not in heard.plain.text:
            if heard.previous_question and not heard.previous_question.endswith("?"):
                return self._learning(list(clauses(heard.previous_question))[:_MOST_CHOICES], TOLD)
            return saying("memory", "What should I remember?", {"to_remember": True})
        if heard.context.get("to_remember") and len(heard.words.split()) > 2 and "?" not in heard.plain.text:
            return self._learning([heard.source(0, len(heard.words))], TOLD)
        if not (found := _REMEMBER.fullmatch(heard.words)):
            return None
        start, end = found.span("what" if found["what"] else "before")
        what, polite = (
            heard.words[start:end],
            re.search(r"\b(?:can|could|will|would) (?:you|u)\b", heard.plain.text),
        )
        if (re.match(_NOT_A_FACT, what) and not statement(what).slot) or (
            len(what.split()) < 2 and what.isascii()
        ):
            return None
        if "?" in heard.plain.text and not (polite and re.search(r"\b(?:is|are|am|i|i'm|has|have)\b", what)):
            return None
        text = heard.source(start, end)
        if (
            re.fullmatch(r"(?:my|our|the) [\w' ]+", what)
            and not statement(text).slot
            and len(what.split()) <= 3
            and not re.search(r"s\b.*\w$", what)
        ):
            return saying(
                "memory",
                f"Tell me {to_you(text)} in a sentence, and I'll remember it.",
                {"to_remember": True},
            )
        parts = list(clauses(text))
        return self._learning(parts if all(statement(part).slot for part in parts) else [text], TOLD)

    def _learning(
        self, texts: list[str], confidence: float, replacing: Fact | None = None, *, reworded: bool = False
    ) -> Route:
        def keep(doer: Doer, text: str) -> tuple[Learned, str]:
            def learn() -> tuple[Learned, str]:
                learned = self._tools.learn(doer, text, confidence, replacing)
                return learned, self._tools.report(learned)

            given = {"old": replacing.text, "new": text} if replacing else {"fact": text}
            return use_for(doer, "update_fact" if replacing else "remember_fact", given, learn)

        def act(doer: Doer) -> Outcome:
            kept = [
                keep(doer, re.sub(r"^[a-z]+\b(?![.@/])", lambda word: word[0].capitalize(), text))
                for text in texts
            ]
            words = re.sub(r"\. I'll remember that ", ", and that ", " ".join(words for _, words in kept))
            return self._after(words, [learned for learned, _ in kept])

        return Route("memory", act=act, reworded=reworded)

    @staticmethod
    def _after(words: str, learned: list[Learned]) -> Outcome:
        unsure = next((each for each in learned if each.rivals), None)
        if unsure is None:
            return Outcome(words, {"fact": learned[-1].fact.id})
        rivals = unsure.rivals[:_MOST_CHOICES]
        question = f"You also told me that {to_you(rivals[0].text)}. Is that still true?"
        if len(rivals) > 1:
            question = f"Does it take the place of one of these?\n{_numbered(rivals)}"
        context = {"fact": unsure.fact.id, "choices": [each.id for each in rivals], "to": "retire"}
        return Outcome(f"{words} {question}", context, final=True)

    def _forgetting(self, heard: Heard) -> Route | None:
        if not (found := _FORGET.fullmatch(heard.words)) or re.search(
            r"[,;?]|\b(?:and|let's|instructions)\b", found["what"]
        ):
            return None
        if re.fullmatch(_IT, (found["lead"] or "") + found["what"]):
            last = self._spoken_of(heard)
            return self._forget([last]) if last else None
        if re.fullmatch(
            r"everything|me|all of it|it all|everything you know|my (?:facts|data)", found["what"]
        ):
            return saying(
                "memory",
                "To be safe, I don't do that from a chat. Settings has “Erase everything”, and the "
                "Memory screen lists each fact.",
            )
        what = heard.source(*found.span("what"))
        matches = self._tools.described(what)
        meant = found["lead"] or found["trail"] or re.match(r"(?:my|i|i'm|our|where i)\b", found["what"])
        if len(matches) == 1 and self._facts.finder.names(what, matches[0]):
            return self._forget(matches)
        if matches and (meant or self._facts.finder.names(what, matches[0])):
            if len(matches) == 1 and self._facts.finder.clearly(what, matches[0]):
                return self._forget(matches)
            choices = matches[:_MOST_CHOICES]
            question = (
                f"Which should I forget?\n{_numbered(choices)}"
                if len(choices) > 1
                else f"Do you mean {quoted(choices)}?"
            )

            def ask(doer: Doer) -> Outcome:
                self._facts.mention([each.id for each in choices], doer.question.id)
                return Outcome(question, {"choices": [each.id for each in choices], "to": "forget"})

            return Route("memory", act=ask)
        return (
            saying("memory", "I have no saved fact like that, so there is nothing to forget.")
            if meant
            else None
        )

    def _forget(self, facts: list[Fact]) -> Route:
        return _doing("forget_fact", facts, lambda doer: self._tools.forget(doer, facts))

    def _chosen(self, heard: Heard) -> Route | None:
        choices = self._facts.among(heard.context.get("choices", []))
        if not choices:
            return None
        retiring, words = heard.context["to"] == "retire", heard.words or heard.plain.text.strip(".! ")
        picked: list[Fact] | None = None
        if re.fullmatch(
            r"(?:no,? )?(?:neither|none|never ?mind|cancel|leave (?:it|them)|keep (?:both|them"
            r"|all))\b.{0,12}",
            words,
        ):
            picked = []
        elif (len(choices) == 1 and (yes := re.fullmatch(_YES, words))) or re.fullmatch(_NO, words):
            picked = choices if len(choices) == 1 and bool(yes) != retiring else []
        elif re.fullmatch(r"(?:forget )?(?:both|all)(?: of them)?", words):
            picked = choices
        elif number := re.fullmatch(r"(?:forget )?(?:the |number )?(\d|last)(?:st|nd|rd|th)?(?: 1)?", words):
            at = len(choices) if number[1] == "last" else int(number[1])
            picked = choices[at - 1 : at] or None
        elif (
            len(words.split()) <= 6
            and "?" not in heard.plain.text
            and (said := stems(words) - stems("forget 1 thing"))
        ):
            named = [each for each in choices if said <= stems(each.text)]
            picked = named if len(named) == 1 and len(choices) > 1 else None
        if picked is None:
            return None
        if not picked:
            return saying(
                "memory",
                "Then I'll keep both."
                if retiring and len(choices) == 1
                else "Then I'll leave them as they are.",
            )
        if not retiring:
            return self._forget(picked)
        return self._retire(picked, heard.context["fact"])

    def _retire(self, facts: list[Fact], successor: str | None = None) -> Route:
        return _doing(
            "update_fact",
            facts,
            lambda doer: " ".join(self._tools.retire(doer, each, successor) for each in facts),
        )

    def _confirmed(self, heard: Heard) -> Route | None:
        asked = [
            each
            for each in self._facts.among([heard.context.get("suggested", "")])
            if each.status == "candidate"
        ]
        words = heard.words or heard.plain.text.strip(".! ")
        if asked and re.fullmatch(_NO, words):

            def decline(_: Doer) -> Outcome:
                self._facts.retire(asked[0].id)
                return Outcome("All right, I won't.")

            return Route("memory", act=decline)
        if not asked or not re.fullmatch(
            r"(?:yes|yeah|yep|yup|sure|ok|okay|do|go on)(?:,? (?:do|remember (?:it|that)))?", words
        ):
            return None
        return _doing(
            "remember_fact", asked, lambda doer: self._tools.report(self._tools.confirm(doer, asked[0]))
        )

    def _corrected(self, heard: Heard) -> Route | None:
        last = self._spoken_of(heard)
        if last and re.fullmatch(_OVER, heard.words):
            return self._retire([last])
        found = _CORRECTION.fullmatch(heard.words)
        if (
            not found
            or "?" in heard.plain.text
            or not any(found[cue] for cue in ("no", "moved", "now", "meant", "after"))
        ):
            return None
        value = heard.source(*found.span("value"))
        if last is None and found["moved"]:
            latest = self._facts.all(limit=1)
            fresh = latest and heard.now - datetime.fromisoformat(latest[0].since) <= _JUST_NOW
            last = (
                latest[0]
                if fresh and shape(value) and shape(value) == shape(statement(latest[0].text).value)
                else None
            )
        if (
            last is None
            or len(value.split()) > 6
            or statement(value).slot
            or re.search(r"\b(?:i|you|not|my)\b", found["value"])
        ):
            return None
        old = statement(last.text)
        if not _takes_the_place(value, old, outright=bool(found["moved"] or found["meant"])):
            return None
        text = revalued(old, value)
        return self._learning([text], TOLD, last) if text else None

    def _spoken_of(self, heard: Heard) -> Fact | None:
        return next(
            (each for each in self._facts.among([heard.context.get("fact", "")]) if each.status == "active"),
            None,
        )


def _takes_the_place(value: str, old: Statement, *, outright: bool) -> bool:
    """ "No, that's fine" corrects nothing: the new value has to be of the old one's sort, and no more."""
    bare = re.sub(r"(?i)^(?:(?:on|at|in|every|the|an?|called|named) )+", "", value)
    if sort := shape(value):
        sorts = {shape(piece) for piece in (old.value, *re.split(r" (?=at |on )", old.text))}
        alone = sort in ("place", "name") or bool(shape(bare.split()[0]) or re.match(r"[A-Z\d]", bare))
        return alone and (sort in sorts or (sort == "name" and old.slot.endswith("name")))
    if shape(old.value) not in ("", "place"):
        return False
    named = re.match(r"[A-Z\d]", bare) and re.search(r"[A-Z\d]", old.value)
    return bool(named) or (outright and not value.lower().startswith("to "))


def _numbered(facts: list[Fact]) -> str:
    return "\n".join(f"{number}. {sentence(fact.text)}" for number, fact in enumerate(facts, 1))


def _doing(tool: str, facts: list[Fact], run: Callable[[Doer], str]) -> Route:
    given = {"fact": "; ".join(fact.text for fact in facts)}
    return Route("memory", act=lambda doer: Outcome(doer.use(tool, given, lambda: run(doer))))
