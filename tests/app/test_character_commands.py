from engine import Companion


def test_personas_reflect_ping_and_personality(installed, run, tmp_path, monkeypatch):
    monkeypatch.setenv("LUNA_NOW", "2027-03-01T09:00")
    (tmp_path / "Pip.md").write_text("You are Pip, a gardener.")
    run("personas", "add", tmp_path / "Pip.md")
    assert [each["name"] for each in run("personas", "list", "--json").records] == [
        "luna",
        "flint",
        "proofreader",
        "pip",
    ]
    (turn,) = run(
        "ask", "I'm nervous, as I have a show on Friday", "--persona", "pip", "--max-tokens", 4, "--json"
    ).records
    assert (turn["persona"], turn["mood"]) == ("pip", "concerned")
    with Companion() as luna:
        luna.history.mark(turn["id"], "wrong")
    monkeypatch.setenv("LUNA_NOW", "2027-03-02T09:00")
    (made,) = run("reflect", "--json").records
    assert made["lessons"][0]["turns"] == [turn["id"]] and "show on Friday" in made["episodes"][0]["text"]
    assert run("lessons", "off", made["lessons"][0]["id"][:8], "--json").records[0]["on"] is False
    (pinged,) = run("ping", "--json").records
    assert "show on Friday" in pinged["thought"] and (pinged["message"] is None) == (
        pinged["decision"] == "hold"
    )
    assert run("personality", "humour", 0.9, "--lock", "--json").records[0] == {
        "name": "humour",
        "value": 0.9,
        "locked": True,
    }
