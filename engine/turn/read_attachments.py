"""Giving her what a message needs of its conversation's files: all, the nearest passages, or a digest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.inference.seam import ChatMessage, Request, Sampling
from engine.language.words import sentences, stems
from engine.memory.conversations import Conversations
from engine.notes.attachments import Attachment, Attachments
from engine.notes.notes import Passage
from engine.prompt.needs import Need, both_ends
from engine.prompt.questions import question
from engine.prompt.recall import follows_up
from engine.prompt.texts import prompts
from engine.review.claims import claims
from engine.search.ranking import Ranking
from engine.tools.toolbox import ACTING
from engine.turn.draft import Draft
from engine.turn.find_need import FindNeed
from engine.turn.generator import Generator
from engine.types import ATTACHED, Step

_MOST_ROOM = 32_000  # bytes
_PART, _DIGEST = 5000, 140  # bytes that are summed up at a time, and the tokens for that
_CLOSE, _RUNNER_UP = 0.4, 0.15  # scores
_MOST_CITED = 12
_SUMMARY = 0.5  # odds


@dataclass(frozen=True)
class ReadAttachments:
    _attachments: Attachments
    _conversations: Conversations
    _ranking: Ranking
    _find_need: FindNeed

    def __call__(self, draft: Draft, model: Generator) -> Draft:
        asked = draft.turn.question
        if not (files := self._attachments.of(asked.conversation)):
            return draft
        versions = self._conversations.versions(asked)
        fresh = [each for each in files if each.message in versions]
        meant = fresh or [each for each in files if each.name.casefold() in asked.text.casefold()]
        need, room = draft.need, min(model.policy.abilities.context, _MOST_ROOM)
        asks = model.policy.capable and bool(meant or draft.intent.kind != "small_talk")
        if asks and not need.word:
            need = self._find_need.first_thought(draft, model)
        in_view = bool(meant or self._last_read(draft) or not draft.context.passages)
        if whole := asks and in_view and _wants_summary(asked.text, model):
            passages, digest = self._summed_up(self._all(meant or files[-1:]), 2 * room, model)
        else:
            passages, digest = (
                self._nearest(draft, need, self._all(meant or files), room, bool(meant), model),
                [],
            )
        if not passages:
            return draft
        if not ACTING & set(draft.need.tools) and draft.need.word != "math":  # the answer is in the file
            draft = replace(
                draft, need=Need("summary", (), need.odds) if whole or draft.need.tools else draft.need
            )
        passages += () if meant or whole else draft.context.passages[:1]
        scope = prompts()["attached_parts" if digest else "attached_whole"].format(count=len(digest)) * whole
        context = replace(
            draft.context, passages=tuple(passages), digest="\n\n".join(digest), scope=scope, said=()
        )
        return replace(draft, context=context, sources=tuple(each.source() for each in passages))

    def _all(self, files: Sequence[Attachment]) -> list[Passage]:
        return [passage for each in files for passage in self._attachments.passages(each)]

    @staticmethod
    def _last_read(draft: Draft) -> list[str]:
        sources = draft.turn.previous.sources if draft.turn.previous else ()
        return [each["text"] for each in sources if each["path"].startswith(ATTACHED)]

    def _nearest(
        self, draft: Draft, need: Need, passages: list[Passage], room: int, meant: bool, model: Generator
    ) -> list[Passage]:
        """In the file's order. A message that is about something else gets none."""
        text, last = draft.turn.text, self._last_read(draft)[:1] * follows_up(draft.turn.text)
        scores = self._ranking.scores(
            text, [f"{each.about}: {each.text}" for each in passages], model.stream.stop
        )
        best = max(scores, default=0)
        asks = need.may_be_a_question or need.word in ("write", "file") or not need.word
        if not (
            meant
            or last
            or (asks and draft.intent.kind != "small_talk")
            or (best >= _CLOSE and not need.tools)
        ):
            return []
        if _size(passages) <= room:
            return passages
        chosen: list[int] = []
        for at in sorted(range(len(passages)), key=lambda at: (passages[at].text not in last, -scores[at])):
            near = len(chosen) < 2 or scores[at] >= best - _RUNNER_UP
            if not chosen or (near and _size([passages[each] for each in (*chosen, at)]) <= room):
                chosen.append(at)
        return [passages[at] for at in (sorted(chosen) if model.policy.capable else chosen)]

    def _summed_up(
        self, passages: list[Passage], room: int, model: Generator
    ) -> tuple[list[Passage], list[str]]:
        """If they do not fit, a digest of them all, and the passage that best bears out each part of it."""
        if _size(passages) <= room:
            return passages, []
        digest, part_size, cited = passages, min(_PART, room), list[Passage]()
        while _size(digest) > room // 2 and not model.stream.stop.is_set():
            parts, before, digest = _in_parts(digest, part_size), digest, []
            for number, part in enumerate(parts, 1):
                if not model.stream.stop.is_set():
                    model.stream.emit(Step("summing_up", number, len(parts)))
                    digest.append(replace(part[0], text=_shorter(part, part_size // 3, model), about=""))
                    said = stems(digest[-1].text)
                    cited += [max(part, key=lambda each: len(stems(each.text) & said))] * (before is passages)
        model.stream.emit(Step("choosing"))
        return cited[:: len(cited) // (_MOST_CITED + 1) + 1], [
            f"[{each.name}, part {number}]\n{each.text}" for number, each in enumerate(digest, 1)
        ]


def _wants_summary(text: str, model: Generator) -> bool:
    return model.odds(question("attached"), both_ends(text)).get("summary", 0) >= _SUMMARY


def _size(passages: Sequence[Passage]) -> int:
    """In bytes, which follow tokens more closely than characters do."""
    return sum(len(each.text.encode()) + len(each.label) for each in passages)


def _in_parts(passages: Sequence[Passage], most: int) -> list[list[Passage]]:
    parts: list[list[Passage]] = [[]]
    for passage in passages:
        parts += [[]] * (bool(parts[-1]) and _size([*parts[-1], passage]) > most)
        parts[-1].append(passage)
    return parts


def _shorter(part: Sequence[Passage], most: int, model: Generator) -> str:
    """A sentence with a name or a number that the text lacks is dropped."""
    text = "\n\n".join(f"[{each.label}]\n{each.text}" for each in part)
    messages = (
        ChatMessage("system", prompts()["digest"]),
        ChatMessage("user", f"{text}\n\n{prompts()['digest_now']}"),
    )
    request = Request(
        messages, aside=True, stable=1, sampling=Sampling(0), max_tokens=_DIGEST, thinking_budget=0
    )
    written = model.aside(request)
    said = [written.text[start:end] for start, end in sentences(written.text)]
    said = said[:-1] if written.end.reason == "length" and len(said) > 1 else said
    kept = " ".join(each for each in said if not claims(each, text)) or part[0].text
    return kept.encode()[:most].decode(errors="ignore")
