"""Holding an answer to a GBNF grammar."""

import ctypes
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.errors import InputError, ModelError
from engine.inference.native import lib
from engine.inference.sampler import Logits, Sampler

_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class Grammar:
    def __init__(self, model: Any, source: str) -> None:
        self._sampler = lib.llama_sampler_init_grammar(
            lib.llama_model_get_vocab(model), source.encode(), b"root"
        )
        if not self._sampler or not source.strip():
            raise InputError("The grammar is not valid GBNF with a rule named root.")

    def close(self) -> None:
        lib.llama_sampler_free(self._sampler)

    def choose(self, sampler: Sampler, logits: Logits) -> int:
        """Sample a token that the grammar allows, and move past it."""
        token = sampler.choose(logits)
        # Checking the whole vocabulary is slow, and the model's own choice is usually allowed.
        if not self._allowed(np.array([token]))[0]:
            allowed = self._allowed(np.arange(len(logits)))
            if not allowed.any():
                raise ModelError("The grammar allows nothing that this model can write.")
            token = sampler.choose(np.where(allowed, logits, np.float32(-np.inf)))
        lib.llama_sampler_accept(self._sampler, token)
        return token

    def follow(self, tokens: Iterable[int]) -> bool:
        """Move past what is already written. False if it breaks the grammar, which is then of no use."""
        for token in tokens:
            if not self._allowed(np.array([token]))[0]:  # llama.cpp would abort
                return False
            lib.llama_sampler_accept(self._sampler, token)
        return True

    def _allowed(self, ids: Any) -> Any:
        candidates = np.zeros(len(ids), _CANDIDATE)
        candidates["id"] = ids
        array = lib.llama_token_data_array(
            candidates.ctypes.data_as(lib.llama_token_data_p), len(ids), -1, False
        )
        lib.llama_sampler_apply(self._sampler, ctypes.byref(array))
        return np.isfinite(candidates["logit"])
