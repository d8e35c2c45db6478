"""Drawing lessons from her bad turns. Code finds them and makes the lesson; a capable model may word it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from engine.errors import LinkError, ModelError
from engine.language.words import shortened
from engine.memory.lessons import MOST_TURNS, Judged, Lesson, Lessons, causes
from engine.persona.wording import checked_line
from engine.prompt.texts import prompts
from engine.reflection.private_questions import Questioner

MOST_IN_A_PASS = 3
_FURTHEST, _SHOWN = 1000, 3
_COMMAND = re.compile(
    r"(?:(?:Always|Never|Only|Do not|Don't|When [^,]+,|If [^,]+,|Before [^,]+,) \w+|Admit|Answer|Ask|Avoid"
    r"|Be|Call"
    r"|Check|Give|Keep|Leave|Say|Speak|State|Stay|Stop|Take|Tell|Think|Use|Verify)\b"
)


def draw_lessons(lessons: Lessons, ask: Questioner) -> Iterator[Lesson]:
    """There is one lesson for each fault of a persona. A later turn with that fault is added to it."""
    faults: dict[tuple[str, str], list[Judged]] = {}
    for each in lessons.judged(_FURTHEST):
        for cause in each.causes:
            faults.setdefault((each.reply.persona, cause), []).append(each)
    made = 0
    for persona, cause in sorted(faults, key=lambda fault: list(causes()).index(fault[1])):
        ask.carry_on()
        turns = faults[persona, cause][-MOST_TURNS:]
        if known := lessons.about(persona, cause):
            lessons.cite(known, turns)
        elif (
            made < MOST_IN_A_PASS
            and len({each.reply.conversation for each in turns}) >= int(causes()[cause].get("chats", 1))
            and not lessons.was_erased(cause, turns)
            and (lesson := lessons.add(cause, turns, _worded(cause, turns[-_SHOWN:], ask)))
        ):
            made += 1
            yield lesson


def _worded(cause: str, turns: Sequence[Judged], ask: Questioner) -> str:
    about = causes()[cause]
    shown = "\n\n".join(
        f"User: {shortened(each.question.text, 200)}\nYou: {shortened(each.reply.answer, 300)}"
        for each in turns
    )
    with suppress(ModelError, LinkError):
        if not ask.may_see(each.reply for each in turns):
            return ""
        line = checked_line(
            ask(prompts()["study"].format(fault=about["called"].lower(), turns=shown)), about["words"]
        )
        if _COMMAND.match(line) and line.endswith(".") and len(line) <= Lessons.longest:
            return line
    return ""
