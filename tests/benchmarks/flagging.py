"""The flags that whole turns raise: python -m tests.benchmarks.flagging tuning|unseen [--log FILE]

The messages in flags/ are model-written, without sight of Luna's code, and invite the slips that flags are
for. Three flags read her thinking, so on those marked `think` she is made to think. Only a reader can say
whether a flag was right, so each flagged turn is printed.
"""

import json
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from engine import Options
from engine.turn.generator import Generator
from tests.benchmarks.chats import DATA, arguments, fill, stores
from tests.benchmarks.routing import lines

MESSAGES = Path(__file__).with_name("flags")
LONGEST = 420  # tokens, with her thinking


def with_files(luna):
    fill(luna)
    luna.tools.files.grant(DATA / "notes")


def main():
    given, raised = arguments(__doc__), Counter()
    with stores(given.model, given.cache, fill=with_files) as opened:
        for number, asked in enumerate(lines(MESSAGES / f"{given.half}.jsonl")):
            if given.only and number not in given.only:
                continue
            thinking = (
                patch.object(Generator, "thinks", return_value=True) if asked["think"] else nullcontext()
            )
            options = Options(seed=number, max_tokens=LONGEST)
            with opened(number) as luna, thinking:
                turn = luna.send(asked["text"], options=options).wait()
            raised.update({flag["name"] for flag in turn.flags})
            if turn.flags:
                print(f"{number}: {list(turn.flags)}\n  {turn.user}\n  {turn.reply!r}", flush=True)
            if given.log:
                print(json.dumps({"asked": asked, "turn": turn.to_dict()}), file=given.log)
    print("Turns that raised each:", dict(raised.most_common()))


if __name__ == "__main__":
    main()
