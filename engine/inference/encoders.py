"""The two small models for search, on llama.cpp. One thread uses each at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from engine.errors import ModelError
from engine.inference.native import failure, lib, open_model
from engine.inference.vocabulary import sentence_tokens
from engine.models.header import Header

Vectors = NDArray[np.float32]
TOKENS = 256
"""In one batch. A longer text is cut."""
_TEXTS = 8
_QUESTION = 64
# llama.cpp keeps a row the size of the vocabulary for each token of its largest batch so far.
_PACKED = 40


class _Encoder:
    def __init__(self, header: Header, threads: int, *, fed_vectors: bool = False) -> None:
        self._model = open_model(header.path)
        params = lib.llama_context_default_params()
        params.n_ctx = params.n_batch = params.n_ubatch = TOKENS
        params.n_seq_max, params.kv_unified, params.embeddings = _TEXTS, True, True
        params.flash_attn_type = lib.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.n_threads = params.n_threads_batch = threads
        self._context = lib.llama_init_from_model(self._model, params)
        if not self._context:
            lib.llama_model_free(self._model)
            raise failure(f"start {header.path.name}")
        self.width: int = lib.llama_model_n_embd(self._model)
        self._batch = lib.llama_batch_init(TOKENS, self.width * fed_vectors, 1)

    def close(self) -> None:
        lib.llama_batch_free(self._batch)
        lib.llama_free(self._context)
        lib.llama_model_free(self._model)

    def _run(self, lengths: Sequence[int], into: Vectors) -> None:
        """The batch's input is in place: texts of these lengths, one after another."""
        batch, row = self._batch, 0
        for sequence, length in enumerate(lengths):
            for position in range(length):
                batch.pos[row], batch.logits[row] = position, True
                batch.n_seq_id[row], batch.seq_id[row][0] = 1, sequence
                row += 1
        batch.n_tokens = row
        lib.llama_memory_clear(lib.llama_get_memory(self._context), False)
        if lib.llama_decode(self._context, batch):
            raise failure("run a search model")
        for sequence in range(len(lengths)):
            if not (pooled := lib.llama_get_embeddings_seq(self._context, sequence)):
                raise failure("get a result from a search model")
            into[sequence] = np.ctypeslib.as_array(pooled, into.shape[1:])


def _packed(lengths: Sequence[int]) -> Iterator[slice]:
    done = 0
    while done < len(lengths):
        count = max(int(np.searchsorted(np.cumsum(lengths[done : done + _TEXTS]), _PACKED, "right")), 1)
        yield slice(done, done + count)
        done += count


class Embedder(_Encoder):
    def embed(self, texts: Sequence[str], most: int = TOKENS) -> Vectors:
        """A row of length 1 for each text, from its first `most` tokens."""
        vectors = np.empty((len(texts), self.width), np.float32)
        pending = [sentence_tokens(self._model, text, min(most, TOKENS)) for text in texts]
        lengths = [len(tokens) for tokens in pending]
        for part in _packed(lengths):
            for row, token in enumerate(token for tokens in pending[part] for token in tokens):
                self._batch.token[row] = token
            self._run(lengths[part], vectors[part])
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return vectors


class Reranker(_Encoder):
    """A BERT cross-encoder.

    BERT tells the question from the passage by adding a different vector to each side's tokens. llama.cpp
    adds the question's to both, which spoils the scores. So the tokens are looked up here, and the
    passage's are given the difference.
    """

    def __init__(self, header: Header, threads: int) -> None:
        if not {"token_embd.weight", "token_types.weight"} <= header.tables.keys():
            raise ModelError(f"{header.path.name} is not a BERT reranker.")
        self._header = header
        super().__init__(header, threads, fed_vectors=True)
        sides = self._rows("token_types.weight", [0, 1])
        self._second_side = sides[1] - sides[0]

    def scores(self, question: str, passages: Sequence[str], most: int = TOKENS) -> Vectors:
        """The log odds that each passage answers the question. A pair is cut to `most` tokens."""
        asked = sentence_tokens(self._model, question, _QUESTION)
        room = max(min(most, TOKENS) - len(asked), _QUESTION // 2)
        pairs = [asked + sentence_tokens(self._model, passage, room)[1:] for passage in passages]
        scores, lengths = np.empty((len(pairs), 1), np.float32), [len(pair) for pair in pairs]
        fed = np.ctypeslib.as_array(self._batch.embd, (TOKENS, self.width))
        for part in _packed(lengths):
            row = 0
            for pair in pairs[part]:
                fed[row : row + len(pair)] = self._rows("token_embd.weight", pair)
                fed[row + len(asked) : row + len(pair)] += self._second_side
                row += len(pair)
            self._run(lengths[part], scores[part])
        return scores[:, 0]

    def _rows(self, table: str, rows: Sequence[int]) -> Vectors:
        from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, quants

        start, number = self._header.tables[table]
        kind = GGMLQuantizationType(number)
        block, block_bytes = GGML_QUANT_SIZES[kind]
        shape = (max(rows) + 1, self.width // block * block_bytes)
        stored = np.memmap(self._header.path, np.uint8, "r", start, shape)
        return np.asarray(quants.dequantize(np.array(stored[list(rows)]), kind), np.float32)
