"""Questions on past chats, in whole turns: python -m tests.benchmarks.past_chats DATA even|odd --log FILE

DATA holds history/, which docs/performance.md describes. Each file is imported, and not learned from.
A seeded sample of its questions is then asked as written, each in a new chat. The data gives the evidence for
an answer but no answer, so the log sets each reply beside its evidence, for a reader to judge.
Nothing may be tuned on the odd half.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

from engine import Options
from tests.benchmarks.chats import stores
from tests.benchmarks.routing import lines


def quiet(luna):
    for switch in ("noticing", "tidying"):
        luna.behaviour.set(switch, "off")


def answered(luna, row, messages):
    prompts = []
    turn = luna.send(row["question"], options=Options(seed=1, max_tokens=80, on_prompt=prompts.append)).wait()
    luna.conversations.delete(turn.conversation)
    evidence = [each for each in messages if each["ref"] in row["refs"]]
    return {
        "question": row["question"],
        "evidence": [f"{each['time'][:10]} {each['text']}" for each in evidence],
        "reply": turn.reply,
        "shown": any(each["text"][:60] in prompt for each in evidence for prompt in prompts),
        "seconds": round(turn.timing.total_s, 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("half", choices=("even", "odd"), help="every other file, counting from 0")
    parser.add_argument("--log", type=argparse.FileType("w", 1), required=True)
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--count", type=int, default=50, help="from each file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the saved prefixes between runs")
    given, shown = parser.parse_args(), Counter()
    files = sorted((given.data / "history").glob("*.messages.jsonl"))[given.half == "odd" :: 2]
    with stores(given.model, given.cache, fill=quiet) as opened:
        for number, file in enumerate(files):
            questions = lines(file.with_name(file.name.replace("messages", "questions")))
            with opened(number) as luna:
                luna.transfer.import_file(file)
                luna.index.wait()
                for row in random.Random(given.seed).sample(questions, given.count):
                    print(json.dumps(result := answered(luna, row, lines(file))), file=given.log)
                    shown[result["shown"]] += 1
    print(f"She was shown some of the evidence for {shown[True]} of {shown.total()}.")


if __name__ == "__main__":
    main()
