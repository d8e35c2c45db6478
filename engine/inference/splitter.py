"""Sorting a stream of tokens into thinking, answer and tool calls, wherever the tags are cut."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto

from engine.inference.formats import ADDRESSED, HARMONY, JSON, THINK, UNPROMPTED, CallFormat, ThinkingTags
from engine.inference.harmony import Channels
from engine.inference.seam import Called, Said, Thought, ToolSpec
from engine.inference.token_text import cut, find_tag, text_of
from engine.inference.untagged import TRIMMINGS, UntaggedCalls, object_in
from engine.types import Alternative, Token

Piece = Thought | Said | Called


class Characters:
    """Joins tokens that share a character into one, with the lowest probability among them."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._parts: list[Token] = []

    def feed(self, piece: bytes, p: float, alternatives: tuple[Alternative, ...]) -> Token | None:
        self._parts.append(Token(self._decoder.decode(piece).replace("\0", "\ufffd"), p, alternatives))
        if self._decoder.getstate()[0]:
            return None
        return self.flush()

    def flush(self) -> Token | None:
        """What is held, without the character that was never finished."""
        parts, self._parts = self._parts, []
        self._decoder.reset()
        text = "".join(part.text for part in parts)
        return replace(min(parts, key=lambda part: part.p), text=text) if text else None


class State(Enum):
    START = auto()
    THINKING = auto()
    BEFORE_ANSWER = auto()
    ANSWER = auto()
    CALL = auto()
    UNTAGGED_CALL = auto()
    AFTER_CALL = auto()


class Splitter:
    """Holds back only what may turn out to be a tag or a call. Thinking can open only at the start."""

    def __init__(
        self,
        tags: ThinkingTags,
        state: State = State.START,
        calls: CallFormat | None = None,
        tools: Sequence[ToolSpec] = (),
        answer: int = 0,
        unseen_tools: Sequence[str] = (),
    ) -> None:
        self.state = state
        self.tags, calls = THINK if tags is HARMONY else tags, JSON if calls is ADDRESSED else calls
        self.stray_closing = False
        """If set, a closing tag that nothing opened shows that all before it was thinking."""
        self._channels, self._said = Channels(), ""
        names = [*(tool.name for tool in tools), *unseen_tools]
        self._calls = calls if names and calls and calls.closing else None
        self._untagged = UntaggedCalls(names)
        self._tools = tools
        self._answer = answer
        self._held: list[Token] = []
        self._has_thought = False

    def feed(self, token: Token) -> Iterator[Piece]:
        for each in self._channels.feed(token):
            yield from self._sort(each)

    def call_so_far(self) -> str | None:
        """The call being written, from its opening mark, once it is sure to be one."""
        if self.state is State.CALL and self._calls:
            return self._calls.opening + self._text
        return self._text if self.state is State.UNTAGGED_CALL else None

    def close_thinking(self) -> None:
        """End the block for her. What is held is white space, or a closing tag that she had begun."""
        self._held = []
        self.state = State.BEFORE_ANSWER

    def finish(self) -> Iterator[Piece]:
        for each in self._channels.finish():
            yield from self._sort(each)
        if self.state in (State.CALL, State.UNTAGGED_CALL):
            calls = self._calls if self._calls and self.state is State.CALL else JSON
            yield Called(calls.parse(self._text, self._tools), self._answer)
        if self.state in (State.CALL, State.UNTAGGED_CALL, State.AFTER_CALL):
            self._held = []
        if self.state is State.THINKING:
            yield from self._think(len(self._text.rstrip()))
        else:
            yield from self._say(len(self._text))

    @property
    def _text(self) -> str:
        return text_of(self._held)

    def _sort(self, token: Token) -> Iterator[Piece]:
        self._held.append(token)
        while self._held:
            before = self.state
            yield from self._advance()
            if self.state is before:
                return

    def _advance(self) -> Iterator[Piece]:
        if self.state in (State.START, State.BEFORE_ANSWER):
            self._choose_part()
        elif self.state is State.THINKING:
            yield from self._until_closed()
        elif self.state is State.ANSWER:
            yield from self._until_call()
        elif self.state is State.AFTER_CALL:
            self._past_call()
        elif self.state is State.UNTAGGED_CALL:
            if span := object_in(self._text):
                yield Called(JSON.parse(self._text[span[0] : span[1]], self._tools), self._answer)
                self._take(span[1])
                self.state = State.AFTER_CALL
        elif self._calls and (end := self._text.find(self._calls.closing)) >= 0:
            yield Called(self._calls.parse(self._text[:end], self._tools), self._answer)
            self._take(end + len(self._calls.closing))
            self.state = State.BEFORE_ANSWER

    def _choose_part(self) -> None:
        self._skip_space()
        text, possible = self._text, (self.tags, *UNPROMPTED) if self.state is State.START else ()
        if opened := next((each for each in possible if text.startswith(each.opening)), None):
            self._take(len(opened.opening))
            self.tags, self.state, self.stray_closing = opened, State.THINKING, False
        elif text and not any(each.opening.startswith(text) for each in possible):
            self.state = State.ANSWER

    def _past_call(self) -> None:
        """Drop what is left of an untagged call: a fence, a bracket, or a closing tag that nothing opened."""
        self._take(len(self._text) - len(self._text.lstrip(TRIMMINGS)))
        closing = self._calls.closing if self._calls else JSON.closing
        if self._text.startswith(closing):
            self._take(len(closing))
            self.state = State.BEFORE_ANSWER
        elif not closing.startswith(self._text):
            self.state = State.ANSWER

    def _until_closed(self) -> Iterator[Piece]:
        if not self._has_thought:
            self._skip_space()
        text = self._text
        end, found = find_tag(text, self.tags.closing)
        shown = len(text[:end].rstrip())
        yield from self._think(shown)
        if found:
            self._take(end - shown + len(self.tags.closing))
            self.state = State.BEFORE_ANSWER

    def _until_call(self) -> Iterator[Piece]:
        opening = self._calls.opening if self._calls else ""
        tagged = find_tag(self._text, opening) if opening else (len(self._text), False)
        stray = find_tag(self._text, self.tags.closing) if self.stray_closing else (len(self._text), False)
        end, found = min(tagged, stray, self._untagged.find(self._text))
        if found and (end, found) == stray:
            yield Thought((self._said + text_of(self._take(end))).strip(), self._answer, takes_back=True)
            self._take(len(self.tags.closing))
            self.state, self.stray_closing = State.BEFORE_ANSWER, False
            return
        # A token stays whole unless a tag really does begin inside it.
        safe = end
        while not found and self._held and len(self._held[0].text) <= safe:
            safe -= len(self._held[0].text)
            self._said += self._held[0].text * self.stray_closing
            yield Said(self._held.pop(0), self._answer)
        if found:
            yield from self._say(end)
            self._take(len(opening) * ((end, found) == tagged))
            self.state = State.CALL if (end, found) == tagged else State.UNTAGGED_CALL

    def _think(self, length: int) -> Iterator[Piece]:
        if length:
            self._has_thought = True
            yield Thought(text_of(self._take(length)), self._answer)

    def _say(self, length: int) -> Iterator[Piece]:
        for token in self._take(length):
            yield Said(token, self._answer)

    def _skip_space(self) -> None:
        self._take(len(self._text) - len(self._text.lstrip()))

    def _take(self, length: int) -> list[Token]:
        return cut(self._held, length)
