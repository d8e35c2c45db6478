"""A simulated week, to read; and what idle work adds to the first token.

python -m tests.benchmarks.idle [week|delay]
"""

import sys
import tempfile
import threading
import time
from contextlib import suppress
from statistics import median

from engine import CancelledError, Companion, Options
from tests import week
from tests.conftest import Clock

PAIRS = 12


def read_a_week(luna, clock):
    week.live(luna, clock)
    for turn in luna.history.turns():
        print(
            f"> {turn.user}\n  {turn.reply[:160]!r}",
            [each["name"] for each in turn.flags],
            [each["kind"] for each in turn.told],
            [each.fault for each in turn.drafts],
        )
    for lesson in luna.lessons.all():
        print("Lesson:", lesson.text, [each.question.text for each in luna.lessons.behind(lesson.turns)])
    for episode in luna.episodes.all():
        print("Episode:", episode.time[:10], episode.text)
    print("Greeting:", luna.send("Hi!").wait().reply)
    print("Ping:", luna.reflection.ping())


def delay(luna, clock):
    """The idle work is a question with a long prompt, which takes the chat's place in the cache."""
    options, conversation, usual, during = Options(max_tokens=24, second_look=False), None, [], []

    def idle(number):
        with suppress(CancelledError), luna._engine.questions(None) as ask:
            while True:
                ask(f"{number}. " + "The tide comes in, and the tide goes out again. " * 40, any_model=True)

    for number in range(2 * PAIRS + 1):
        work = threading.Thread(target=idle, args=(number,))
        if number % 2:
            work.start()
            time.sleep(0.5 + number % 7 / 10)
        turn = luna.send(f"Tell me one thing about the number {number}.", conversation, options).wait()
        (during if number % 2 else usual).append(turn.timing.first_token_s)
        conversation = turn.conversation
        luna.settle()
        luna.index.wait()
    added = sorted(1000 * (busy - calm) for busy, calm in zip(during, usual[1:], strict=True))
    print(
        f"usually {1000 * median(usual[1:]):.0f} ms; added: median {median(added):.0f} ms, most "
        f"{added[-1]:.0f} ms"
    )


if __name__ == "__main__":
    for name, measure in {"week": read_a_week, "delay": delay}.items():
        if name in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as home, Companion(home, clock=(clock := Clock())) as luna:
                luna.models.tune(luna.models.for_chat(None), {"max_tokens": 60})
                measure(luna, clock)
