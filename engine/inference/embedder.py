"""Sentence vectors from llama.cpp."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from engine.inference.native import failure, lib, open_model
from engine.inference.vocabulary import sentence_tokens
from engine.models.header import Header

Vectors = NDArray[np.float32]
_TOKENS = 256
"""In one batch. A longer text is cut."""
_TEXTS = 8
# llama.cpp keeps a row the size of the vocabulary for each token of its largest batch so far.
_PACKED = 40


class Embedder:
    """One thread uses it at a time."""

    def __init__(self, header: Header, threads: int) -> None:
        self._model = open_model(header.path)
        params = lib.llama_context_default_params()
        params.n_ctx = params.n_batch = params.n_ubatch = _TOKENS
        params.n_seq_max, params.kv_unified, params.embeddings = _TEXTS, True, True
        params.flash_attn_type = lib.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.n_threads = params.n_threads_batch = threads
        self._context = lib.llama_init_from_model(self._model, params)
        if not self._context:
            lib.llama_model_free(self._model)
            raise failure(f"start {header.path.name}")
        self._batch = lib.llama_batch_init(_TOKENS, 0, 1)
        self.width: int = lib.llama_model_n_embd(self._model)

    def close(self) -> None:
        lib.llama_batch_free(self._batch)
        lib.llama_free(self._context)
        lib.llama_model_free(self._model)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text."""
        vectors = np.empty((len(texts), self.width), np.float32)
        pending = [sentence_tokens(self._model, text, _TOKENS) for text in texts]
        done = 0
        while done < len(texts):
            sizes = np.cumsum([len(tokens) for tokens in islice(pending, done, done + _TEXTS)])
            count = max(int(np.searchsorted(sizes, _PACKED, "right")), 1)
            self._run(pending[done : done + count], vectors[done : done + count])
            done += count
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return vectors

    def _run(self, texts: list[list[int]], into: Vectors) -> None:
        batch, row = self._batch, 0
        for sequence, tokens in enumerate(texts):
            for position, token in enumerate(tokens):
                batch.token[row], batch.pos[row], batch.logits[row] = token, position, True
                batch.n_seq_id[row], batch.seq_id[row][0] = 1, sequence
                row += 1
        batch.n_tokens = row
        lib.llama_memory_clear(lib.llama_get_memory(self._context), False)
        if lib.llama_decode(self._context, batch):
            raise failure("run the embedder")
        for sequence in range(len(texts)):
            if not (pooled := lib.llama_get_embeddings_seq(self._context, sequence)):
                raise failure("get a sentence vector from the embedder")
            into[sequence] = np.ctypeslib.as_array(pooled, (self.width,))
