import codecs
import io
import os
import signal
import subprocess
import sys
import sysconfig
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import typer

from app.cli import cli
from app.cli.lines import MAX_LINE, read_lines
from app.cli.terminal import printable
from tests.conftest import ROOT, STARTER, posix_only
from tests.hub import serving

SHORT = ("--max-tokens", 6, "--json")


@contextmanager
def started(*arguments, **options):
    command = [sys.executable, "-m", "app", *arguments]
    with subprocess.Popen(command, cwd=ROOT, **{"stdout": subprocess.PIPE, **options}) as process:
        try:
            yield process
        finally:
            process.kill()


def test_ask_prints_every_field_of_a_turn(installed, run):
    (turn,) = run("ask", "Tell me a story.", "--no-second-look", *SHORT).records
    fields = """id conversation time user reply model mood kind tokens confidence risk hedged rounds tools
        flags facts sources usage timing"""
    assert set(fields.split()) <= set(turn)
    assert {"text", "p", "alternatives"} <= set(turn["tokens"][0])
    assert set(turn["usage"]) >= {"prompt_tokens", "prompt_tokens_read", "reply_tokens"}
    assert set(turn["timing"]) >= {"first_token_s", "tokens_per_s", "total_s"}
    assert run("history", "list", "--json").records == [turn]
    assert turn["reply"] in run("history", "list").stdout


def test_lines_share_a_conversation_unless_new_and_a_bad_one_keeps_its_place(installed, run):
    lines = b"Hello\r\n\r\n" + b"word " * 5000 + b"\r\nAgain"
    first, refused, last = run("ask", "-", *SHORT, stdin=lines, code=1).records
    assert first["conversation"] == last["conversation"] and "too long" in refused["error"]
    apart = run("ask", "-", "--new", *SHORT, stdin=b"One\nTwo\n").records
    assert len({turn["conversation"] for turn in [first, *apart]}) == 3


def test_a_seed_and_a_fixed_clock_repeat_a_run(installed, run, monkeypatch):
    monkeypatch.setenv("LUNA_NOW", "2027-03-01T09:00+01:00")
    a, b = (
        run("ask", "Invent a name.", "--new", "--seed", 5, "--temperature", 1.5, *SHORT).records[0]
        for _ in "ab"
    )
    assert (a["tokens"], a["time"]) == (b["tokens"], "2027-03-01T09:00:00+01:00")


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["ask"], 2, "empty"),
        (["ask", "Hi", "--temperature", "-1"], 2, "temperature must be"),
        (["nonsense"], 2, "No such command"),
        (["ask", "Hi"], 1, "luna models get"),
        (["ask", "Hi", "--model", "nope"], 1, "no model named 'nope'"),
        (["ask", "--retry"], 1, "no message"),
        (["models", "use", "gone.gguf"], 1, "no file at"),
        (["models", "tune", "starter", "context"], 2, "SETTING=VALUE"),
        (["bench", "--only", "x"], 2, "no part"),
    ],
)
def test_failures_name_their_cause(run, arguments, code, cause):
    done = run(*arguments, code=code)
    assert cause in done.stderr and done.stdout == ""


def test_every_listed_command_is_there():
    group = typer.main.get_group(cli)
    assert all(group.get_command(None, name).help for name in group.list_commands(None))


def test_opening_her_loads_no_library_for_models_or_the_network():
    probe = (
        "import sys, engine; engine.Companion().close(); print({'llama_cpp', 'httpx', 'cryptography'} & "
        "set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], cwd=ROOT, text=True) == "set()\n"


def test_help_loads_nothing_heavy():
    probe = "import sys, app.cli; print({'numpy', 'peewee', 'llama_cpp', 'flet', 'httpx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], cwd=ROOT, text=True) == "set()\n"


def test_models_are_listed_tuned_and_removed(installed, run):
    listed = run("models", "list", "--json").records
    assert {model["role"] for model in listed if model["installed"]} == {
        "chat",
        "embedder",
        "reranker",
        "multilingual",
    }
    assert run("models", "tune", "starter", "top-k=7", "--json").records[0]["top_k"] == 7
    assert run("models", "tune", STARTER, "--reset", "--json").records[0]["top_k"] == 40
    assert len(run("models", "get", "starter", "--json").records) == 4
    run("models", "remove", STARTER)
    assert not (installed / f"{STARTER}.gguf").exists()


def test_the_starter_is_offered_when_the_recommended_model_cannot_be_had(run, monkeypatch):
    with serving() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        complaint = run("models", "get", code=1).stderr
    assert "HTTP 403" in complaint and "luna models get starter" in complaint


def test_doctor_finds_what_is_wrong(installed, run, tmp_path):
    assert "loads and answers" in run("doctor").stdout
    (installed / f"{STARTER}.gguf").unlink()
    (tmp_path / "home" / "thoughts.db").write_bytes(b"junk" * 2000)
    problems = [
        each["name"] for each in run("doctor", "--json", code=1).records if each["status"] == "problem"
    ]
    assert problems == ["Data", "Chat model"]


@pytest.mark.parametrize(
    ("sent", "finish"),
    [
        ("SIGTERM" if os.name == "nt" else "SIGKILL", "interrupted"),  # on Windows, SIGTERM kills
        pytest.param("SIGINT", "stopped", marks=posix_only),
        pytest.param("SIGTERM", "stopped", marks=posix_only),
    ],
)
def test_the_message_outlives_a_signal_mid_reply(installed, run, sent, finish):
    with started("ask", "Tell me a very long story about a fox.", "--temperature", "0") as process:
        process.stdout.read(1)
        process.send_signal(getattr(signal, sent))
        process.communicate()
    assert [turn["finish"] for turn in run("history", "list", "--json").records] == [finish]
    (turn,) = run("ask", "--retry", *SHORT).records
    assert turn["user"].endswith("a fox.") and turn["reply"]


def test_several_processes_share_a_new_data_folder(installed, run):
    run("models", "tune", "starter", "threads=1")
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(lambda n: run("ask", "-", "--new", *SHORT, stdin=f"Hi {n}\nBye {n}".encode()), range(3))
        )
    assert len({turn["user"] for turn in run("history", "list", "--json").records if turn["reply"]}) == 6


