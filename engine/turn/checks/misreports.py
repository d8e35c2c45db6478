"""A report of a tool's result that has a figure or a weekday of its own gives way to the tool's words."""

from dataclasses import replace

from engine.intents.intent import Outcome
from engine.language.phrases import phrase
from engine.review.accounts import adds_up, gives, strays
from engine.tools.toolbox import ACTING
from engine.turn.checks.verdict import Accept, Replace, Verdict, rejecting
from engine.turn.draft import Draft
from engine.turn.generator import Generator

_EXACT = ACTING | {"calculate", "get_datetime", "list_reminders"}
"""Their results are in words fit for the user."""


def check(draft: Draft, model: Generator) -> Verdict:
    done = [use for use in draft.uses if use.status == "done"]
    if not done or model.policy.tools == "all" or not all(use.name in _EXACT for use in done):
        return Accept()
    results = "\n".join(use.result for use in done)
    recalled = draft.briefing.recalled if draft.briefing else ""
    told = "\n".join([draft.turn.text, results, recalled, *(str(use.arguments) for use in done)])
    if not next(strays(draft.text, told), None):
        return Accept()
    if all(use.name == "calculate" for use in done):
        if gives(draft.text, done[-1].result):
            return Accept()  # the rest is her working, or advice
        # Either her answer or her sum is wrong, and a bare result would hide which.
        sums = "\n".join(f"{use.arguments['expression']} = {use.result}" for use in done)
        plain = len(done) == 1 and adds_up(results, f"{draft.turn.text}\n{recalled}")
        results = sums if plain else f"{sums}\n\n{phrase('unsure', draft.turn.language)}"
    return Replace(replace(rejecting(draft, "misreported"), outcome=Outcome(results)))
