import json
import os

from tests.documents import vault, write_pdf


def test_facts_and_projects(run):
    tea, _, again, york = run(
        "facts", "add", "-", "--json", stdin=b"I like tea\nI live in Leeds\ni like tea\nI live in York"
    ).records
    assert again["id"] == tea["id"] and {"id", "text", "status", "confidence"} <= tea.keys()
    run("facts", "forget", tea["id"][:8])
    assert "--yes" in run("facts", "erase", york["id"], code=2).stderr
    assert [each["status"] for each in run("facts", "list", "--all", "--json").records] == [
        "forgotten",
        "retired",
        "active",
    ]
    found = run("facts", "search", "-", "--json", stdin=b"where do I live\ntea").records
    assert [(each["query"], [hit["text"] for hit in each["hits"]]) for each in found] == [
        ("where do I live", ["I live in York"]),
        ("tea", []),
    ]
    run("projects", "add", "Shed", "--goal", "Build it")
    (shed,) = run(
        "projects", "update", "shed", "--next-step", "Buy screws", "--tried", "Glue", "--json"
    ).records
    assert [shed[name] for name in ("name", "goal", "next_step", "status")] == [
        "Shed",
        "Build it",
        "Buy screws",
        "active",
    ]
    run("erase", "--yes")
    assert run("facts", "list", "--all", "--json").records == []


def test_notes_history_and_guest_mode(installed, run, tmp_path):
    write_pdf(vault(tmp_path / "vault") / "Locked.pdf", "Some words.", password="x")
    files = run("notes", "add", tmp_path / "vault", "--json").records
    assert [(each["status"], each["reason"]) for each in files] == [
        *[("indexed", None)] * 3,
        ("skipped", "It is locked with a password."),
    ]
    rent, thanks = run(
        "notes", "search", "-", "--json", "--limit", 1, stdin=b"when is the rent due\nthank you"
    ).records
    assert [(hit["page"], hit["attach"]) for hit in rent["hits"]] == [(2, True)] and thanks["hits"] == []
    lines = [
        {"conversation": 1, "role": "user", "text": text, "time": "2026-01-02T03:04", "ref": text[0]}
        for text in ("Hello", "My violin is cracked")
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    run("history", "import", tmp_path / "in.jsonl")
    (hit,) = run("history", "search", "broken musical instrument", "--json").records[0]["hits"]
    assert (hit["ref"], hit["before"], hit["after"], hit["time"][:16]) == (
        "M",
        "Hello",
        None,
        "2026-01-02T03:04",
    )
    with_pin = os.environ | {"LUNA_PIN": "4821"}
    run("guest", "on", "--pin", env=with_pin)
    assert "Guest mode is on" in run("history", "list", code=1).stderr
    assert "Guest mode is on" in run("ask", "what do my notes say about rent?").stdout
    assert "needs the PIN" in run("guest", "off", code=1).stderr
    run("guest", "off", env=with_pin)
