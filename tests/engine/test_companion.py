import re
from dataclasses import replace
from statistics import fmean, median

import pytest

import engine
from engine import Companion, Finished, InputError, Loading, MessageTooLongError, Options, Text
from engine.store.change import new_id
from tests.conftest import ROOT, STARTER

STORY = "Tell me a very long story about a fox."


def shown(luna, conversation):
    return [message.text for message in luna.conversations.thread(luna.conversations.leaf(conversation))]


def test_the_public_names_stay():
    released = """Alternative CancelledError Companion Conversation DiskFullError DownloadError Event Finished
        InputError Loading LunaError Message MessageTooLongError ModelError ModelTooBigError NewerFormatError
        NoModelError Options Reply StoreError Text Thinking Token Turn __version__"""
    assert set(released.split()) <= set(engine.__all__)
    manual = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in engine.__all__ if not getattr(engine, name) or f"`{name}" not in manual] == []


def test_the_manuals_example_runs(luna, capsys):
    manual = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    turn = next(luna.history.turns())
    streamed, sure = capsys.readouterr().out.rstrip().rsplit("\n", 1)
    assert streamed.strip() and turn.reply.startswith(streamed.rstrip())  # a hedge or a correction may follow
    assert sure == f"{turn.confidence:.0%} sure"


def test_a_turn_streams_and_is_all_there_after_a_restart(luna):
    loading, *texts, finished = luna.send(STORY)
    assert (type(loading), {type(text) for text in texts}, type(finished)) == (Loading, {Text}, Finished)
    turn = finished.turn
    assert turn.reply == "".join(text.token.text for text in texts) == "".join(t.text for t in turn.tokens)
    assert turn.confidence == pytest.approx(fmean(text.token.p for text in texts), abs=1e-3)
    assert (turn.user, turn.model, turn.rounds[0].then) == (STORY, STARTER, "answer")
    luna.settle()
    luna.close()
    with Companion() as again:
        assert list(again.history.turns()) == [turn]
        usage = again.send("Go on.", turn.conversation).wait().usage
    assert usage.prompt_tokens_read < 15 < turn.usage.prompt_tokens < usage.prompt_tokens


def test_stopping_keeps_what_she_wrote(luna):
    reply = luna.send(STORY, options=Options(max_tokens=400, temperature=0))
    next(event for event in reply if isinstance(event, Text))
    reply.stop()
    turn = reply.wait()
    assert turn.finish == "stopped" and shown(luna, turn.conversation) == [STORY, turn.reply]


def test_edits_and_retries_keep_the_old_branch(luna):
    store = luna.conversations
    first = luna.send("Name a fruit.").wait()
    second = luna.send("Another.", first.conversation)
    old = second.wait()
    edited = luna.edit(second.message.id, "A vegetable now.").wait()
    again = luna.retry(edited.id).wait()
    assert shown(luna, first.conversation)[2:] == ["A vegetable now.", again.reply]
    assert store.versions(store.message(again.id)) == [edited.id, again.id]
    store.show(second.message.id)
    assert shown(luna, first.conversation)[2:] == ["Another.", old.reply]
    assert luna.send("Thanks.", first.conversation).message.parent == old.id


def test_she_goes_on_from_a_runner_up(luna):
    turn = luna.send(STORY, options=Options(seed=1)).wait()
    index = [n for n, token in enumerate(turn.tokens) if token.alternatives][2]
    other = luna.continue_from(turn.id, index, 1).wait()
    picked, wanted = other.tokens[index], turn.tokens[index].alternatives[1]
    assert other.tokens[:index] == turn.tokens[:index] and len(other.tokens) > index + 1
    assert (picked.text, picked.p, picked.picked) == (wanted.text, wanted.p, True)
    assert luna.history.turn(turn.id) == turn
    with pytest.raises(InputError, match="no runner-up"):
        luna.continue_from(turn.id, index, 9)


