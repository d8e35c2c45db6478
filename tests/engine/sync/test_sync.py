import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from engine import DiskFullError, InputError, LinkError, StoreError
from engine.store import migrations, tables
from engine.store.change import Change
from engine.sync.reconcile import RemotePeer, Synced, sync
from tests.conftest import ROOT
from tests.devices import eventually, memory
from tests.documents import files_holding, vault
from tests.histories import History


@pytest.fixture
def pair(house):
    desktop = house.desktop()
    return desktop, house.phone(desktop)


def chat(luna, text):
    return luna.conversations.add("user", text, conversation=None, parent=None)


def texts(luna):
    return sorted(each.text for each in luna.facts.all())


@pytest.mark.parametrize("seed", range(20))
def test_random_three_device_histories_converge_with_nothing_lost(tmp_path, seed):
    History(tmp_path, seed).run()


def test_everything_goes_both_ways_once_and_only_inside_tls(house):
    desktop = house.desktop()
    phone = house.phone(desktop, cable=True)
    desktop.facts.add("My cat is called Zebramarker")
    phone.projects.add("Shed", "Build it")
    chat(phone, "Zebramarker again")
    assert phone.links.sync.now() == Synced(sent=3, received=1)
    assert phone.links.sync.now() == Synced()
    assert memory(phone) == memory(desktop) and texts(phone) == ["My cat is called Zebramarker"]
    assert phone.cable.count > 2000 and b"/link/" not in phone.cable.carried
    assert desktop.links.devices.all()[0].last_sync and phone.desktop.paired.last_sync


def test_only_a_tombstone_removes_data(pair, house):
    desktop, phone = pair
    phone.facts.add("I like figs")
    phone.links.sync.now()
    phone.close()
    shutil.copytree(house.folder / "Pixel", house.folder / "Backup")
    phone, restored = house.device("Pixel"), house.device("Backup")
    phone.facts.add("I like plums")
    restored.facts.add("I like pears")
    empty = house.phone(desktop, "Empty")
    for device in (phone, empty, restored, phone, empty):
        device.links.sync.now()
    assert texts(phone) == texts(restored) == texts(empty) == ["I like figs", "I like pears", "I like plums"]


@pytest.mark.parametrize("days", [3, -3, 3650, -3650])
def test_an_edit_beats_what_it_saw_whatever_the_clocks(house, days):
    desktop = house.desktop()
    phone = house.phone(desktop, clock=lambda: datetime.now(UTC) + timedelta(days))
    desktop.projects.add("Shed", "first")
    for editor, goal in ((phone, "second"), (desktop, "third")):
        phone.links.sync.now()
        editor.projects.change("Shed", goal=goal)
        phone.links.sync.now()
        assert phone.projects.get("Shed").goal == desktop.projects.get("Shed").goal == goal
    assert phone.links.conflicts.all() == []


def test_edits_made_apart_merge_by_field_and_a_conflict_shows_both_values(pair):
    desktop, phone = pair
    desktop.projects.add("Shed")
    phone.links.sync.now()
    phone.projects.change("Shed", goal="By June", next_step="Buy timber")
    desktop.projects.change("Shed", next_step="Level the ground", status="paused")
    phone.links.sync.now()
    merged = phone.projects.get("Shed")
    assert merged == desktop.projects.get("Shed") and (merged.goal, merged.status) == ("By June", "paused")
    (conflict,) = phone.links.conflicts.all()
    assert (
        conflict.values == ("Level the ground", "Buy timber") and [conflict] == desktop.links.conflicts.all()
    )
    phone.links.conflicts.choose(conflict.id, 1)
    phone.links.sync.now()
    assert desktop.projects.get("Shed").next_step == "Buy timber" and desktop.links.conflicts.all() == []


def test_what_both_made_apart_is_kept_once_and_can_still_be_edited(pair):
    desktop, phone = pair
    for device in pair:
        device.facts.add("I like figs")
        device.projects.add("Shed")
    phone.links.sync.now()
    assert texts(phone) == texts(desktop) == ["I like figs"]
    assert [phone.projects.change(each.id, name="Shed", goal="x").goal for each in phone.projects.all()] == [
        "x"
    ]


def test_two_devices_cannot_retire_both_of_two_facts(pair):
    desktop, phone = pair
    old, new = desktop.facts.add("I like figs"), desktop.facts.add("I like plums")
    phone.links.sync.now()
    phone.facts.end({}, old, new.id)
    desktop.facts.end({}, new, old.id)
    phone.links.sync.now()
    assert texts(phone) == texts(desktop) == ["I like plums"]


