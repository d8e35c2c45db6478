"""Prints what a model makes of one prompt, on whatever runs it: python -m … MODEL"""

import json
import sys
import threading
from contextlib import closing
from pathlib import Path

from engine.clock import default_clock
from engine.inference.local import LocalModel
from engine.inference.seam import ChatMessage, Request, Said, Sampling
from engine.models.features import compare
from engine.models.fit import Plan
from engine.models.header import read_header


def measured(path, layers=0):
    """The grammar fixes the words, so that a near tie cannot part two runs."""
    request = Request(
        (ChatMessage("user", "Name a big city in France."),),
        max_tokens=8,
        grammar='root ::= "Paris is a big city in France."',
        sampling=Sampling(temperature=0),
    )
    with closing(LocalModel(read_header(path), Plan(512, 1, layers), default_clock())) as model:
        tokens = [each.token for each in model.generate(request, threading.Event()) if isinstance(each, Said)]
    return {"built": compare().built, "tokens": [[each.text, each.p] for each in tokens]}


def assert_alike(theirs, ours):
    """Each processor rounds 8-bit weights in its own order."""
    assert [text for text, _ in theirs["tokens"]] == [text for text, _ in ours["tokens"]]
    gaps = [abs(one[1] - other[1]) for one, other in zip(theirs["tokens"], ours["tokens"], strict=True)]
    print(f"{theirs['built']}: the widest gap over {len(gaps)} tokens is {max(gaps):.3f}")
    assert len(gaps) >= 6 and max(gaps) < 0.06


if __name__ == "__main__":
    print(json.dumps(measured(Path(sys.argv[1]))))