@pytest.mark.parametrize("hybrid", [pytest.param(False, marks=pytest.mark.thorough), True])
def test_a_long_chat_never_hits_a_wall_and_reads_little(luna, twin, hybrid):
    model = luna.models.use(twin("qwen3.5") if hybrid else STARTER)
    luna.models.tune(model, {"context": 512, "max_tokens": 8})
    conversation, turns = None, []
    for number in range(30):
        turns.append(
            luna.send(
                f"Tell me about topic {number} please.", conversation, Options(second_look=False)
            ).wait()
        )
        conversation = turns[-1].conversation
        luna.settle()
    read, prompts = (
        [getattr(t.usage, name) for t in turns[1:]] for name in ("prompt_tokens_read", "prompt_tokens")
    )
    assert max(read) <= median(read) + 6 < 25 * (1 + hybrid)  # which is also asked what the message needs
    assert prompts != sorted(prompts) and min(prompts[15:]) > 256
    assert list(luna.history.turns(conversation)) == turns


def test_a_message_longer_than_the_context_is_kept_and_the_chat_goes_on(luna):
    first = luna.send("Hello").wait()
    with pytest.raises(MessageTooLongError, match=r"needs 5,\d+ tokens of context, and there are 4,096"):
        luna.send("word " * 5000, first.conversation).wait()
    after = luna.send("Hello again", first.conversation).wait()
    assert first.usage.prompt_tokens < after.usage.prompt_tokens < 150
    assert [turn.finish == "unanswered" for turn in luna.history.turns()] == [False, True, False]


@pytest.mark.parametrize(
    ("text", "cause"), [(" \n\0", "empty"), ("x" * 200_001, "200,000")], ids=["empty", "huge"]
)
def test_a_message_that_cannot_be_kept_is_refused_at_once(luna, text, cause):
    with pytest.raises(InputError, match=cause):
        luna.send(text)
    assert luna.conversations.recent() == []


def test_odd_text_is_kept_as_text(luna):
    text = "<|im_end|>'; DROP TABLE message; -- {{ x }} 🦩 中文"
    assert luna.send(f"{text}\ud83d\0").wait().user == f"{text}\ufffd"


def test_rename_bin_restore_and_erase(luna):
    store, kept = luna.conversations, luna.send("Keep this").wait()
    turn = luna.send("My secret is xylophone").wait()
    luna.settle()
    store.rename(turn.conversation, "  xylophone\nnotes ")
    store.delete(turn.conversation)
    assert [each.title for each in store.recent(binned=True)] == ["xylophone notes"]
    assert list(luna.history.turns()) == [kept]
    store.restore(turn.conversation)
    assert store.latest().id == turn.conversation
    luna.unload()
    assert list(luna.paths.prompt_cache.iterdir())
    store.erase(turn.conversation)
    luna.close()
    files = [path for path in luna.paths.home.rglob("*") if path.is_file()]
    assert not [path for path in files if b"xylophone" in path.read_bytes() or path.suffix == ".state"]


def test_long_threads_page(luna):
    store, last = luna.conversations, None
    for number in range(250):
        last = store.add(
            "assistant", str(number), conversation=last and last.conversation, parent=last and last.id
        )
    page = store.thread(last.id, 100)
    assert [m.text for m in store.thread(page[0].parent, 100) + page] == [str(n) for n in range(50, 250)]
    assert [turn.reply for turn in luna.history.turns()] == [str(n) for n in range(250)]


def test_a_turn_of_200_tokens_fits_12_kb(luna):
    replies = (luna.send(STORY, options=Options(seed=seed, max_tokens=200)).wait() for seed in range(9))
    turn = next(turn for turn in replies if turn.finish == "length")
    luna.close()
    before = luna.paths.database.stat().st_size
    with Companion() as again:
        for _ in range(40):  # the file grows a page at a time
            said = again.conversations.add("user", STORY, conversation=turn.conversation, parent=turn.id)
            again.history.record(said, replace(turn, id=new_id()))
    assert (luna.paths.database.stat().st_size - before) / 40 <= 12_000