@posix_only
def test_a_full_disk_is_named_and_loses_nothing(installed, run):
    import resource

    before = run("ask", "Hello", *SHORT).records
    full = run(
        "ask",
        "long " * 20_000,
        code=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000,) * 2),
    )
    assert "disk is full" in full.stderr
    assert run("history", "list", "--json").records == before


@posix_only
def test_chat_colours_a_reply_on_a_terminal(installed, monkeypatch):
    import pty

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    ours, theirs = pty.openpty()

    def until(text):
        seen = b""
        while text not in seen:
            seen += os.read(ours, 4096)
        return seen

    with started(
        "chat", "--max-tokens", "30", "--seed", "1", stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        assert b"Guessing" in until(b"You: ")
        os.write(ours, b"Invent a name for a dragon.\n")
        assert b"\x1b[4;31m" in until(b"% sure")  # red, and underlined
        os.write(ours, b"/quit\n")
        assert process.wait(30) == 0
    os.close(ours)


def test_text_cannot_drive_the_terminal():
    assert printable("a\x1b]0;title\x07\x9b2J\tb\n") == "a]0;title2J\tb\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_lines_are_read_as_people_save_them(encoding, newline):
    data = codecs.encode(newline.join(["Café “au lait”", "", " two ", ""]), encoding)
    assert list(read_lines(io.BufferedReader(io.BytesIO(data)))) == ["Café “au lait”", "two"]


def test_an_endless_line_is_not_held_in_memory():
    source = io.BufferedReader(io.BytesIO(b"x" * (3 * MAX_LINE) + b"\nnext"))
    assert [len(line) for line in read_lines(source)] == [MAX_LINE, 4]


@pytest.mark.thorough
def test_bench_reports_each_measure(installed, run, twin):
    server = ("--server", program) if (program := os.environ.get("LUNA_TEST_SERVER")) else ()
    records = run("bench", "--model", twin("gemma2"), "--rounds", 1, "--turns", 2, *server, "--json").records
    assert not server or records[0]["figures"]["server"] > 0 < records[7]["figures"]["server_ratio"]
    assert [record["name"] for record in records] == [
        *("tokens_per_s", "peak_memory", "turn_on_disk"),
        *("fresh_tokens_per_s", "edits_tokens_per_s", "memory_to_file"),
        *("chat_tokens_read", "chat_first_token", "chat_typed_tokens_read", "chat_typed_first_token"),
        *("new_chat_tokens_read", "restart"),
        *("hybrid_tokens_read", "hybrid_first_token", "hybrid_typed_tokens_read", "hybrid_typed_first_token"),
    ]
    assert records[0]["figures"]["logprobs"] > 0
    assert run("history", "list", "--json").records == []


@posix_only
def test_a_wheel_works_outside_the_checkout(installed, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", wheel], check=True)
    assets = {path.relative_to(ROOT / "assets").as_posix() for path in (ROOT / "assets").rglob("*.*")}
    assert {f"engine/_assets/{name}" for name in assets} <= set(zipfile.ZipFile(wheel).namelist())
    # -S leaves out the .pth file that points at the checkout.
    env = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")]),
    }
    command = [sys.executable, "-S", tmp_path / "site" / "bin" / "luna", "ask", "Hello", "--max-tokens", "4"]
    assert subprocess.check_output(command, cwd=tmp_path, env=env).strip()


def test_show_prompt_prints_what_the_model_is_given_apart_from_the_reply(run, installed):
    done = run("ask", "Why is the sea salty?", "--show-prompt", "--max-tokens", 2, "--json")
    (turn,) = done.records
    assert f"<|im_start|>user{os.linesep}Why is the sea salty?<|im_end|>" in done.stderr
    assert 0 < turn["timing"]["first_word_s"] <= turn["timing"]["total_s"]


def test_facts_are_added_from_a_markdown_list(run):
    listed = b"# About me\n\n- I live in Oslo\n1. I am allergic to peanuts.\n---\n- [x] -5 is my limit\n"
    added = run("facts", "add", "-", "--json", stdin=listed).records
    assert [(each["text"], each["pinned"]) for each in added] == [
        ("I live in Oslo", False),
        ("I am allergic to peanuts.", True),
        ("-5 is my limit", False),
    ]
