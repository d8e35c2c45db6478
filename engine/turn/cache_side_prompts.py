"""Reading the fixed starts of her side prompts once, so that no message has to wait for one."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine.prompt.needs import needs_question
from engine.prompt.questions import question
from engine.prompt.tool_call import call_request
from engine.runtime.model_selector import ModelSelector, Wanted
from engine.runtime.policy import policy_for
from engine.tools.toolbox import Toolbox

_QUESTIONS = ("wanted", "safety", "claims", "answers", "facts", "kind", "change")
"""The commonest. Each takes up to 100 MB of disk, so the rest are read when they are first needed."""


@dataclass(frozen=True)
class CacheSidePrompts:
    _selector: ModelSelector
    _tools: Toolbox

    def __call__(self, wanted: Wanted, stop: threading.Event) -> Iterator[float]:
        """On the scheduler's thread. Yields the share that is done."""
        selected = self._selector.choose(wanted)
        model = selected.open(stop, lambda: None)
        policy, offered = policy_for(model.abilities, selected.profile), self._tools.offered()
        if selected.remote or not (policy.capable and policy.reads_needs_ahead):
            return
        requests = [each.request("") for each in (needs_question(offered), *map(question, _QUESTIONS))]
        if policy.tools == "needed" and "set_reminder" in offered:
            requests.append(call_request([offered["set_reminder"].spec], "", ()))
        lengths = [model.count(each) for each in requests]
        for done, request in enumerate(requests):
            if stop.is_set():
                return
            yield sum(lengths[:done]) / sum(lengths)
            model.warm(replace(request, idle=True), stop)
        model.warm(requests[0], stop)  # which every message starts with
