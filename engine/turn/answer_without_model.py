"""What code says where the model would only make something up."""

from dataclasses import dataclass, replace

from engine.intents.intent import Outcome
from engine.language.phrases import phrase
from engine.prompt.recall import Recall
from engine.runtime.policy import ModelPolicy
from engine.tools.tool import PLUGIN
from engine.tools.toolbox import OWN, Toolbox
from engine.turn.checks.citations import Citations
from engine.turn.draft import Draft


@dataclass(frozen=True)
class AnswerWithoutModel:
    _tools: Toolbox
    _recall: Recall
    _citations: Citations

    def __call__(self, draft: Draft, policy: ModelPolicy) -> Draft | None:
        """None if the model should answer."""
        intent, context = draft.intent, draft.context
        errand = draft.need.word == "outside" and draft.need.beyond_doubt and not intent.unknown
        if errand and draft.turn.language_is_known:
            return replace(
                draft, sources=(), outcome=Outcome(phrase("cannot_run_errands", draft.turn.language))
            )
        if policy.capable:
            shown = (
                self._tools.offered(draft.turn.persona.memory) if policy.tools == "all" else draft.need.tools
            )
            can_look = any((name if name in OWN else PLUGIN) in intent.unless for name in shown)
            told = context.passages or context.said or (intent.kind == "memory" and context.relevant)
            if told or can_look or (policy.tools == "needed" and draft.need.tools):
                return None
        elif intent.kind == "reasoning":
            return replace(draft, outcome=Outcome(phrase("will_not_guess", draft.turn.language)))
        elif context.passages and (quoted := self._citations.quote(draft, or_closest=not intent.unknown)):
            return quoted
        if not intent.unknown or self._recall.in_view(draft.turn):
            return None
        return replace(draft, sources=(), outcome=Outcome(intent.unknown))
