import json
import os
import subprocess
import sys
import time

import pytest

from app.device.bell import Bell
from engine import Companion
from tests.conftest import ROOT
from tests.search_server import searching


def test_route_reads_lines_and_changes_nothing(installed, run):
    lines = [
        {"text": "remind me tomorrow to go", "now": "2027-03-01T12:00:00"},
        {"text": "hi", "now": "soon"},
    ]
    stdin = "\n".join([*map(json.dumps, lines), "fancy a game?", "{not json"]).encode()
    timed, bad, chat, other = run("route", "-", "--json", stdin=stdin, code=1).records
    assert timed["kind"] == "reminder" and timed["when"].startswith("2027-03-02T09:00")
    assert "ISO time" in bad["error"] and (chat["kind"], chat["when"], other["kind"]) == (
        "small_talk",
        None,
        "open",
    )
    assert run("reminders", "list", "--json").records == run("history", "list", "--json").records == []


def test_reminders_need_no_model_and_last_between_commands(run, monkeypatch):
    monkeypatch.setenv("LUNA_NOW", "2027-03-01T12:00")
    assert "When" in run("ask", "remind me to stretch").stdout
    assert "17:00" in run("ask", "at 5").stdout
    (made,) = run("reminders", "list", "--json").records
    assert (made["text"], made["due"][:16]) == ("stretch", "2027-03-01T17:00")
    assert run("reminders", "snooze", made["id"][:8], "--json").records[0]["due"][11:16] == "17:10"
    assert "has passed" in run("reminders", "add", "nap", "2020-01-01", code=1).stderr
    run("reminders", "cancel", made["id"])
    assert [each["status"] for each in run("reminders", "list", "--all", "--json").records] == ["cancelled"]


@pytest.mark.skipif(os.name == "nt", reason="it needs a pseudo-terminal")
def test_an_approval_is_asked_for_only_in_a_terminal(run):
    with searching() as server:
        run("tools", "search", server.url)
        assert "nobody was there" in run("ask", "search the web for otters", stdin=b"always\n").stdout
        ours, theirs = os.openpty()
        os.write(ours, b"o\n")
        command = [sys.executable, "-m", "app", "ask", "search the web for otters"]
        done = subprocess.run(command, cwd=ROOT, stdin=theirs, capture_output=True, text=True, timeout=60)
        os.close(ours), os.close(theirs)
        assert (
            "Send this search" in done.stderr and "hold hands" in done.stdout and server.queries == ["otters"]
        )


@pytest.mark.skipif(sys.platform == "darwin", reason="there, AppleScript shows it")
def test_the_bell_hands_plyer_the_reminder_as_inert_text(monkeypatch, clock):
    shown = []
    monkeypatch.setattr(
        "plyer.notification", type("Desktop", (), {"notify": lambda **said: shown.append(said)})
    )
    with Companion(clock=clock) as luna:
        luna.reminders.add("--help <b>it's</b> tea", "in 1 minute")
        bell = Bell(luna)
        clock.advance(hours=1)
        for _ in range(600):
            if not shown:
                time.sleep(0.05)
        bell.close()
    assert [(each["title"], each["message"]) for each in shown] == [
        ("Missed reminder, due today at 10:01", "help ‹b›it’s‹/b› tea")
    ]


def test_review_reads_turns_and_names_what_is_wrong_with_a_line(run):
    turns = [
        {
            "reply": "Use port 80.",
            "context": "it is on 8096",
            "tools": [{"name": "ping", "result": "0 errors"}],
        },
        {"reply": "It is $1,200.", "context": ["rent: 1200 dollars"], "thinking": None},
        {"user": "no reply"},
        {"reply": "", "tools": ["ping"]},
    ]
    stdin = "\n".join([*map(json.dumps, turns), "{oops"]).encode()
    port, rent, *bad = run("review", "-", "--json", stdin=stdin, code=1).records
    assert (port["flags"], rent["flags"]) == ([{"name": "ungrounded", "evidence": "port 80"}], [])
    assert [
        cause in each["error"] for cause, each in zip(('"reply"', '"tools"', "not JSON"), bad, strict=True)
    ] == [True] * 3


def test_a_setting_is_kept_and_a_bad_one_refused(run):
    run("settings", "hedging", "fixed")
    assert run("settings", "hedging", "--json").records[0]["value"] == "fixed"
    assert "adaptive, fixed, off" in run("settings", "hedging", "loud", code=1).stderr
