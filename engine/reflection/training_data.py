"""Her good turns, as chat-format JSON lines to train a model of the user's own on."""

import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError, ModelError, NotFoundError
from engine.files import write_private
from engine.memory.conversations import Conversations
from engine.memory.facts import Facts
from engine.memory.history import History
from engine.memory.transfer import export_path
from engine.notes.notes import Passage
from engine.notes.secrets import MASK, masked
from engine.persona.personas import Personas
from engine.prompt.questions import question
from engine.prompt.recall import worded
from engine.prompt.texts import prompts
from engine.reflection.private_questions import PrivateQuestions, Questioner
from engine.review.claims import claims
from engine.search.indexer import Progress
from engine.types import Message, Turn

_LITTLE_RISK, _SURE = 0.2, 0.7
_EARLIER = 6  # messages
_REWRITE = 600  # tokens
_FEWEST_LAYERS = 4  # she may know nothing of the user to tie it to
_SPEAKERS = {"user": "Me", "assistant": "You"}
Line = list[dict[str, str]]


@dataclass(frozen=True)
class Exported:
    data: bytes
    turns: int
    dropped: int
    """Rewrites that added a name or a number, or were not finished."""


@dataclass(frozen=True)
class TrainingData:
    _history: History
    _conversations: Conversations
    _facts: Facts
    _personas: Personas
    _questions: PrivateQuestions
    _home: Path

    def export_file(
        self,
        path: str | Path,
        conversation: str | None = None,
        *,
        layered: bool = False,
        on_progress: Callable[[Progress], None] = lambda _: None,
    ) -> Exported:
        if (file := export_path(path, self._home)).suffix.lower() not in (".jsonl", ".json", ".ndjson"):
            raise InputError(f"Training data is JSON lines, so end {file.name} with .jsonl.")
        write_private(file, [(done := self.exported(conversation, layered, on_progress)).data])
        return done

    def exported(
        self,
        conversation: str | None = None,
        layered: bool = False,
        on_progress: Callable[[Progress], None] = lambda _: None,
    ) -> Exported:
        """With `layered`, the model first rewrites each answer."""
        hidden = self._facts.hidden()
        good = [
            (turn, line) for turn in self._history.turns(conversation) if (line := self._line(turn, hidden))
        ]
        if not good:
            raise InputError("No turn is good enough yet. Mark some of her replies Right, and try again.")
        lines = list(self._rewritten(good, on_progress)) if layered else [line for _, line in good]
        if not lines:
            raise ModelError("Each rewrite added a name or a number, or ran on, so nothing was written.")
        data = "".join(f"{json.dumps({'messages': each})}\n" for each in lines).encode()
        return Exported(data, len(lines), len(good) - len(lines))

    def _line(self, turn: Turn, hidden: set[str]) -> Line | None:
        sure = (turn.risk or 0) <= _LITTLE_RISK if turn.factual else (turn.confidence or 0) >= _SURE
        good = turn.mark == "right" or (sure and not (turn.mark or turn.flags or turn.hedged))
        if not (good and turn.model and turn.finish == "complete" and turn.user):
            return None
        *earlier, asked, reply = self._conversations.thread(turn.id, _EARLIER + 2)
        passages = [Passage(each["path"], each["page"], each["text"]) for each in turn.sources]
        results = [
            prompts()["done"].format(tool=use.name.replace("_", " "), result=use.result)
            for use in turn.tools
            if use.status == "done"
        ]
        given = [each for each in self._facts.among(list(reply.facts)) if each.status != "forgotten"]
        said = [each for each in self._conversations.drawn_on(reply) if not each.is_among(hidden)]
        user = "\n\n".join([worded([each.text for each in given], passages, "", said) + asked.text, *results])
        if not (_may_leave(asked, hidden) and _may_leave(reply, hidden)) or _secret(user):
            return None
        # Its note has been removed, or what another program told her was never saved.
        if not all(each.text for each in passages) or reply.context.get("unsaved_context"):
            return None
        before: Line = []
        for told, answer in zip(earlier[-2::-2], earlier[::-2], strict=False):
            sound = (told.role, answer.role) == ("user", "assistant") and answer.mark != "wrong"
            if not (sound and not answer.hedged and all(_may_leave(each, hidden) for each in (told, answer))):
                break
            before[:0] = [_said("user", told.text), _said("assistant", answer.answer)]
        return [
            _said("system", self._instructions(turn)),
            *before,
            _said("user", user),
            _said("assistant", reply.answer),
        ]

    def _instructions(self, turn: Turn) -> str:
        try:
            return masked(self._personas.get(turn.persona).prompt)
        except NotFoundError:
            return ""

    def _rewritten(
        self, good: list[tuple[Turn, Line]], on_progress: Callable[[Progress], None]
    ) -> Iterator[Line]:
        with self._questions(threading.Event()) as ask:
            if not ask.capable:
                raise ModelError("Rewriting takes a model of a billion parameters or more.")
            for done, (turn, line) in enumerate(good):
                on_progress(Progress("Rewriting", done, len(good)))
                if ask.may_see([self._conversations.message(turn.id)]) and (answer := _in_layers(line, ask)):
                    yield [*line[:-1], _said("assistant", answer)]


def _in_layers(line: Line, ask: Questioner) -> str:
    """Empty unless it reaches the last layer, which is a question, and adds no name or number."""
    chat = "\n".join(f"{_SPEAKERS[each['role']]}: {each['content']}" for each in line[1:][-4:])
    layers = ask.lines(question("layers"), chat, "layers", _REWRITE)
    answer = "\n\n".join(layers)
    whole = len(layers) >= _FEWEST_LAYERS and answer.endswith(("?", "？", "؟"))
    return answer if whole and not claims(answer, "\n".join(each["content"] for each in line)) else ""


def _may_leave(message: Message, hidden: set[str]) -> bool:
    """Nothing of it is erased, forgotten or secret."""
    return bool(message.text) and not (
        message.is_among(hidden) or hidden.intersection(message.quotes) or _secret(message.text)
    )


def _secret(text: str) -> bool:
    return masked(text).count(MASK) > text.count(MASK)


def _said(role: str, text: str) -> dict[str, str]:
    return {"role": role, "content": text.strip()}
