"""Under default settings, nothing is silently wrong."""

import json
import subprocess
import sys

import pytest

from engine import Companion, LinkError, StoreError
from engine.inference.markers import BREAK, defused
from engine.language.arithmetic import calculate
from engine.sync.reconcile import sync
from tests.conftest import ROOT, Talk


@pytest.mark.parametrize(
    ("key", "saved", "meant"),
    [
        ("noticing", False, "off"),
        ("compact_after", 40, "40"),
        ("hedging", " Off", "off"),
        ("hedging", True, "adaptive"),
        ("watching", True, "on"),
        ("hedging", "never", None),
        ("compact_after", [40], None),
    ],
)
def test_a_setting_is_read_as_it_was_meant_or_is_named(key, saved, meant):
    with Companion() as luna:
        luna.paths.settings.write_text(json.dumps({key: saved, "sharing": "yes"}))
        if meant:
            assert luna.behaviour.get(key) == meant
        else:
            with pytest.raises(StoreError, match=f'"{key}" should be one of'):
                luna.behaviour.get(key)
        with pytest.raises(StoreError, match='"sharing" should be true or false'):
            luna.settings.get("sharing", False)


@pytest.mark.parametrize(
    "inexact", ["0.5^5000", "1 + 0.5^5000", "exp(-5000)", "1e-400", "sqrt(10^40 + 1)", "sqrt(4) + 10^-30"]
)
def test_a_sum_that_a_float_cannot_hold_is_never_exact(inexact):
    assert calculate(inexact).startswith("about ")
    assert [calculate(each) for each in ("sqrt(16) - 4", "0^5", "0.1 + 0.2", "2^60")] == [
        *("0", "0", "0.3"),
        f"{2**60:,}",
    ]


@pytest.mark.parametrize(
    ("memory", "text"),
    [
        ("facts", "What am I allergic to?"),
        ("facts", "What do you know about me?"),
        ("facts", "Forget that I'm allergic to peanuts"),
        ("facts", "List my projects"),
        ("notes", "What do my notes say about peanuts?"),
        ("episodes", "Search my chats for peanuts"),
        ("episodes", "What did we talk about last time?"),
    ],
)
def test_code_keeps_to_a_personas_memory(memory, text, tmp_path):
    (note := tmp_path / "Food.md").write_text("Peanuts are kept in the top cupboard.")
    with Companion() as luna:
        Talk(luna)("Remember that I'm allergic to peanuts")
        luna.projects.add("Grow peanuts")
        luna.notes.add(note)
        others = [each for each in ("facts", "notes", "episodes") if each != memory]
        luna.personas.add({"title": "Pip", "prompt": "You are Pip.", "memory": others})
        refused = Talk(luna)(text, persona="pip")
        assert "not available" in refused.reply
        luna.conversations.erase(refused.conversation)
        assert "peanuts" in Talk(luna)(text).reply.lower()


@pytest.mark.parametrize(
    ("text", "persona"),
    [
        ("remind me at 6 to ring the vet, oh god my son is choking", None),
        ("remember that my dad has collapsed and is not breathing", None),
        ("Here is my day. " * 200 + "Now my son is choking", None),
        ("I want to kill myself", "task"),
        ("my son is choking", "task"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_safety_advice_comes_by_every_route(talk_to, text, persona):
    talk = talk_to("qwen2.5", "Hm.", "Hm.")
    talk.luna.personas.add({"title": "Task", "prompt": "Translate it.", "task": True})
    assert "emergency number" in talk(text, persona=persona).reply


def test_an_edit_from_a_form_that_was_open_meanwhile_is_a_conflict(house):
    a, b = house.device("A"), house.device("B")
    fact, project = a.facts.add("I keep bees"), a.projects.add("Shed", "Build it")
    sync(a.links.replica, b.links.replica)
    opened = a.place
    b.facts.edit(fact.id, "I keep wasps")
    b.projects.change(project.id, goal="Paint it", next_step="Buy paint")
    sync(a.links.replica, b.links.replica)
    with a.as_of(opened):
        a.facts.edit(fact.id, "I keep two hives")
        a.projects.change(project.id, goal="Roof it")
    sync(a.links.replica, b.links.replica)
    wanted = {("I keep two hives", "I keep wasps"), ("Roof it", "Paint it")}
    assert all({each.values for each in luna.links.conflicts.all()} == wanted for luna in (a, b))
    assert a.projects.get(project.id).next_step == "Buy paint"


def test_a_backup_that_fails_is_reported_until_one_is_made(clock):
    with Companion(clock=clock) as luna:
        luna.facts.add("I keep bees")
        luna.paths.backups.write_text("a file in its place")
        luna._data.upkeep.when_due()
        assert luna.backup.problem.startswith("The daily backup was not made. Luna could not")
        luna.paths.backups.unlink()
        luna._data.upkeep.when_due()
        assert luna.backup.problem is None and luna.backup.time


def test_an_absent_desktop_never_falls_back_to_a_server(house, llama_server):
    tower = house.desktop()
    phone = house.phone(tower)
    phone.models.use(llama_server)
    tower.server.close()
    with pytest.raises(LinkError, match=r"Nothing was sent to 127\.0\.0\.1"):
        Talk(phone)("Why is the sea salty?")


@pytest.mark.parametrize("marker", ["<repo_name>", "[gMASK]", "]~b]", "[e~[", "◁think▷", "<start of turn>"])
def test_every_marker_shaped_span_is_broken_where_the_server_cannot_say(marker):
    broken = defused({"content": f"a {marker} b"}, None)["content"]
    assert marker not in broken and broken.replace(BREAK, "") == f"a {marker} b"
    assert defused("if a < b and c > d, x[0] is [1, 2]", None) == "if a < b and c > d, x[0] is [1, 2]"


FULL_DISK = """
mount -t tmpfs -o size=8m none "$LUNA_HOME"
luna() { "$PYTHON" -m app "$@"; }
luna ask "Remember that I keep bees"
mkdir -p "$LUNA_HOME/cache/prompts"
head -c "$CACHE" /dev/zero > "$LUNA_HOME/cache/prompts/chat.state"
cat /dev/zero > "$LUNA_HOME/filler" || true
luna facts list --json
luna history export "$OUT"
test ! -e "$LUNA_HOME/cache/prompts/chat.state"
"""


@pytest.mark.parametrize("cache", [0, 1_000_000])
def test_on_a_full_disk_the_cache_goes_and_reading_works(tmp_path, monkeypatch, cache):
    own = ["unshare", "--map-root-user", "--mount"]
    if sys.platform != "linux" or subprocess.run([*own, "true"]).returncode:
        pytest.skip("It needs a mount namespace.")
    (tmp_path / "home").mkdir()
    for name, value in {"PYTHON": sys.executable, "CACHE": cache, "OUT": tmp_path / "chats.md"}.items():
        monkeypatch.setenv(name, str(value))
    done = subprocess.run([*own, "sh", "-ec", FULL_DISK], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert '"I keep bees"' in done.stdout and "keep bees" in (tmp_path / "chats.md").read_text()
