"""A fake model that is a plain function, for the turn's logic. Twins are for the decode loop."""

import re
from collections import deque

from engine.inference.seam import Abilities, Called, End, Said, ToolCall
from engine.types import Alternative, Token, Usage


class FunctionModel:
    """`write(request)` gives one answer: text, in which «marks» have odds of 1 in 10, or a ToolCall."""

    def __init__(self, write, *, parameters=None, calls_tools=True, odds=None):
        """`odds` answer every one-word question, if they are given."""
        self.write, self.odds, self.requests = write, odds, []
        self.abilities = Abilities(8192, False, calls_tools, True, 3, parameters)

    def count(self, request):
        return len(self.prompt_text(request)) // 4

    def prompt_text(self, request):
        return "\n".join(each.text for each in request.messages)

    def generate(self, request, stop):
        if self.odds and request.aside and not request.tools:
            (word, p), *others = self.odds.items()
            yield from (
                Said(Token(word, p, tuple(Alternative(*each) for each in others))),
                End("complete", Usage()),
            )
            return
        self.requests.append(request)
        for answer in range(request.answers):
            if isinstance(written := self.write(request), ToolCall):
                yield from (Called(written, answer), End("complete", Usage(), answer=answer))
                continue
            tokens = [
                Token(word, 0.1, (Alternative(" other", 0.08),)) if number % 2 else Token(word, 1.0)
                for number, part in enumerate(re.split("[«»]", written))
                for word in re.findall(r"\s*\w+|\s*\S|\s+", part)
            ]
            yield from (Said(token, answer) for token in tokens[: request.max_tokens])
            ending = "length" if len(tokens) > request.max_tokens else "complete"
            yield End(ending, Usage(reply_tokens=min(len(tokens), request.max_tokens)), answer=answer)

    def warm(self, *_):
        pass

    persist = forget = close = warm


def replying(*replies):
    """Each in turn, whatever it is asked."""
    left = deque(replies)
    return lambda _: left.popleft()
