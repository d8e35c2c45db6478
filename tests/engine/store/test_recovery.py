"""The daily backup, a damaged thoughts.db, and dropped traces."""

import os
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from engine import Alternative, Companion, DamagedError, InputError, StoreError, Token, Turn
from engine.paths import Paths
from engine.store.change import new_id
from engine.store.recovery import set_aside_if_damaged
from engine.sync.reconcile import sync
from tests.benchmarks.kills import kills
from tests.conftest import posix_only
from tests.devices import memory
from tests.documents import files_holding


def chat(luna, text, tokens=3):
    """A turn with a trace, without a model."""
    said = luna.conversations.add("user", text, conversation=None, parent=None)
    written = tuple(Token(f" {os.urandom(4).hex()}", 0.5, (Alternative("x", 0.2),)) for _ in range(tokens))
    turn = Turn(
        new_id(), said.conversation, said.time, text, "".join(each.text for each in written), "complete"
    )
    return luna.history.record(said, replace(turn, model="tiny", tokens=written))


def said(luna):
    return [turn.user for turn in luna.history.turns()]


@pytest.fixture
def lived(clock):
    """A data folder with one chat in yesterday's backup, and one since."""
    with Companion(clock=clock) as luna:
        chat(luna, "Backedup")
    with Companion(clock=clock) as luna:
        chat(luna, "Newer")
    return Paths.find()


def test_the_backup_is_daily_and_an_erasure_leaves_it_at_once(lived, clock):
    assert files_holding(lived.backups, "Backedup") and not files_holding(lived.backups, "Newer")
    clock.advance(days=1)
    with Companion(clock=clock) as luna:
        luna.facts.add("My cat is called Zebramarker")
    assert files_holding(lived.backups, "Newer") and files_holding(lived.backups, "Zebramarker")
    with Companion(clock=clock) as luna:
        luna.conversations.erase(luna.conversations.latest().id)
        luna.facts.erase(luna.facts.all()[0].id)
        assert not files_holding(lived.home, "Newer") and not files_holding(lived.home, "Zebramarker")
        assert files_holding(lived.backups, "Backedup")
        luna.behaviour.set("backup", "off")
    assert not files_holding(lived.backups, "Backedup")


def test_a_backup_that_cannot_take_an_erasure_is_deleted_and_made_again(lived, clock):
    with Companion(clock=clock) as luna:
        luna.backup.path.write_bytes(b"Backedup" + luna.backup.path.read_bytes()[8:])
        luna.conversations.erase(next(luna.history.turns()).conversation)
        assert not files_holding(lived.home, "Backedup")
    assert files_holding(lived.backups, "Newer")


def spoil_header(file):
    file.write_bytes(b"\0" * 100 + file.read_bytes()[100:])


def spoil_format(file):
    file.write_bytes(file.read_bytes()[:60] + b"\x7f" * 12 + file.read_bytes()[72:])


def spoil_table(file):
    with closing(sqlite3.connect(file)) as db:
        ((page, size),) = db.execute(
            "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'message'"
        )
    with file.open("rb+") as opened:
        opened.seek((page - 1) * size)
        opened.write(b"\xee" * size)


def spoil_a_letter(file):
    file.write_bytes(file.read_bytes().replace(b"Backedup", b"Bockedup"))


@pytest.mark.parametrize(
    ("spoil", "back"),
    [
        (spoil_header, ["Backedup"]),
        (spoil_format, ["Backedup"]),
        (spoil_table, ["Backedup", "Newer"]),
        (spoil_a_letter, ["Backedup", "Newer"]),
    ],
)
def test_a_damaged_file_is_set_aside_whole_and_what_can_be_is_brought_back(lived, clock, spoil, back):
    spoil(lived.database)
    spoiled = lived.database.read_bytes()
    folder = set_aside_if_damaged(lived, clock, thorough=True)
    with Companion(clock=clock) as luna:
        assert said(luna) == [] and luna.links.recovery.offer().time == clock()
        clock.advance(hours=1)
        chat(luna, "Meanwhile")
    with Companion(clock=clock) as luna:  # whose own backup has not taken the old one's place
        luna.links.recovery.restore()
        assert files_holding(luna.backup.path.parent, "Backedup") and luna.backup.due
        assert said(luna) == [*back, "Meanwhile"] and luna.links.recovery.offer() is None
        assert all(len(turn.tokens) == 3 for turn in luna.history.turns())
        assert (folder / "thoughts.db").read_bytes() == spoiled
        luna.erase_everything()
    assert not any(files_holding(lived.home, text) for text in ("ckedup", "Newer", "Meanwhile"))


