"""The one scripted model. All is real (template, tokens, cache, decode loop) but what it prefers to say."""

import json
import re
from collections import deque
from dataclasses import replace

import numpy as np

from engine.clock import default_clock
from engine.inference.local import LocalModel
from engine.inference.native import lib
from engine.inference.seam import End, Said, Sampling
from engine.models.fit import Plan
from engine.models.header import read_header
from engine.prompt.questions import question
from engine.types import Token, Usage
from tests.function_model import answered, asked_in_a_pause


class Lent:
    """A model for a Companion, which would otherwise close it."""

    def __init__(self, model):
        self._model = model

    def __getattr__(self, name):
        return getattr(self._model, name)

    def close(self):
        pass


class ScriptedModel(LocalModel):
    def __init__(self, path, context=4096):
        super().__init__(read_header(path), Plan(context, 2, 0), default_clock())
        self.vocabulary = self.prompter.vocabulary
        self.will_write()
        self._asides = self._open_asides()
        self._end = lib.llama_vocab_eos(lib.llama_model_get_vocab(self.runtime.model))

    def will_write(self, *replies, letters=False, parameters=8 * 10**9, speed=2000, **words):
        """With `letters`, it writes a character at a time, so that every tag is split.

        Text in «marks» is written at odds of 1 in 10. A request for several answers takes a reply for each.
        `words` answer the one-word questions, by their names: a word, or a function from the text to one.
        """
        self.runtime.parameters, self.cache.speed = parameters, speed
        self._replies, self._letters, self._scripts = deque(replies), letters, []
        self.requests, self.asked, self.words = (
            [],
            [],
            {"needs": "think", "claims": "no", "answers": "fact"}
            | dict.fromkeys(("safety", "wanted", "attached", "named", "food", "errand"), "")
            | words,
        )
        return self

    def lent(self):
        return Lent(self)

    def prompt(self, request):
        return self.prompter.prompt(request).tokens

    def prompt_text(self, request):
        return b"".join(map(self.vocabulary.piece, self.prompt(request))).decode()

    def warm(self, request, stop):
        if not request.aside:
            super().warm(request, stop)

    def generate(self, request, stop):
        if request.aside and asked_in_a_pause(request) not in (None, *self.words):
            return answered(None, request)
        if request.aside and not request.tools:
            name = next(
                each for each in self.words if request.messages[0].text.startswith(question(each).ask)
            )
            self.asked.append((name, request))
            word = self.words[name]
            word = word(request.messages[-1].text) if callable(word) else word
            return iter([Said(word if isinstance(word, Token) else Token(word, 1.0)), End("length", Usage())])
        self.requests.append(request)
        begun = self.prompter.prompt(request).begun
        self._scripts = [
            self._script(self._replies.popleft().removeprefix(begun)) for _ in range(request.answers)
        ]
        doubtful = any(doubt for script in self._scripts for _, doubt in script)
        return super().generate(replace(request, sampling=Sampling(0)) if doubtful else request, stop)

    def _script(self, text):
        parts = [(part, number % 2) for number, part in enumerate(re.split("[«»]", text))]
        pieces = [(letter, doubt) for part, doubt in parts for letter in part] if self._letters else parts
        return deque(
            (token, doubt) for piece, doubt in pieces for token in self.vocabulary.continuation(piece)
        )

    def _logits(self, cache, answer, row):
        logits, script = super()._logits(cache, answer, row), self._scripts[answer.index]
        if script and answer.token == script[0][0]:
            script.popleft()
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
    if family == "smollm3":
        return f"Hm.\n</think>\n\n{call('qwen3', name, **arguments)}"
    if family == "gemma4":
        values = (
            f'{key}:<|"|>{value}<|"|>' if isinstance(value, str) else f"{key}:{value}"
            for key, value in arguments.items()
        )
        return f"Hm.\n<channel|><|tool_call>call:{name}{{{','.join(values)}}}<tool_call|>"
    if family == "llama3.2":
        return json.dumps({"name": name, "parameters": arguments})
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def answer(family, text):
    """After some thinking, for a family whose prompt opens it."""
    closing = {"qwen3.5": "</think>\n\n", "smollm3": "</think>\n\n", "gemma4": "<channel|>"}
    return f"Hm.\n{closing[family]}{text}" if family in closing else text
