"""A fake model that is a plain function, for the turn's logic. Twins are for the decode loop."""

import re
from collections import deque

from engine.inference.seam import Abilities, Called, End, Said, ToolCall
from engine.prompt.questions import question
from engine.types import Alternative, Token, Usage


def asked_in_a_pause(request):
    names = ("facts", "kind", "reaction", "meant", "change", "episode", "summary", "detail", "layers")
    return next((each for each in names if request.messages[0].text.startswith(question(each).ask)), None)


def answered(read, request):
    """`read(text)` gives the odds of each word, then any lines that follow. With none, it is silent."""
    found = read(request.messages[-1].text) if read else {}
    odds, *lines = found if isinstance(found, tuple) else (found,)
    if request.max_tokens > 1:
        yield Said(Token("\n".join(lines), 1.0))
    elif odds:
        (word, p), *others = odds.items()
        yield Said(Token(word, p, tuple(Alternative(*each) for each in others)))
    yield End("complete", Usage())


class FunctionModel:
    """`write(request)` gives one answer: text, in which «marks» have odds of 1 in 10, or a ToolCall."""

    def __init__(self, write, *, parameters=None, calls_tools=True, odds=None, reads=None):
        """`odds` answer every one-word question, if they are given. `reads` are for `answered`, by name."""
        self.reads = reads or {}
        self.write, self.odds, self.requests = write, odds, []
        self.abilities = Abilities(8192, False, calls_tools, True, 3, parameters)

    def count(self, request):
        return len(self.prompt_text(request)) // 4

    def prompt_text(self, request):
        return "\n".join(each.text for each in request.messages)

    def generate(self, request, stop):
        if request.aside and (name := asked_in_a_pause(request)):
            yield from answered(self.reads.get(name), request)
            return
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