@pytest.mark.parametrize("harm", ["letter", "page"])
def test_with_no_backup_a_bad_change_costs_only_what_rests_on_it(clock, harm):
    with Companion(clock=clock) as luna:
        luna.behaviour.set("backup", "off")
        for text in ("First", "Spoiled" + "x" * 3000, *(f"Later {at}" for at in range(20))):
            chat(luna, text)
    file = Paths.find().database
    held = file.read_bytes()
    if harm == "page":
        start = held.index(b"\xa4role\xa4user\xa4text\xda") // 4096 * 4096
        file.write_bytes(held[:start] + b"\xee" * 4096 + held[start + 4096 :])
    else:
        file.write_bytes(held.replace(b"xxxxxx", b"xxxyxx"))
    set_aside_if_damaged(Paths.find(), clock, thorough=True)
    with Companion(clock=clock) as luna:
        assert not luna.links.recovery.restore().whole
        assert "Later 19" in said(luna) and not any("Spoiled" in each for each in said(luna))
        assert all(turn.user and turn.reply for turn in luna.history.turns())
        assert all(each.title for each in luna.conversations.recent(limit=50))


@pytest.mark.parametrize("spoiled", [["Said 2"], ["Reply 2"], ["Said 1", "Said 2"], ["created", "Said 0"]])
def test_a_chat_goes_on_past_what_is_lost_and_a_sync_fills_the_gap(house, clock, spoiled):
    tower, phone = (house.device(name, clock=clock) for name in ("Tower", "Pixel"))
    phone.behaviour.set("backup", "off")
    conversation = parent = None
    for at in range(4):
        for role, text in (("user", f"Said {at}"), ("assistant", f"Reply {at}")):
            added = phone.conversations.add(role, text, conversation=conversation, parent=parent)
            conversation, parent = added.conversation, added.id

    def shown(luna):
        (only,) = luna.conversations.recent()
        return [
            each.text for each in luna.conversations.thread(luna.conversations.leaf(only.id)) if each.text
        ]

    whole = shown(phone)
    sync(phone.links.replica, tower.links.replica)
    phone.close()
    with closing(sqlite3.connect(phone.paths.database)) as db, db:
        for text in spoiled:
            db.execute("UPDATE change SET body = x'00' WHERE instr(body, ?)", [text.encode()])
    set_aside_if_damaged(phone.paths, clock, thorough=True)
    again = house.device("Pixel", clock=clock)
    assert not again.links.recovery.restore().whole
    gone = {*spoiled, *(text.replace("Said", "Reply") for text in spoiled)}
    assert shown(again) == [text for text in whole if text not in gone]
    sync(again.links.replica, tower.links.replica)
    assert shown(again) == shown(tower) == whole and memory(again) == memory(tower)


def test_a_file_whose_header_has_lost_only_its_mark_still_opens(lived, clock):
    held = lived.database.read_bytes()
    lived.database.write_bytes(held.replace(b"LUNA", b"LUN\0", 1))
    assert held.index(b"LUNA") == 68 and set_aside_if_damaged(lived, clock, thorough=True) is None
    with Companion(clock=clock) as luna:
        assert said(luna) == ["Backedup", "Newer"]


def test_a_damaged_backup_is_found_and_made_again(lived, clock):
    (file,) = lived.backups.glob("*.db")
    spoil_a_letter(file)
    clock.advance(days=1)
    for _ in range(2):
        Companion(clock=clock).close()
    assert files_holding(lived.backups, "Backedup") and not files_holding(lived.backups, "Bockedup")