def test_a_reminder_says_who_has_it_rings_on_each_and_is_dismissed_on_all(house, clock):
    desktop = house.desktop(clock=clock)
    phone = house.phone(desktop, clock=clock)
    made = phone.reminders.add("call Sam", "in an hour")
    phone.links.sync.now()
    assert (
        phone.reminders.get(made.id).devices == desktop.reminders.get(made.id).devices == ("Pixel", "Tower")
    )
    assert "Tower" not in phone.reminders.change(made.id, when="in two hours").devices
    phone.links.sync.now()
    clock.advance(hours=2)
    assert [len(each.reminders.ring()) for each in (phone, desktop, phone)] == [1, 1, 0]
    desktop.reminders.dismiss(made.id)
    phone.links.sync.now()
    assert phone.reminders.open() == []


def test_erased_text_stays_gone_after_a_stale_sync_and_an_import(pair, house, quick_age):
    desktop, phone = pair
    said = chat(phone, "zebramarker")
    stale = house.phone(desktop, "Stale")
    for device in (phone, stale):
        device.links.sync.now()
    stale.links.snapshots.export_file(house.folder / "old.age", "pass")
    stale.conversations.add("user", "zebramarker, later", conversation=said.conversation, parent=said.id)
    for device in (desktop, stale):
        device.index.wait()
    assert files_holding(house.folder / "Tower", "zebramarker")
    phone.conversations.erase(said.conversation)
    for device in (phone, stale, phone):
        device.links.sync.now()
    assert desktop.links.snapshots.import_file(house.folder / "old.age", "pass").received == 0
    assert files_holding(house.folder, "zebramarker") == []


def crashed(home, script):
    opening = (
        "import os, sys; from engine import Companion; luna = Companion(sys.argv[1]); store = luna._store\n"
    )
    done = subprocess.run([sys.executable, "-c", opening + script, home], cwd=ROOT)
    assert done.returncode in (-9, 9)


def test_a_crash_in_the_middle_of_an_erase_is_finished_at_the_next_start(house):
    with house.device("Pixel") as phone:
        chat(phone, "zebramarker " * 500)
        phone.index.wait()
    crashed(
        phone.paths.home,
        "store.scrub = lambda: os.kill(os.getpid(), 9)\n"
        "luna.conversations.erase(luna.conversations.latest().id)",
    )
    assert files_holding(house.folder, "zebramarker")
    house.device("Pixel")
    assert files_holding(house.folder, "zebramarker") == []


def test_a_kill_in_the_middle_of_a_batch_leaves_none_of_it(house):
    script = """
from engine.store.change import Change
project = store._project
store._project = lambda change: os.kill(os.getpid(), 9) if change.row == "c900" else project(change)
changes = [Change.make("conversation", f"c{n}", 1, {"title": "x" * 5000}) for n in range(1000)]
luna.links.replica.take(change.body for change in changes)
"""
    crashed(house.folder / "Pixel", script)
    store = house.device("Pixel").links.replica.store
    assert store.head == 0 and store.check() is None


@pytest.mark.parametrize(
    "bad",
    [
        b"\xc1",
        Change.make("fact", "f", 1, {"position": "soon"}).body,
        Change.make("message", "m", 1, {"rounds": b"x"}).body,
    ],
    ids=["not a change", "text for a number", "bytes for JSON"],
)
def test_a_malformed_change_is_refused_with_its_whole_batch(pair, bad):
    desktop, phone = pair
    with pytest.raises(LinkError, match="malformed"):
        RemotePeer(phone.desktop.reach()[0]).take([Change.make("project", "p", 1, {"name": "x"}).body, bad])
    assert desktop.links.replica.store.head == 0


def test_a_full_disk_loses_nothing_and_the_next_sync_finishes(pair):
    desktop, phone = pair
    chat(desktop, "long " * 30_000)
    store = phone.links.replica.store
    store.sql("PRAGMA max_page_count = 1")
    with pytest.raises(DiskFullError):
        phone.links.sync.now()
    assert store.head == 0
    store.sql("PRAGMA max_page_count = 100000")
    assert phone.links.sync.now().received == 2 and memory(phone) == memory(desktop)


def test_a_sync_that_is_cut_leaves_a_sound_store_and_resumes(house):
    desktop = house.desktop()
    phone = house.phone(desktop, cable=True)
    desktop.conversations.begin_with(("user", f"message {number}") for number in range(2500))
    seen = []

    def cut_in_the_second_batch(progress):
        seen.append((progress.done, progress.total))
        phone.cable.cut_after = phone.cable.count + 9000 if progress.done else None

    with pytest.raises(LinkError, match="lost"):
        phone.links.sync.now(cut_in_the_second_batch)
    chats = phone.conversations
    assert seen == [(0, 2501), (1000, 2501)] and len(chats.thread(chats.leaf(chats.latest().id), 9999)) == 999
    assert phone.links.sync.now().received == 1501 and memory(phone) == memory(desktop)


