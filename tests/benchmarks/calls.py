"""Tool calls through the HTTP API, beside llama-server: python -m tests.benchmarks.calls DATA luna|PROGRAM

DATA holds calls.jsonl, which docs/performance.md describes. PROGRAM is the path of a llama-server.
LUNA_MODELS must hold the model. Both are asked greedily, without thinking, for the same seeded sample.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager, suppress
from os import environ
from pathlib import Path

import httpx

from app.bench.llama_server import running
from engine import Companion
from tests.benchmarks.chats import MARKUP
from tests.benchmarks.routing import lines

TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


def schema(value):
    if isinstance(value, dict):
        return {
            key: TYPES.get(item, item) if key == "type" and isinstance(item, str) else schema(item)
            for key, item in value.items()
        }
    return value


def same(given, wanted):
    """As the leaderboard compares: text without its case, spaces or punctuation."""
    if isinstance(given, str) and isinstance(wanted, str):
        return len({re.sub(r"[ ,./\-_*^]", "", each.lower()) for each in (given, wanted)}) == 1
    if isinstance(given, list) and isinstance(wanted, list):
        return len(given) == len(wanted) and all(map(same, given, wanted))
    return fits(given, wanted) if isinstance(given, dict) and isinstance(wanted, dict) else given == wanted


def fits(arguments, listed):
    """An empty text among an argument's values means that it may be left out."""
    return arguments.keys() <= listed.keys() and all(
        any(same(arguments.get(name, ""), each) for each in values) for name, values in listed.items()
    )


def right(message, wanted):
    """An empty message may be a needless call that ran out of room, and one with markup is one."""
    made = [each["function"] for each in message.get("tool_calls") or ()]
    if not wanted:
        return bool(message["content"]) and not made and not MARKUP.search(message["content"])
    return len(made) == len(wanted) and all(
        any(name == each["name"] and fits(json.loads(each["arguments"]), listed) for each in made)
        for call in wanted
        for name, listed in call.items()
    )


def mended(message):
    """As a client would have it that read the calls out of the text itself."""
    found = []
    for text in re.findall(r"(?s)<tool_call>(.*?)</tool_call>", message["content"] or ""):
        with suppress(ValueError, KeyError):
            call = json.loads(text)
            found.append({"function": {"name": call["name"], "arguments": json.dumps(call["arguments"])}})
    return message | {"tool_calls": found} if found else message


@contextmanager
def serving(who, name):
    """A base URL and a token."""
    with tempfile.TemporaryDirectory() as home:
        with Companion(home) as luna:
            model = luna.models.use(name)
            luna.models.tune(model, {"thinking_budget": 0, "repeat_penalty": 1})
        if who != "luna":
            with running(who, model.path, "-c", 4096, "-t", 2, "--jinja") as (url, _):
                yield url, "none"
            return
        luna, env = [sys.executable, "-m", "app"], environ | {"LUNA_HOME": home}
        token = subprocess.check_output([*luna, "tokens", "create"], env=env, text=True).strip()
        with subprocess.Popen(
            [*luna, "serve", "--port", "0", "--json"], env=env, stdout=subprocess.PIPE
        ) as server:
            try:
                yield json.loads(server.stdout.readline())["local_url"], token
            finally:
                server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("who")
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    given, tally = parser.parse_args(), Counter()
    rows = random.Random(given.seed).sample(lines(given.data / "calls.jsonl"), given.count)
    with serving(given.who, given.model) as (url, token):
        for row in rows:
            asked = {
                "model": "plain",
                "messages": row["messages"],
                "tools": [{"type": "function", "function": schema(each)} for each in row["functions"]],
                "temperature": 0,
                "max_tokens": 200 if row["calls"] else 64,
                "chat_template_kwargs": {"enable_thinking": False},
            }
            answer = httpx.post(
                f"{url}/v1/chat/completions",
                json=asked,
                headers={"Authorization": f"Bearer {token}"},
                timeout=600,
                trust_env=False,
            )
            message = answer.json()["choices"][0]["message"] if answer.is_success else None
            kind = "a call is wanted" if row["calls"] else "none is"
            met = message is not None and right(message, row["calls"])
            tally.update([kind, *[f"{kind}: right"] * met])
            tally["right once markup is read"] += bool(message and right(mended(message), row["calls"]))
            tally["raw markup"] += bool(message and MARKUP.search(message["content"] or ""))
            print(met, json.dumps(message or answer.text), file=sys.stderr, flush=True)
    print(dict(sorted(tally.items())))


if __name__ == "__main__":
    main()