def test_a_table_that_cannot_be_decoded_is_made_again_from_the_changes(lived, clock):
    with closing(sqlite3.connect(lived.database)) as db, db:
        db.execute("UPDATE message SET text = CAST(x'ff' AS TEXT)")
    with Companion(clock=clock) as luna, pytest.raises(DamagedError):
        said(luna)
    assert set_aside_if_damaged(lived, clock) is None
    with Companion(clock=clock) as luna:
        assert said(luna) == ["Backedup", "Newer"]


def test_damage_that_is_met_while_running_is_dealt_with_at_the_next_start(lived, clock):
    spoil_table(lived.database)
    assert set_aside_if_damaged(lived, clock) is None
    with Companion(clock=clock) as luna:
        with pytest.raises(DamagedError, match="luna recover"):
            said(luna)
        with pytest.raises(StoreError, match="has it open"):
            set_aside_if_damaged(lived, clock)
    assert set_aside_if_damaged(lived, clock) and set_aside_if_damaged(lived, clock, thorough=True) is None


def test_a_deleted_store_is_offered_its_backup_and_declining_deletes_nothing(lived, clock):
    lived.database.write_bytes(b"")
    with Companion(clock=clock) as luna:
        assert luna.links.recovery.offer().damaged == ()
        with pytest.raises(InputError, match="still on offer"):
            luna.links.recovery.erase()
        luna.links.recovery.decline()
        assert luna.links.recovery.offer() is None and files_holding(lived.set_aside, "Backedup")
        assert luna.links.recovery.restore().whole and said(luna) == ["Backedup"]


def test_a_paired_device_brings_back_what_the_backup_lacks(house, clock):
    tower = house.desktop()
    phone = house.phone(tower)
    chat(phone, "Synced")
    phone.links.sync.now()
    phone.close()
    spoil_header(phone.paths.database)
    set_aside_if_damaged(phone.paths, clock)
    again = house.device("Pixel")
    again.links.sync.now()
    assert said(again) == said(tower) == ["Synced"]


def test_the_command_line_names_the_damage_and_recovers(lived, run):
    spoil_header(lived.database)
    assert "luna recover" in run("facts", "list", code=1).stderr
    (offered,) = run("recover", "--json").records
    assert offered["waiting"] and offered["backup"] and len(offered["set_aside"]) == 1
    (done,) = run("recover", "--restore", "--json").records
    assert done["restored"] == 4 and not done["waiting"]
    (fact,) = run("facts", "add", "I like figs", "--json").records
    assert "A copy may also remain" in run("facts", "erase", fact["id"], "--yes").stderr


def test_old_traces_are_dropped_on_one_device_and_do_not_come_back(house, clock):
    tower, phone, new = (house.device(name, clock=clock) for name in ("Tower", "Pixel", "New"))
    old = [chat(phone, "Old", tokens=2000) for _ in range(30)]
    sync(phone.links.replica, tower.links.replica)
    unsynced = chat(phone, "Old too", tokens=200)
    clock.advance(days=31)
    recent = chat(phone, "Recent", tokens=200)
    phone.behaviour.set("traces", "30")
    phone._store.sql("PRAGMA wal_checkpoint(TRUNCATE)")
    size = phone.paths.database.stat().st_size
    phone._data.upkeep.when_due()
    assert phone.paths.database.stat().st_size < size - 30 * 10_000 and phone._store.check() is None
    for other in (tower, new):
        sync(phone.links.replica, other.links.replica)
        assert other.links.replica.root() == phone.links.replica.root() and memory(other) == memory(phone)
    assert phone.history.turn(old[0].id) == replace(old[0], tokens=()) and old[0].confidence
    assert phone.history.turn(recent.id) == recent and tower.history.turn(old[0].id) == old[0]
    assert tower.history.turn(unsynced.id).tokens == ()
    phone.conversations.erase(old[0].conversation)
    sync(phone.links.replica, tower.links.replica)
    assert tower.links.replica.root() == phone.links.replica.root()


@posix_only
@pytest.mark.thorough
def test_a_kill_in_a_turn_the_index_a_sync_or_a_migration_loses_nothing(installed, capsys):
    kills(2)
    assert capsys.readouterr().out.count("with nothing lost") == 4