def test_an_old_version_relays_what_it_does_not_know_and_shows_it_once_updated(house, monkeypatch):
    new, newer = house.device("New"), house.device("Newer")
    new.reminders.add("call Sam", "in an hour")
    new.reminders.acknowledge("new", "New")
    new.links.replica.store.write("project", "p", {"name": "Shed", "status": "active", "colour": "red"})
    with monkeypatch.context() as older:
        older.delitem(tables.KINDS, "receipt")
        old = house.device("Old")
        sync(old.links.replica, new.links.replica)
        old.links.replica.store.write("project", "p", {"name": "Big shed"})
    sync(newer.links.replica, old.links.replica)
    assert {each.body for each in new.links.replica.store.log()} < {
        each.body for each in newer.links.replica.store.log()
    }
    assert newer.reminders.open()[0].devices == ("New",) and old.reminders.open()[0].devices == ()
    old.links.replica.store.rebuild()
    assert memory(old) == memory(newer)


def test_a_store_of_the_format_before_opens_whole_and_syncs(house):
    change = Change.make("project", "p", 1, {"name": "Shed", "status": "active"})
    (house.folder / "Pixel").mkdir()
    with closing(sqlite3.connect(house.folder / "Pixel" / "thoughts.db")) as db, db:
        db.executescript(
            "".join(migrations.MIGRATIONS[:6])
            + f"PRAGMA application_id = {migrations.APPLICATION_ID}; PRAGMA user_version = 6;"
        )
        db.execute("INSERT INTO change VALUES (1, ?, ?, ?, NULL)", (change.id, change.row, change.body))
    desktop = house.desktop()
    assert house.phone(desktop).links.sync.now().sent == 1 and desktop.projects.get("Shed").id == "p"


@pytest.mark.parametrize("eraser", [0, 1], ids=["on the desktop", "on the phone"])
@pytest.mark.parametrize("keep", [True, False])
def test_a_mass_erasure_waits_for_the_user(pair, house, eraser, keep):
    phone, asked = pair[1], pair[1 - eraser]
    for number in range(6):
        said = chat(phone, f"zebramarker {number}")
    phone.facts.mention([phone.facts.add("I like figs").id], said.id, stated=True)
    phone.links.sync.now()
    pair[eraser].erase_everything()
    for _ in range(2):
        assert phone.links.sync.now().waiting == ("here" if asked is phone else "there")
    assert asked.links.sync.mass_erasure() == {"conversation": 6, "fact": 1} and texts(asked) == [
        "I like figs"
    ]
    asked.links.sync.decide(keep=keep)
    assert phone.links.sync.now().waiting is None and memory(pair[0]) == memory(phone)
    assert (
        len(phone.conversations.recent()) == 6 * keep
        and bool(files_holding(house.folder, "zebramarker")) == keep
    )
    if keep:
        assert [each.text for each in phone.facts.holding(phone.facts.all()[0].id)] == ["zebramarker 5"]
    with pytest.raises(InputError, match="No erasure"):
        asked.links.sync.decide(keep=True)


def test_it_syncs_by_itself_after_changes_on_reconnecting_and_on_leaving(pair, house):
    desktop, phone = pair
    desktop.facts.add("I like figs")
    phone.links.sync.keep_up()
    eventually(lambda: texts(phone))
    desktop.facts.add("I like pears")
    eventually(lambda: len(texts(phone)) == 2)
    desktop.server.close()
    phone.facts.add("I like plums")
    eventually(lambda: "not sharing" in (phone.links.sync.problem or ""))
    house.serve(desktop)
    eventually(lambda: len(texts(desktop)) == 3)
    phone.facts.add("I like limes")
    phone.close()
    assert len(texts(desktop)) == 4


def test_chosen_notes_are_copied_masked_work_offline_and_leave_again(pair, house):
    desktop, phone = pair
    notes, private = vault(house.folder / "notes"), house.folder / "private"
    (notes / "Router.md").write_text("The router is in the loft.\n\npassword: hunter2zebra\n")
    private.mkdir()
    (private / "Diary.md").write_text("The rent worries me, zebramarker.")
    for folder in (notes, private):
        desktop.notes.add(folder)

    def found(query):
        phone.links.sync.now()
        phone.index.wait()
        return phone.notes.search(query)

    assert found("rent") == []
    desktop.notes.folders.share(notes)
    assert [(each.name, each.path[:8]) for each in found("rent")] == [("Lease.pdf, page 2", "desktop:")]
    assert (
        files_holding(phone.paths.home, "hunter2zebra")
        == files_holding(phone.paths.home, "zebramarker")
        == []
    )
    (notes / "Router.md").write_text("The router is now under the stairs.")
    desktop.index.wait()
    assert [each.text for each in found("router")] == ["The router is now under the stairs."]
    desktop.server.close()
    if sys.platform != "win32":  # where an open file cannot be lost
        phone.paths.index.unlink()
    phone.index.wait()
    assert phone.notes.search("rent")
    house.serve(desktop).notes.folders.share(notes, False)
    assert found("rent") == [] and files_holding(phone.paths.home, "950 pounds") == []


def test_a_change_that_no_edit_could_follow_is_malformed():
    with pytest.raises(StoreError, match="malformed"):
        Change.make("fact", "f", 2**64 - 1, {})
