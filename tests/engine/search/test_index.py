import shutil
import sqlite3
import threading
from contextlib import closing

import numpy as np
import pytest

from engine import Companion, InputError
from engine.search.vectors import BACK_ENDS, packed
from tests.documents import vault

BY_MEANING = "getting limescale out of an appliance"


def found(luna, query):
    return [each.name for each in luna.notes.search(query)][:1]


@pytest.mark.parametrize("name", BACK_ENDS)
def test_each_back_end_finds_adds_and_drops(name):
    try:
        vectors = BACK_ENDS[name]()
    except InputError as error:
        pytest.skip(str(error))
    rows = np.random.default_rng(0).standard_normal((700, 32), np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    assert vectors.nearest(rows[0], 3) == {}
    for part in (range(100), range(100, 700)):
        vectors.add(part, [packed(rows[n]) for n in part])
    exact = np.argsort(-rows @ rows[600])[:2].tolist()
    assert vectors.nearest(rows[600], 2) == pytest.approx(
        {n: float(rows[n] @ rows[600]) for n in exact}, abs=0.01
    )
    vectors.keep(exact[1:])
    assert list(vectors.nearest(rows[600], 5)) == exact[1:]


def test_the_reranker_gives_its_makers_scores(luna):
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = luna._runtime.reranking.scores("How many people live in Berlin?", passages)
    assert scores == pytest.approx([8.61, -4.32], abs=0.2)  # as its model card has them


def test_keywords_work_at_once_and_meaning_when_an_embedder_comes_or_changes(installed, tmp_path):
    embedder, kept = installed / "all-minilm-l6-v2.gguf", tmp_path / "other.gguf"
    real = embedder.resolve()
    embedder.unlink()
    with Companion() as luna:
        luna.notes.add(vault(tmp_path / "vault"))
        assert (found(luna, "descaled kettles"), found(luna, BY_MEANING)) == (["Kettle.md"], [])
        embedder.symlink_to(real)
        luna.index.wait()
        assert found(luna, BY_MEANING) == ["Kettle.md"]
        luna.models.use(shutil.copy(real, kept))
        assert found(luna, BY_MEANING) == []  # the old vectors are not compared with the new
        luna.index.wait()
        assert (found(luna, BY_MEANING), found(luna, "Who painted the Mona Lisa?")) == (["Kettle.md"], [])


@pytest.mark.parametrize("damage", [None, b"", b"not a database" * 999, slice(5000, None)])
def test_a_lost_index_is_made_again_in_the_background(tmp_path, damage):
    with Companion() as luna:
        luna.notes.add(vault(tmp_path / "vault"))
        luna.facts.add("I collect fossils")
        luna.index.wait()
    index = luna.paths.index
    if isinstance(damage, slice):
        damage = index.read_bytes()[:5000].ljust(index.stat().st_size, b"\xff")
    index.unlink() if damage is None else index.write_bytes(damage)
    with Companion() as luna:
        done = threading.Event()
        luna.index._chores.append(done.set)
        luna.index.wake()
        assert done.wait(60)
        assert found(luna, "vinegar") == ["Kettle.md"] and luna.facts.search("fossil")


def test_an_earlier_versions_index_is_replaced_without_a_fault(installed):
    with Companion() as luna:
        luna.facts.add("I collect fossils")
    with closing(sqlite3.connect(luna.paths.index)) as old:
        old.execute("PRAGMA user_version = 3")
    with Companion() as luna:
        assert luna.facts.search("fossil")


def test_the_index_follows_another_process_and_a_restored_database(installed, tmp_path):
    with Companion() as luna:
        luna.facts.add("I collect fossils")
    shutil.copy(luna.paths.database, tmp_path / "backup")
    with Companion() as luna, Companion() as other:
        assert luna.facts.search("a musical instrument") == []
        other.facts.add("I play the cello")
        other.index.wait()
        assert [fact.text for fact in luna.facts.search("a musical instrument")] == ["I play the cello"]
    shutil.copy(tmp_path / "backup", luna.paths.database)
    with Companion() as luna:
        luna.facts.add("I like jazz")
        assert luna.facts.search("cello") == [] and luna.facts.search("jazz") and luna.facts.search("fossils")
