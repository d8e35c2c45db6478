"""Text to tokens and back, such that nobody's text can become a control token."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Any

from engine.inference.native import lib

BREAK = "\ufdd0"
"""A Unicode noncharacter. The tokenizer never sees across one, and drops it."""
_UNKNOWN, _CONTROL, _USER_DEFINED, _STRIPS_LEFT = 1, 8, 16, 128


def _starts_of(strings: Iterable[str]) -> re.Pattern[str]:
    """Matches the first character of each of the strings, wherever it occurs, overlaps included."""
    rests = defaultdict(list)
    for string in strings:
        rests[string[0]].append(re.escape(string[1:]))
    pattern = "|".join(f"{re.escape(first)}(?={'|'.join(rest)})" for first, rest in rests.items())
    return re.compile(pattern or "(?!)")


class Vocabulary:
    def __init__(self, model: Any, markup: Iterable[str] = ()) -> None:
        """`markup` names strings that templates look for in messages, whether or not they are tokens."""
        self._vocab = lib.llama_model_get_vocab(model)
        self.size: int = lib.llama_vocab_n_tokens(self._vocab)
        self.piece = lru_cache(maxsize=8192)(self._piece)
        self._tokenize = lru_cache(maxsize=1024)(self._tokenize_uncached)
        attribute, vocab = lib.llama_vocab_get_attr, self._vocab
        special = {
            token: kind
            for token in range(self.size)
            if (kind := attribute(vocab, token)) & (_UNKNOWN | _CONTROL | _USER_DEFINED)
        }
        texts = {token: self._text(token) for token in special}
        self.control = {token for token, kind in special.items() if kind & _CONTROL}
        # llama.cpp parses user-defined tokens even with special tokens off, so they are broken up too.
        # Some vocabularies list runs of white space that way, and those are only text.
        self._special = _starts_of(
            text for text in {*texts.values(), *markup} if len(text) > 1 and text.strip(" \t\r\n\u2581")
        )
        self._boundary = _starts_of(
            texts[token] for token in self.control if texts[token] and not special[token] & _STRIPS_LEFT
        )
        self._bos = lib.llama_vocab_bos(vocab)
        self._add_bos = lib.llama_vocab_get_add_bos(vocab) and self._bos >= 0
        self.bos_text, self.eos_text = self._text(self._bos), self._text(lib.llama_vocab_eos(vocab))

    def defuse(self, text: str) -> str:
        """Untrusted text, with a BREAK inside anything that could be read as markup."""
        return self._special.sub(rf"\g<0>{BREAK}", text)

    def prompt(self, text: str) -> list[int]:
        """A rendered template, whose untrusted parts have been defused."""
        first, *rest = text.split(BREAK)
        tokens = self._by_message(first)
        for part in rest:
            tokens += self.continuation(part)
        if self._add_bos and tokens[:1] != [self._bos]:
            tokens.insert(0, self._bos)
        return tokens

    def continuation(self, text: str) -> list[int]:
        """Tokens for text that follows other text."""
        # SentencePiece puts a space before whatever it is given. A throwaway newline takes that space.
        lead = list(self._tokenize("\n"))
        if len(lead) > 1:
            tokens = self._by_message(f"\n{text}")
            if tokens[: len(lead)] == lead:
                return tokens[len(lead) :]
        return self._by_message(text)

    def ends_reply(self, token: int) -> bool:
        return bool(lib.llama_vocab_is_eog(self._vocab, token))

    def forget(self) -> None:
        self._tokenize.cache_clear()

    def _by_message(self, text: str) -> list[int]:
        """Cut before each control token, which changes nothing, so that old messages come from the cache."""
        cuts = [0, *(match.start() for match in self._boundary.finditer(text)), len(text)]
        return [token for start, end in pairwise(cuts) for token in self._tokenize(text[start:end])]

    def _tokenize_uncached(self, text: str) -> tuple[int, ...]:
        data = text.encode(errors="replace")
        tokens = (ctypes.c_int32 * (3 * len(data) + 8))()  # a space can become three byte tokens
        count = lib.llama_tokenize(self._vocab, data, len(data), tokens, len(tokens), False, True)
        return tuple(tokens[:count])

    def _piece(self, token: int) -> bytes:
        """A token's bytes, which need not be whole characters."""
        size = -lib.llama_token_to_piece(self._vocab, token, None, 0, 0, True)
        buffer = ctypes.create_string_buffer(size)
        lib.llama_token_to_piece(self._vocab, token, buffer, size, 0, True)
        return buffer.raw

    def _text(self, token: int) -> str:
        return lib.llama_vocab_get_text(self._vocab, token).decode(errors="replace") if token >= 0 else ""


def sentence_tokens(model: Any, text: str, most: int) -> list[int]:
    """For an embedder: the text between its model's own start and end marks, cut to `most` tokens."""
    data = text[: most * 8].encode(errors="replace")
    buffer = (ctypes.c_int32 * (3 * len(data) + 8))()
    count = lib.llama_tokenize(
        lib.llama_model_get_vocab(model), data, len(data), buffer, len(buffer), True, False
    )
    tokens: list[int] = buffer[:count] or [0]
    return tokens if len(tokens) <= most else tokens[: most - 1] + tokens[-1:]
