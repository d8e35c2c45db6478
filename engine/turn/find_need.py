"""Asking the model what a message needs, and recalling more or less to suit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from engine.language.numbers import plain
from engine.prompt.needs import (
    Need,
    both_ends,
    confirmed,
    in_doubt,
    lead_in,
    need_from,
    needs_question,
    tools_for_errands,
)
from engine.prompt.questions import Question, question
from engine.prompt.recall import Recall
from engine.review.accounts import figures
from engine.tools.tool import Tool
from engine.tools.toolbox import Toolbox
from engine.turn.draft import Draft
from engine.turn.generator import Generator

_GREETING = 4  # words
_MAY_BE_NEWS = 0.05  # odds. News of the user's own life is easily taken for a question about it


def worth_asking(draft: Draft) -> bool:
    """A few words of small talk need nothing, unless they answer a question of hers. Nor does a command."""
    turn = draft.turn
    answers_her = turn.previous and turn.previous.text.rstrip().endswith("?")
    greets = draft.intent.kind == "small_talk" and len(turn.text.split()) <= _GREETING and not answers_her
    return not (greets or (draft.uses and not draft.intent.partly))


@dataclass(frozen=True)
class FindNeed:
    _tools: Toolbox
    _recall: Recall

    def __call__(self, draft: Draft, model: Generator, *, ask: bool) -> Draft:
        if not (model.policy.asked_needs and ask):
            return self.suited(draft, model, Need())
        need = self.first_thought(draft, model)
        if need.word == "outside" and (able := tools_for_errands(self._offered(draft, model))):
            takes = model.odds(question("errand"), both_ends(draft.turn.text))
            if (word := max(takes, key=takes.__getitem__, default="")) in able:
                need = Need(word, able[word], need.odds)
        if model.policy.tools == "needed" and in_doubt(need):
            wanted = model.odds(question("wanted"), self.asked_about(draft))
            need = confirmed(need, wanted, self._offered(draft, model))
        return self.suited(draft, model, need)

    def suited(self, draft: Draft, model: Generator, need: Need) -> Draft:
        if draft.uses:
            return replace(draft, need=need)
        context = self._recall.widen(draft.context, draft.turn, draft.intent.kind, need, model.policy)
        return replace(
            draft, need=need, context=context, sources=tuple(each.source() for each in context.passages)
        )

    def asked_about(self, draft: Draft) -> str:
        return lead_in(self._recall.last_exchange(draft.turn), draft.turn.text) + both_ends(draft.turn.text)

    def question(self) -> Question:
        return needs_question(self._tools.offered())

    def first_thought(self, draft: Draft, model: Generator) -> Need:
        offered, text = self._offered(draft, model), self.asked_about(draft)
        alone = text == both_ends(draft.turn.text)  # the probes know only messages that stand alone
        odds = model.odds(self.question(), text, probes_of=question("needs") if alone else None)
        need = need_from(odds, offered)
        if need.word == "math" and not (need.sure or draft.context.passages or figures(plain(text).text)):
            need = need_from(need.odds, offered, need.tools)  # it only asks for a number
        if need.word == "personal" and "?" not in text and need.odds.get("sharing", 0) >= _MAY_BE_NEWS:
            need = Need("sharing", (), need.odds)
        return need

    def _offered(self, draft: Draft, model: Generator) -> Mapping[str, Tool]:
        return self._tools.offered(draft.turn.persona.memory) if model.policy.tools != "off" else {}
