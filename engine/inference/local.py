"""The seam's llama.cpp back end."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from engine.clock import Clock
from engine.errors import CancelledError, InputError, MessageTooLongError, ModelError
from engine.inference.answer import Answer
from engine.inference.asides import Asides
from engine.inference.cache import PromptCache
from engine.inference.decoding import Decoding
from engine.inference.lookahead import BatchCosts
from engine.inference.native import SEQUENCES, VERSION, Runtime
from engine.inference.prompt import Prompt, Prompter, shared_length
from engine.inference.sampler import BrokenModelError, Logits
from engine.inference.saved import SavedCaches
from engine.inference.seam import Abilities, Echo, End, ModelEvent, Request
from engine.models.fit import ASIDE_CONTEXT, Plan
from engine.models.header import Header
from engine.types import Probe, Usage

_LEAST_ROOM = 8
_OPENING = "opening"
"""The key under which a new chat's start is saved."""


class LocalModel:
    def __init__(
        self,
        header: Header,
        plan: Plan,
        clock: Clock,
        cache_folder: Path | None = None,
        erasures: Callable[[], int] = lambda: 0,
        watcher: Any = None,
        prefix_folder: Path | None = None,
    ) -> None:
        """With no `cache_folder`, the prompt cache stays in memory, as asides' do with no `prefix_folder`."""
        self.plan = plan
        self.on_broken: Callable[[], None] = lambda: None
        self.runtime = Runtime(header.path, plan, watcher)
        try:
            self.prompter = Prompter(self.runtime.model, header.template or "", clock)
        except ModelError:
            self.runtime.close()
            raise
        self.cache = PromptCache(self.runtime)
        identity = f"1 {header.fingerprint} {VERSION} {plan.context} {plan.gpu_layers > 0}"
        self._saved = SavedCaches(cache_folder, identity, erasures) if cache_folder else None
        self._openings = SavedCaches(cache_folder / "openings", identity, erasures) if cache_folder else None
        self._path, self._identity, self._prefix_folder = header.path, identity, prefix_folder
        self._asides: Asides | None = None
        self._erasures = erasures
        self._erasures_seen = erasures()
        self._key: str | None = None
        self._unsaved = False
        self._opening: list[int] = []
        """The one that was last saved. It has a folder of its own, where no chat pushes it out."""
        self._draft_at: int | None = None
        """Where unsent words start in the chat's cache."""
        self._costs = BatchCosts()

    @property
    def abilities(self) -> Abilities:
        template = self.prompter.template
        calls = template.calls is not None
        return Abilities(
            self.plan.context,
            template.thinks,
            calls,
            True,
            SEQUENCES,
            self.runtime.parameters,
            self.cache.speed,
            reads_drafts=True,
        )

    def count(self, request: Request) -> int:
        return len(self.prompter.prompt(request).tokens)

    def warm(self, request: Request, stop: threading.Event) -> None:
        prefix = self.prompter.prefix(request, request.stable)
        ahead = self.prompter.prefix(request, request.stable, request.preface) if request.preface else prefix
        cache = self._cache_for(request, len(ahead))
        asides = self._asides if request.aside and request.idle else None
        if (asides and not asides.worth_reading_ahead(prefix)) or len(ahead) >= cache.runtime.plan.context:
            return
        stable = shared_length(prefix, ahead)
        if not (request.unsent == "whole" and cache.holds(ahead)):
            self._read(cache, request, ahead, stable, stop, keep_at_most=len(ahead))
            if request.unsent:
                cache.mark_in_passing()
        if request.unsent == "whole" and self.count(request) < cache.runtime.plan.context:
            whole = self.prompter.prompt(request).tokens
            self._read(cache, request, whole, stable, stop, keep_at_most=cache.before_logits(whole))

    def generate(self, request: Request, stop: threading.Event) -> Iterator[ModelEvent]:
        if not 1 <= request.answers <= SEQUENCES:
            raise InputError(f"Ask for 1 to {SEQUENCES} answers at once, not {request.answers}.")
        prompt = self.prompter.prompt(request)
        length = len(prompt.tokens)
        cache = self._cache_for(request, length)
        room = (cache.runtime.plan.context - length) // request.answers
        if room < _LEAST_ROOM:
            raise MessageTooLongError(
                f"The prompt is {length:,} tokens, and this model's context holds {self.plan.context:,}."
            )
        if request.echo:
            yield Echo(b"".join(map(self.prompter.vocabulary.piece, prompt.tokens)).decode(errors="replace"))
        if not request.idle or cache is self.cache:
            yield from self._answers(request, prompt, cache, room, stop)
            return
        try:
            with cache.runtime.abandoned_at(stop):
                yield from self._answers(request, prompt, cache, room, stop)
        except CancelledError:
            cache.clear()
            yield End("stopped", Usage(length))

    def _answers(
        self, request: Request, prompt: Prompt, cache: PromptCache, room: int, stop: threading.Event
    ) -> Iterator[ModelEvent]:
        length = len(prompt.tokens)
        with ExitStack() as cleanup:
            answers = []
            for index in range(request.answers):
                answers.append(Answer(index, self.runtime.model, self.prompter, request, prompt, room))
                cleanup.callback(answers[-1].close)
            stable = shared_length(self.prompter.prefix(request, request.stable), prompt.tokens[:-1])
            # Rounding depends on how tokens are batched, so a seeded request always reads its tail whole.
            seeded = request.sampling.seed is not None
            keep = stable if seeded else cache.before_logits(prompt.tokens)
            read = self._read(cache, request, prompt.tokens, stable, stop, keep_at_most=keep)
            for answer in answers[1:]:
                cache.runtime.fork(answer.index)
                cleanup.callback(cache.runtime.drop, answer.index)
            probe = request.probe if len(answers) == 1 else Probe()
            decoding = Decoding(cache, partial(self._logits, cache), Usage(length, read), stop, probe)
            self._costs.fade()
            try:
                if len(answers) > 1:
                    yield from decoding.together(answers)
                else:
                    yield from decoding.alone(
                        answers[0], BatchCosts() if seeded else self._costs, timed=not seeded
                    )
            except BrokenModelError:
                self.on_broken()
                raise
            except ModelError:
                self.forget()  # llama.cpp may have kept part of the batch
                raise

    def persist(self) -> None:
        if self._saved and self._key and self._unsaved:
            self.cache.rewind(self.cache.tokens[: self._draft_at])
            if self.cache.tokens:
                self._saved.save(self._key, self.cache, self._erasures_seen)
        self._unsaved = False

    def forget(self) -> None:
        self.cache.clear()
        if self._asides:
            self._asides.cache.clear()
        self.prompter.vocabulary.forget()
        self._key, self._unsaved, self._opening = None, False, []

    def close(self) -> None:
        if self._asides:
            self._asides.cache.runtime.close()
        self.runtime.close()

    def _open_asides(self) -> Asides:
        small = replace(self.plan, context=ASIDE_CONTEXT)
        return Asides(
            Runtime(self._path, small, model=self.runtime.model), self._prefix_folder, self._identity
        )

    def _cache_for(self, request: Request, length: int) -> PromptCache:
        """An aside that is too long for its own context takes the chat's."""
        if not request.aside or length + request.max_tokens > ASIDE_CONTEXT:
            return self.cache
        self._asides = self._asides or self._open_asides()
        return self._asides.cache

    def _logits(self, cache: PromptCache, answer: Answer, row: int) -> Logits:
        return cache.runtime.logits(row)

    def _read(
        self,
        cache: PromptCache,
        request: Request,
        tokens: list[int],
        stable: int,
        stop: threading.Event,
        *,
        keep_at_most: int,
    ) -> int:
        if (erasures := self._erasures()) != self._erasures_seen:
            self.forget()
            self._erasures_seen = erasures
        try:
            if self._asides and cache is self._asides.cache:
                return self._asides.read(tokens, stable, stop, keep_at_most=keep_at_most, idle=request.idle)
            return self._read_chat(request, tokens, stable, stop, keep_at_most)
        except ModelError:
            self.forget()
            raise

    def _read_chat(
        self, request: Request, tokens: list[int], stable: int, stop: threading.Event, keep_at_most: int
    ) -> int:
        if request.cache_key != self._key:
            self.persist()  # so that other work never costs a chat its cache
            self._key = request.cache_key
            if self._saved and self._key:
                self._saved.restore(self._key, self.cache, tokens[:keep_at_most])
        instructed = bool(request.stable and request.messages[0].role == "system")
        marks = [min(len(self.prompter.prefix(request, int(instructed))), stable), stable]
        known, read = self.cache.holds(tokens[:stable]), 0
        if instructed and request.cache_key is not None:
            read = self._read_opening(request, tokens[: marks[0]], stop)
        self._draft_at = stable if request.unsent else None
        read += self.cache.read(tokens, marks, stop, keep_at_most=keep_at_most, idle=request.idle)
        self._unsaved |= read > 0 and not (request.unsent and known)
        return read

    def _read_opening(self, request: Request, opening: list[int], stop: threading.Event) -> int:
        """Her instructions are read once, and then serve every new chat, after a restart too."""
        cache, saved, read = self.cache, self._openings, 0
        if saved and not cache.holds(opening):
            saved.restore(_OPENING, cache, opening)
        if saved and request.stable == 1 and opening != self._opening:
            if not saved.has(_OPENING, opening):
                read = cache.read(opening, [len(opening)], stop, keep_at_most=len(opening), idle=request.idle)
                if cache.tokens != opening:
                    return read
                saved.save(_OPENING, cache, self._erasures_seen)
            self._opening = opening
        return read
