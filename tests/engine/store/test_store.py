import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import Alternative, DiskFullError, InputError, NewerFormatError, StoreError, Token
from engine.store import store as stores
from engine.store import trace
from engine.store.change import Change
from engine.store.store import Store
from engine.store.tables import KINDS, ConversationRow

NOW = datetime(2027, 1, 1, tzinfo=UTC)


@pytest.fixture
def device(tmp_path):
    opened = []

    def made(name="a", days_off=0):
        opened.append(Store(tmp_path / name / "thoughts.db", lambda: NOW + timedelta(days_off)))
        return opened[-1]

    yield made
    for store in opened:
        store.close()


def tables(store):
    return {kind: sorted(store.read(table.select().tuples()), key=repr) for kind, table in KINDS.items()}


def log(store):
    return list(store.log())


def titles(store):
    return [row.title for row in store.read(ConversationRow.select())]


@pytest.mark.parametrize("seed", range(8))
def test_the_same_changes_give_the_same_tables(device, seed):
    chance = random.Random(seed)
    devices = [device("a"), device("b", -400), device("c", 9)]
    for step in range(60):
        store, row = chance.choice(devices), f"c{chance.randrange(6)}"
        try:
            match chance.randrange(10):
                case 0:
                    store.erase("conversation", row)
                case 1 | 2 | 3:
                    theirs = log(chance.choice(devices))
                    store.merge(chance.choices(theirs, k=len(theirs)))
                case 4 | 5:
                    store.write("message", f"m{step}", {"conversation": row}, derived_from=[row])
                case _:
                    store.write("conversation", row, {chance.choice(["title", "binned"]): str(step)})
        except InputError:
            continue
    everything = [body for store in devices for body in log(store)]
    for store in devices:
        store.merge(chance.sample(everything, len(everything)))
    devices[0].rebuild()
    assert tables(devices[0]) == tables(devices[1]) == tables(devices[2])
    assert {each.id for each in log(devices[0])} == {each.id for each in log(devices[1])}


def test_an_edit_beats_what_it_saw_whatever_the_clock(device):
    fast, slow = device("a", 3650), device("b", -3650)
    fast.write("conversation", "c", {"title": "old"})
    slow.merge(log(fast))
    slow.write("conversation", "c", {"title": "new"})
    fast.merge(log(slow))
    assert titles(fast) == ["new"]


def test_erased_text_leaves_the_files_and_stays_gone(device):
    store = device()
    store.write("conversation", "c", {"title": "zebra-marker"})
    store.write("message", "m", {"text": "zebra-marker " * 2000}, derived_from=["c"])
    store.write("trace", "t", {"message": "m", "tokens": b"zebra-marker"}, derived_from=["m"])
    stale = log(store)
    store.erase("conversation", "c")
    store.merge(reversed(stale))
    assert not any(b"zebra-marker" in path.read_bytes() for path in store.path.parent.iterdir())
    assert not any(tables(store).values())


def test_a_malformed_change_cancels_its_whole_batch(device):
    store, good = device(), Change.make("conversation", "c", 1, {"title": "x"})
    with pytest.raises(StoreError, match="malformed"):
        store.merge([good, Change.make("conversation", "d", 1, {"title": {"not": "text"}})])
    assert log(store) == []


def test_a_migration_brings_out_fields_that_arrived_early(device, monkeypatch):
    store = device()
    early = [Change.make("conversation", "c", 1, {"title": "x", "pin": 1}), Change.make("later", "r", 1, {})]
    store.merge(early)
    store.close()
    monkeypatch.setattr(
        "engine.store.connection.MIGRATIONS", steps := [*stores.MIGRATIONS, "CREATE TABLE t (a)"]
    )
    monkeypatch.setattr(stores, "MIGRATIONS", steps)
    newer = device()
    assert log(newer) == early and titles(newer) == ["x"]


@pytest.mark.parametrize(
    ("sql", "error", "cause"),
    [
        ("PRAGMA user_version = 999", NewerFormatError, "newer Luna"),
        ("PRAGMA application_id = 7; DROP TABLE change", StoreError, "another program's"),
        (None, StoreError, "damaged"),
    ],
)
def test_a_file_that_is_not_ours_to_open_is_left_untouched(device, sql, error, cause):
    store = device()
    store.close()
    if sql:
        with closing(sqlite3.connect(store.path)) as db:
            db.executescript(sql)
    else:
        store.path.write_bytes(b"not a database " * 400)
    before = store.path.read_bytes()
    with pytest.raises(error, match=cause):
        device()
    assert store.path.read_bytes() == before


def test_a_full_disk_loses_nothing(device):
    store = device()
    store.write("conversation", "c", {"title": "kept"})
    store._db.pragma("max_page_count", 1)
    with pytest.raises(DiskFullError, match="disk is full"):
        store.write("conversation", "c", {"title": "long " * 50_000})
    store._db.pragma("max_page_count", 100_000)
    store.write("conversation", "d", {"title": "after"})
    assert titles(store) == ["kept", "after"] and store.check() is None


chances = st.floats(1e-12, 1)
texts = st.text(max_size=6)
tokens = st.builds(
    Token,
    texts,
    chances,
    st.lists(st.builds(Alternative, texts, chances), max_size=4).map(tuple),
    st.booleans(),
)


@given(st.lists(tokens, max_size=8))
def test_a_trace_keeps_its_texts_and_nearly_its_probabilities(written):
    read = trace.unpack(trace.pack(written))
    assert trace.unpack(trace.pack(read)) == read
    for before, after in zip(written, read, strict=True):
        assert (after.text, after.picked, after.p) == (
            before.text,
            before.picked,
            pytest.approx(before.p, 1e-3),
        )
        assert [other.text for other in after.alternatives] == [other.text for other in before.alternatives]
