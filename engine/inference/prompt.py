"""From a request to tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.clock import Clock
from engine.inference.formats import HARMONY, MARKUP
from engine.inference.harmony import FINAL
from engine.inference.seam import ChatMessage, Request
from engine.inference.template import ChatTemplate
from engine.inference.vocabulary import Vocabulary


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


@dataclass(frozen=True)
class Prompt:
    tokens: list[int]
    in_thinking: bool
    """The prompt has opened a thinking block, so only its closing tag will stream."""
    begun: str = ""
    """The start of the one call that she can make. It ends the prompt: reading is quicker than writing."""
    channel: str = ""
    """For gpt-oss, the heading of the message that the prompt has opened."""


class Prompter:
    def __init__(self, model: Any, template: str, clock: Clock) -> None:
        self.vocabulary = words = Vocabulary(model, MARKUP)
        self.template = ChatTemplate(template, words.bos_text, words.eos_text, words.defuse, clock)

    def prompt(self, request: Request) -> Prompt:
        text, tags = self._render(request, request.messages), self.template.tags
        in_thinking = text.rstrip().endswith(tags.opening)
        thinking = self.vocabulary.defuse(request.start_thinking)
        if thinking and not in_thinking and self.template.thinks and request.thinking_budget:
            text, in_thinking = f"{text}{tags.opening}\n", True
        if in_thinking and (request.start or thinking or not request.thinking_budget):
            text, in_thinking = f"{text}{thinking}{tags.forced_close}", False
        calls, begun = self.template.calls, ""
        if calls and request.only_calls and request.must_call and len(request.tools) == 1 and not in_thinking:
            begun = calls.naming.replace("NAME", request.tools[0].name)
        chooses = request.thinking_budget or (request.tools and request.may_call)
        channel = FINAL * bool(tags is HARMONY and (request.start or request.grammar or not chooses))
        tokens = self.vocabulary.prompt(text + channel + self.vocabulary.defuse(request.start) + begun)
        return Prompt(tokens, in_thinking, begun, channel)

    def prefix(self, request: Request, messages: int, preface: str = "") -> list[int]:
        """The tokens that open any prompt made of the first `messages` messages and then a user's.

        Templates render a message differently once it is no longer the last, so this is found by trying two.
        """
        first, second = (
            self.vocabulary.prompt(
                self._render(request, [*request.messages[:messages], ChatMessage("user", preface + probe)])
            )
            for probe in ("a", "1")
        )
        return first[: shared_length(first, second)]

    def _render(self, request: Request, messages: Sequence[ChatMessage]) -> str:
        date = "" if request.aside else None if request.exact_date else "%B %Y"
        return self.template.render(messages, request.tools, thinking=request.thinking_budget > 0, date=date)
