"""What a pass that only calls tools is told besides the message, since it does not see the chat."""

from engine.language.words import shortened
from engine.tools.toolbox import ACTING, Toolbox
from engine.turn.recall import Recall, worded
from engine.turn.tail import Tail
from engine.turn.work import Work

_EXCHANGE = 200  # characters of each side


class Background:
    def __init__(self, tools: Toolbox, recall: Recall, tail: Tail) -> None:
        self._tools = tools
        self._recall = recall
        self._tail = tail

    def __call__(self, work: Work) -> str:
        names = work.need.tools
        lines = [
            f"{'I just said' if each.role == 'user' else 'You said'}: {shortened(each.text, _EXCHANGE)}"
            for each in self._recall.last_exchange(work)
        ]
        lines += [part.text for part in self._tail.recipes(work, names)]
        if not ACTING & set(names):  # a note may hold a sum's figures, but must never steer an action
            lines.append(worded(work.bearing, work.passages if "calculate" in names else [], "").strip())
        lines += [self._tools.choices(name, work.question.text) for name in names]
        return "\n".join(filter(None, lines))
