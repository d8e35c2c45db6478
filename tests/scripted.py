"""The one scripted model. All is real (template, tokens, cache, decode loop) but what it prefers to say."""

import json
from collections import deque
from types import SimpleNamespace

import numpy as np

from engine.clock import default_clock
from engine.inference.local import LocalModel
from engine.inference.native import lib
from engine.models.fit import Plan
from engine.models.header import read_header


class ScriptedModel(LocalModel):
    def __init__(self, path, context=4096):
        super().__init__(read_header(path), Plan(context, 2, 0), default_clock())
        self.vocabulary = self._prompter.vocabulary
        self.will_write()
        real_logits = self._runtime.logits
        self._runtime.logits = lambda row=-1: self._steered(real_logits(row))
        self._end = lib.llama_vocab_eos(lib.llama_model_get_vocab(self._runtime.model))

    def will_write(self, *replies, letters=False, parameters=2 * 10**9):
        """With `letters`, it writes a character at a time, so that every tag is split."""
        self._runtime.parameters = parameters
        self._replies, self._letters, self._next = deque(replies), letters, deque()
        self.requests = []
        return self

    def lent(self):
        """For a Companion, which would otherwise close it."""
        shared = ("abilities", "generate", "warm", "count", "persist", "forget")
        return SimpleNamespace(**{name: getattr(self, name) for name in shared}, close=lambda: None)

    def prompt(self, request):
        return self._prompter.prompt(request).tokens

    def prompt_text(self, request):
        return b"".join(map(self.vocabulary.piece, self.prompt(request))).decode()

    def generate(self, request, stop):
        self.requests.append(request)
        text = self._replies.popleft()
        parts = text if self._letters else [text]
        self._next = deque(token for part in parts for token in self.vocabulary.continuation(part))
        return super().generate(request, stop)

    def _evaluate(self, answers):
        if self._next and answers[0].token == self._next[0]:
            self._next.popleft()
        super()._evaluate(answers)

    def _steered(self, logits):
        steered = np.array(logits)
        steered[self._next[0] if self._next else self._end] = logits.max() + 30
        return steered


def call(family, name, **arguments):
    """A tool call as that family writes it."""
    if family == "qwen3.5":
        values = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in arguments.items())
        return f"Hm.\n</think>\n\n<tool_call>\n<function={name}>\n{values}</function>\n</tool_call>"
    if family == "gemma4":
        values = (
            f'{key}:<|"|>{value}<|"|>' if isinstance(value, str) else f"{key}:{value}"
            for key, value in arguments.items()
        )
        return f"<|tool_call>call:{name}{{{','.join(values)}}}<tool_call|>"
    if family == "llama3.2":
        return json.dumps({"name": name, "parameters": arguments})
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def answer(family, text):
    return f"Hm.\n</think>\n\n{text}" if family == "qwen3.5" else text
