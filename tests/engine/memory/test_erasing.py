import os

import pytest

from engine.sync.reconcile import sync
from tests.conftest import Talk, link
from tests.devices import model_held
from tests.documents import files_holding
from tests.erasures import Erasure, parrot
from tests.function_model import FunctionModel

WORD = "Zorblax"


@pytest.fixture
def chat_model(starter, tmp_path):
    (folder := tmp_path / "one-model").mkdir()
    link(starter, folder / starter.name)
    return folder


@pytest.fixture
def pair(house, chat_model, clock):
    model = parrot(WORD, 10**8)
    return [house.device(name, chat_model, clock=clock, load=lambda *_: model) for name in "AB"]


def synced(a, b):
    return sync(a.links.replica, b.links.replica)


def holding(*devices):
    for each in devices:
        each.settle()
    return [file for each in devices for file in files_holding(each.paths.home, WORD)]


@pytest.mark.parametrize("seed", range(12))
def test_a_planted_word_is_gone_from_both_devices(tmp_path, chat_model, seed):
    history = Erasure(tmp_path / "history", chat_model, seed)
    assert history.run() == [], history.steps


@pytest.mark.parametrize("confirmed", [False, True])
def test_a_suggestion_goes_with_its_chat_unless_it_was_confirmed(house, chat_model, confirmed):
    luna = house.device("A", chat_model, load=lambda *_: parrot(WORD, 3 * 10**9))
    turn = Talk(luna)(f"My cat is called {WORD}, and she is off her food. What should I try?")
    luna.settle()
    (suggested,) = luna.facts.all("candidate")
    if confirmed:
        luna.facts.restore(suggested.id)
    luna.conversations.erase(turn.conversation)
    assert [each.id for each in luna.facts.all(None)] == [suggested.id] * confirmed
    assert bool(holding(luna)) == confirmed


def test_a_fact_that_two_devices_were_told_is_one_fact_and_goes_as_one(pair):
    a, b = pair
    for each in pair:
        Talk(each)(f"Remember that my cat is called {WORD}")
    synced(a, b)
    assert [len(each.facts.all(None)) for each in pair] == [1, 1] and a.facts.all("retired") == []
    (fact,) = b.facts.all()
    assert len(b.facts.holding(fact.id)) == 2
    b.facts.erase(fact.id, turns=True)
    synced(a, b)
    assert holding(a, b) == []


@pytest.mark.parametrize("turns", [False, True])
def test_an_answer_given_before_the_erasure_arrives_goes_too(pair, turns):
    a, b = pair
    fact = a.facts.add(f"My cat is called {WORD}")
    synced(a, b)
    a.facts.erase(fact.id, turns=turns)
    turn = Talk(b)("What is my cat called?")
    assert WORD in turn.reply
    synced(a, b)
    assert holding(a, b) == []
    assert [each.text for each in a.conversations.thread(turn.id)] == ["What is my cat called?", ""]


def test_turns_that_the_user_chose_to_keep_stay_on_both(pair):
    a, b = pair
    turn = Talk(a)(f"Remember that my cat is called {WORD}")
    synced(a, b)
    a.facts.erase(a.facts.all()[0].id)
    synced(a, b)
    assert [each.history.turn(turn.id).reply for each in pair] == [turn.reply] * 2


def test_a_quotation_goes_with_its_chat_and_the_rest_of_its_own_stays(pair):
    luna = pair[0]
    first, talk = Talk(luna)(f"The boiler man, {WORD}, was rude about the boiler"), Talk(luna)
    assert WORD in talk("What did I say about the boiler?").reply
    last = talk("What is 6 times 7?")
    luna.conversations.erase(first.conversation)
    assert holding(luna) == []
    assert [each.erased for each in luna.conversations.thread(last.id)] == [False, True, False, False]


