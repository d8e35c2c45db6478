"""The one scripted model. All is real (template, tokens, cache, decode loop) but what it prefers to say."""

import json
import re
from collections import deque
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from engine.clock import default_clock
from engine.inference.local import LocalModel
from engine.inference.native import lib
from engine.inference.seam import Sampling
from engine.models.fit import Plan
from engine.models.header import read_header


class ScriptedModel(LocalModel):
    def __init__(self, path, context=4096):
        super().__init__(read_header(path), Plan(context, 2, 0), default_clock())
        self.vocabulary = self.prompter.vocabulary
        self.will_write()
        real_logits = self.runtime.logits
        self.runtime.logits = lambda row=-1: self._steered(real_logits(row))
        self._end = lib.llama_vocab_eos(lib.llama_model_get_vocab(self.runtime.model))

    def will_write(self, *replies, letters=False, parameters=2 * 10**9, speed=2000):
        """With `letters`, it writes a character at a time, so that every tag is split.

        Text in «marks» is written at odds of 1 in 10. A request for several answers takes a reply for each.
        """
        self.runtime.parameters, self.cache.speed = parameters, speed
        self._replies, self._letters, self._scripts = deque(replies), letters, []
        self.requests = []
        return self

    def lent(self):
        """For a Companion, which would otherwise close it."""
        shared = ("abilities", "generate", "warm", "count", "persist", "forget")
        return SimpleNamespace(**{name: getattr(self, name) for name in shared}, close=lambda: None)

    def prompt(self, request):
        return self.prompter.prompt(request).tokens

    def prompt_text(self, request):
        return b"".join(map(self.vocabulary.piece, self.prompt(request))).decode()

    def generate(self, request, stop):
        self.requests.append(request)
        self._scripts = [self._script(self._replies.popleft()) for _ in range(request.answers)]
        self._turns = deque(self._scripts)
        doubtful = any(doubt for script in self._scripts for _, doubt in script)
        return super().generate(replace(request, sampling=Sampling(0)) if doubtful else request, stop)

    def _script(self, text):
        parts = [(part, number % 2) for number, part in enumerate(re.split("[«»]", text))]
        pieces = [(letter, doubt) for part, doubt in parts for letter in part] if self._letters else parts
        return deque(
            (token, doubt) for piece, doubt in pieces for token in self.vocabulary.continuation(piece)
        )

    def _evaluate(self, answers):
        self._turns = deque(self._scripts[answer.index] for answer in answers)
        for answer, script in zip(answers, self._turns, strict=True):
            if script and answer.token == script[0][0]:
                script.popleft()
        super()._evaluate(answers)

    def _steered(self, logits):
        script = self._turns.popleft()
        token, doubt = script[0] if script else (self._end, False)
        steered = np.array(logits)
        if doubt:
            steered[1000:1009] = logits.max() + 29.999
        steered[token] = logits.max() + 30
        return steered


def call(family, name, /, **arguments):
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
