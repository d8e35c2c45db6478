"""The small models for search, on llama.cpp. One thread uses each at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import ModelError
from engine.inference.native import failure, lib, open_model
from engine.inference.unigram import Unigram
from engine.inference.vocabulary import sentence_tokens
from engine.models.header import PIECE_SCORES, PIECES, Header, read_header

Vectors = NDArray[np.float32]
TOKENS = 256
"""In one batch. A longer text is cut."""
_TEXTS = 8
_QUESTION = 64
# llama.cpp keeps a row the size of the vocabulary for each token of its largest batch so far.
_PACKED = 40
_POSITIONS = 512


class _Encoder:
    def __init__(self, header: Header, threads: int, *, fed_vectors: bool = False) -> None:
        self._header, self._fed_vectors = header, fed_vectors
        self._model = open_model(header.path)
        params = lib.llama_context_default_params()
        params.n_ctx = params.n_batch = params.n_ubatch = TOKENS
        params.n_seq_max, params.kv_unified, params.embeddings = _TEXTS, True, True
        params.flash_attn_type = lib.LLAMA_FLASH_ATTN_TYPE_ENABLED
        params.n_threads = params.n_threads_batch = threads
        self._by_token = (
            header.architecture == "bert" and header.number("pooling_type") == lib.LLAMA_POOLING_TYPE_MEAN
        )
        if self._by_token:
            params.pooling_type = lib.LLAMA_POOLING_TYPE_NONE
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

    def _run(self, texts: Sequence[NDArray[Any]], width: int) -> Iterator[Vectors]:
        """From each text's tokens, or their vectors: a row for each token, or else one for the whole."""
        batch, lengths = self._batch, [len(text) for text in texts]
        for part in _packed(lengths):
            fed = np.concatenate(texts[part])
            np.ctypeslib.as_array(batch.embd if self._fed_vectors else batch.token, fed.shape)[:] = fed
            places = [(sequence, at) for sequence, length in enumerate(lengths[part]) for at in range(length)]
            for row, (sequence, position) in enumerate(places):
                batch.pos[row], batch.logits[row] = position, True
                batch.n_seq_id[row], batch.seq_id[row][0] = 1, sequence
            batch.n_tokens = len(fed)
            lib.llama_memory_clear(lib.llama_get_memory(self._context), False)
            if lib.llama_decode(self._context, batch):
                raise failure("run a search model")
            if self._by_token:
                rows = _copied(lib.llama_get_embeddings(self._context), len(fed), width)
                yield from np.split(rows, np.cumsum(lengths[part])[:-1])
            else:
                for sequence in range(len(lengths[part])):
                    yield _copied(lib.llama_get_embeddings_seq(self._context, sequence), 1, width)

    def _rows(self, table: str, rows: Sequence[int]) -> Vectors:
        from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, quants

        start, number = self._header.tables[table]
        kind = GGMLQuantizationType(number)
        block, block_bytes = GGML_QUANT_SIZES[kind]
        shape = (max(rows) + 1, self.width // block * block_bytes)
        stored = np.memmap(self._header.path, np.uint8, "r", start, shape)
        return np.asarray(quants.dequantize(np.array(stored[list(rows)]), kind), np.float32)


def _copied(result: Any, *shape: int) -> Vectors:
    if not result:
        raise failure("get a result from a search model")
    return np.array(np.ctypeslib.as_array(result, shape), np.float32)


def _packed(lengths: Sequence[int]) -> Iterator[slice]:
    done = 0
    while done < len(lengths):
        count = max(int(np.searchsorted(np.cumsum(lengths[done : done + _TEXTS]), _PACKED, "right")), 1)
        yield slice(done, done + count)
        done += count


class Embedder(_Encoder):
    def __init__(self, header: Header, threads: int) -> None:
        self._unigram = None
        if PIECES in header.values:  # convert.py says why
            values = read_header(header.path, long_arrays=True).values
            self._unigram = Unigram(values[PIECES], values[PIECE_SCORES])
        super().__init__(header, threads, fed_vectors=bool(self._unigram))

    def embed(self, texts: Sequence[str], most: int = TOKENS) -> list[Vectors]:
        """For each text's first `most` tokens, rows whose mean is its vector. BERT gives one for each."""
        return list(self._run([self._input(text, min(most, TOKENS)) for text in texts], self.width))

    def _input(self, text: str, most: int) -> NDArray[Any]:
        if not self._unigram:
            return np.array(sentence_tokens(self._model, text, most))
        return self._rows("position_embd.weight", [_POSITIONS + n for n in self._unigram.tokens(text, most)])


class Reranker(_Encoder):
    """A BERT cross-encoder.

    BERT tells the question from the passage by adding a different vector to each side's tokens. llama.cpp
    adds the question's to both, which spoils the scores. So the tokens are looked up here, and the
    passage's are given the difference.
    """

    def __init__(self, header: Header, threads: int) -> None:
        if not {"token_embd.weight", "token_types.weight"} <= header.tables.keys():
            raise ModelError(f"{header.path.name} is not a BERT reranker.")
        super().__init__(header, threads, fed_vectors=True)
        sides = self._rows("token_types.weight", [0, 1])
        self._second_side = sides[1] - sides[0]

    def scores(self, question: str, passages: Sequence[str], most: int = TOKENS) -> list[float]:
        """The log odds that each passage answers the question. A pair is cut to `most` tokens."""
        asked = sentence_tokens(self._model, question, _QUESTION)
        room = max(min(most, TOKENS) - len(asked), _QUESTION // 2)
        pairs = [
            self._rows("token_embd.weight", asked + sentence_tokens(self._model, passage, room)[1:])
            for passage in passages
        ]
        for pair in pairs:
            pair[len(asked) :] += self._second_side
        return [score.item() for score in self._run(pairs, 1)]