def test_a_reply_that_is_written_while_its_fact_is_erased_does_not_keep_it(pair):
    luna = pair[0]
    luna.facts.pin((fact := luna.facts.add(f"My cat is called {WORD}")).id)
    real = FunctionModel.generate

    def erasing(model, request, stop):
        yield from real(model, request, stop)
        if luna.facts.all():
            luna.facts.erase(fact.id, turns=True)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FunctionModel, "generate", erasing)
        assert WORD in luna.send("Tell me a story").wait().reply
    assert holding(luna) == []


def test_a_reminder_leaves_the_backup_at_once(pair):
    luna = pair[0]
    made = luna.reminders.add(f"ring {WORD}", "tomorrow at 9")
    assert WORD in Talk(luna)("List my reminders").reply
    luna.backup.update()
    assert files_holding(luna.paths.backups, WORD)
    luna.reminders.erase(made.id)
    assert holding(luna) == []


@pytest.mark.parametrize("how", ["removed", "removed, keeping replies", "deleted"])
def test_a_notes_passages_go_with_it(pair, tmp_path, how):
    (a, b), notes = pair, tmp_path / "notes"
    notes.mkdir()
    (notes / "Gate.md").write_text(f"The gate opens at six in the morning. Ask {WORD} for a spare key.")
    (notes / "Other.md").write_text("Nothing much.")
    a.notes.add(notes)
    turn = Talk(a)("What do my notes say about when the gate opens?")
    synced(a, b)
    assert (
        WORD in b.history.turn(turn.id).sources[0]["text"] and WORD in b.history.turn(turn.id).tools[0].result
    )
    assert WORD not in turn.reply
    if how == "deleted":
        (notes / "Gate.md").unlink()
        a.index.wait()
    else:
        a.notes.folders.remove(notes, keep_replies=how != "removed")
    synced(a, b)
    assert holding(a, b) == []
    assert b.conversations.message(turn.id).text == ("" if how == "removed" else turn.reply)
    (notes / "Gate.md").write_text("The gate opens at seven in the morning.")
    a.notes.add(notes)
    again = Talk(a)("What do my notes say about when the gate opens?")
    synced(a, b)
    assert "seven" in b.history.turn(again.id).sources[0]["text"]


def test_restoring_a_snapshot_brings_back_a_chat_with_its_quotations(pair, tmp_path, quick_age):
    luna = pair[0]
    Talk(luna)(f"Remember that my cat is called {WORD}")
    Talk(luna)("What is my cat called?")
    Talk(luna)("Search my chats for cat")
    before = [each.reply for each in luna.history.turns()]
    luna.links.snapshots.export_file(tmp_path / "all.age", "a passphrase")
    luna.erase_everything()
    luna.links.snapshots.import_file(tmp_path / "all.age", "a passphrase", restore=True)
    assert [each.reply for each in luna.history.turns()] == before and all(WORD in each for each in before)


def test_an_erasure_does_not_wait_for_another_chats_reply(pair, clock):
    luna = pair[0]
    gone = Talk(luna)("What is 6 times 7?").conversation
    luna.behaviour.set("traces", "30")
    luna.backup.update()
    clock.advance(days=40)
    with model_held(luna):
        reply, waits = luna.send("Tell me a story"), []

        def carry_on():
            waits.append(luna.backup._lock._is_owned())
            return True

        luna._data.upkeep.when_due(carry_on)
        luna.conversations.erase(gone)
        assert len(waits) > 3 and not any(waits) and not reply.done


@pytest.mark.parametrize("form", ["md", "jsonl"])
def test_an_export_is_private_and_leaves_out_what_was_forgotten(pair, tmp_path, form):
    luna, file = pair[0], tmp_path / f"chats.{form}"
    talk = Talk(luna)
    talk(f"Remember that my cat is called {WORD}")
    talk("What is 6 times 7?")
    luna.facts.forget(luna.facts.all()[0].id)
    text = luna.transfer.export_file(file).read_text()
    assert (
        WORD not in text
        and "42" in text
        and file.stat().st_mode & 0o777 in (0o600, 0o666 * (os.name == "nt"))
    )
    assert WORD in luna.transfer.export_file(file, forgotten=True).read_text()
