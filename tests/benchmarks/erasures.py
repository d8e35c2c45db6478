"""Random histories in which a word is erased: python -m tests.benchmarks.erasures MODEL [--count 1000]

MODEL is any chat model's GGUF file. It is listed, and never loaded.
"""

import argparse
import tempfile
from pathlib import Path

from tests.erasures import Erasure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    given, failed = parser.parse_args(), 0
    for seed in range(given.first, given.first + given.count):
        with tempfile.TemporaryDirectory() as scratch:
            (models := Path(scratch, "models")).mkdir()
            (models / given.model.name).symlink_to(given.model.absolute())
            if left := (history := Erasure(Path(scratch), models, seed)).run():
                failed += 1
                print(seed, history.steps, left, flush=True)
    print(f"The word was gone from every file in {given.count - failed:,} of {given.count:,} histories.")


if __name__ == "__main__":
    main()
