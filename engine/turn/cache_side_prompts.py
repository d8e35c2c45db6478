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
_RARER_TOOLS = ("calculate", "change_reminder", "remember_fact", "get_datetime", "update_project")
_RARER_QUESTIONS = ("detail", "named", "food")
"""Each takes 15 to 120 MB of disk, so the rest are read when they are first needed."""


@dataclass(frozen=True)
class CacheSidePrompts:
    _selector: ModelSelector
    _tools: Toolbox

    def __call__(self, wanted: Wanted, stop: threading.Event, *, rarer_too: bool = False) -> Iterator[float]:
        """On the scheduler's thread. Yields the share that is done."""
        selected = self._selector.choose(wanted)
        model = selected.open(stop, lambda: None)
        policy, offered = policy_for(model.abilities, selected.profile), self._tools.offered()
        if selected.remote or not (policy.capable and policy.reads_needs_ahead):
            return
        requests = [each.request("") for each in (needs_question(offered), *map(question, _QUESTIONS))]
        tools = ("set_reminder", *_RARER_TOOLS * rarer_too) if policy.tools == "needed" else ()
        requests += [call_request([offered[name].spec], "", ()) for name in tools if name in offered]
        requests += [question(name).request("") for name in _RARER_QUESTIONS * rarer_too]
        lengths = [model.count(each) for each in requests]
        for done, request in enumerate(requests):
            if stop.is_set():
                return
            yield sum(lengths[:done]) / sum(lengths)
            model.warm(replace(request, idle=True), stop)
        model.warm(requests[0], stop)  # which every message starts with
