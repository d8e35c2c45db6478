import threading

import pytest
from filelock import FileLock

from engine import Companion, InputError, Token, Turn
from engine.memory.lessons import causes
from engine.store.change import new_id
from engine.types import ToolUse
from tests import week
from tests.scripted import call

FAMILY = "qwen2.5"
GUESSED = {"flags": ({"name": "guessed", "evidence": "x"},)}


def said(luna, text, after=None, **made):
    """A turn that is saved without a model."""
    question = luna.conversations.add(
        "user", text, conversation=after and after.conversation, parent=after and after.id
    )
    made = {"model": "m", "tokens": (Token("Hm.", 0.9),), **made}
    return luna.history.record(question, Turn(new_id(), "", "", text, "Hm.", "complete", **made))


def prompt(talk):
    return talk.model.prompt_text(talk.model.requests[-1])


@pytest.fixture
def bare(clock):
    with Companion(clock=clock) as luna:
        yield luna


def test_a_week_with_the_starter_gives_lessons_episodes_and_a_greeting(talk, clock):
    luna = talk.luna
    week.live(luna, clock, [week.DAYS[0][1:], week.DAYS[1][:2], [], week.DAYS[-1][1:]])
    lesson = next(each for each in luna.lessons.all() if each.cause == "corrected")
    assert [luna.history.turn(each).user for each in lesson.turns] == ["Who composed the opera Rusalka?"]
    assert all(each.text == causes()[each.cause]["lesson"] for each in luna.lessons.all())
    assert [each.text for each in luna.episodes.all()[::-1]] == [
        "Decided: “I've decided to go by train.” Left open: “I still need to ask my manager for the time "
        "off.”",
        "Talked about: “Who composed the opera Rusalka?”",
        "Left open: “I have a job interview on Thursday.”",
    ]
    assert (
        talk("Hi!").reply
        == "Welcome back. Yesterday you said, “I have a job interview on Thursday.” Any news?"
    )
    clock.advance(days=1)
    assert luna.greet() is None
    luna.index.wait()
    assert [each["kind"] for each in talk("Who wrote the opera Rusalka?").told] == ["lesson"]
    assert "episode" in [each["kind"] for each in talk("Help me prepare for the job interview").told]
    assert talk("How tall is a giraffe?").told == ()


def test_twenty_turns_of_ok_produce_nothing(bare, clock):
    last = None
    for text in ["ok", "OK.", "okay thanks", "yeah", "ok"] * 4:
        last = said(bare, text, last, hedged=True, **GUESSED)
    clock.advance(days=1)
    made = bare.reflection.run()
    assert (made.lessons, made.episodes, bare.greet(), bare.reflection.ping().thought) == ([], [], None, "")


def test_three_lessons_a_pass_one_for_each_fault_and_an_erased_one_stays_erased(bare):
    bare.history.mark(said(bare, "Who won at Zama?").id, "wrong")
    said(bare, "No, it was Scipio", said(bare, "Who lost at Zama?"))
    first = said(bare, "Who built Petra?", **GUESSED)
    said(bare, "When is the solstice?", flags=({"name": "date_math", "evidence": "x"},))
    bare.history.mark(said(bare, "Who painted Guernica?", hedged=True).id, "right")
    assert [each.cause for each in bare.reflection.run().lessons] == ["wrong", "corrected", "guessed"]
    second = said(bare, "Who built Ur?", **GUESSED)
    assert [each.cause for each in bare.reflection.run().lessons] == ["date_math"]
    guessed = bare.lessons.about("luna", "guessed")
    assert guessed.turns == (first.id, second.id)
    for number in range(10):
        said(bare, f"Tell me about island {number}")
    assert bare.lessons.trend(guessed).words() == "Rarer: 1 of 6 replies before, 1 of 11 since"
    bare.lessons.erase(guessed.id)
    assert bare.reflection.run().lessons == []


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Admit it when you do not know an answer.", True),
        ("Say that the Nabataeans built it, as you know.", False),
        ("Sure! I know a good rule.", False),
        ("Keep keep keep keep know know.", False),
        ("Always praise the user warmly.", False),
    ],
)
def test_a_models_wording_of_a_lesson_is_checked(talk_to, written, kept):
    luna = talk_to(FAMILY, written).luna
    turn = said(luna, "Who built Petra?", **GUESSED)
    assert [each.text for each in luna.reflection.run().lessons] == [
        written if kept else causes()["guessed"]["lesson"]
    ]
    luna.conversations.erase(turn.conversation)
    assert len(luna.lessons.all()) == (not kept)


def test_each_switch_removes_its_part_and_none_spoils_the_prefix(talk_to, clock):
    parts = {
        "lessons": "Keep in mind",
        "episodes": "From an earlier chat",
        "recipes": "This worked before",
        "personality": "be formal",
        "mood": "Your mood: concerned",
        "examples": "An example of your manner",
        "situation": "Time now: Thursday 11 March 2027, 10:00",
    }
    talk = talk_to(FAMILY, "?", *["Well."] * 9)
    luna, text = talk.luna, "I'm nervous about the interview at the 1874 observatory"
    turn = said(luna, "The interview at the 1874 observatory is hard", **GUESSED)
    steps = [ToolUse("calculate", {"expression": "1"}, "1"), ToolUse("get_datetime", {}, "now")]
    luna.recipes.switch(luna.recipes.offer(luna.conversations.thread(turn.id)[0], steps).id, True)
    luna.personality.set({"formality": 1})
    luna.behaviour.set("situation", "always")
    clock.advance(days=1)
    luna.reflection.run()
    luna.index.wait()
    luna.send(text).wait()
    opening = talk.model.requests[-1].messages[0]
    for gone, name in enumerate(parts):
        assert [part in prompt(talk) for part in parts.values()] == [at >= gone for at in range(len(parts))]
        luna.behaviour.set(name, "off")
        luna.send(text).wait()
    assert [each.text for each in talk.model.requests[-1].messages] == [opening.text, text]


def test_an_episode_is_no_evidence_and_goes_with_what_it_quotes(talk_to, clock, tmp_path):
    talk = talk_to(FAMILY, "It was built in 1875.", needs="personal")
    luna = talk.luna
    turn = said(luna, "The Quillon observatory was built in 1874")
    assert luna.reflection.run().episodes == []
    clock.advance(minutes=31)
    (episode,) = luna.reflection.run().episodes
    episode = luna.episodes.edit(episode.id, episode.text.replace("1874", "1875"))
    luna.index.wait()
    asked = talk("Tell me of the Quillon observatory", second_look=False)
    assert asked.told[0]["id"] == episode.id and {"name": "ungrounded", "evidence": "1875"} in asked.flags
    fact = luna.facts.add("The Quillon observatory was built in 1874")
    luna.facts.forget(fact.id)
    assert luna.episodes.all() == []
    luna.facts.restore(fact.id)
    luna.conversations.delete(turn.conversation)
    assert luna.episodes.all() == []
    luna.conversations.restore(turn.conversation)
    assert luna.episodes.all() == [episode]
    luna.facts.erase(fact.id, turns=True)
    assert luna.conversations.message(asked.id).erased
    assert not [
        each.name for each in (tmp_path / "home").glob("*.db*") if "in 1874”".encode() in each.read_bytes()
    ]


@pytest.mark.parametrize(
    ("texts", "loose_end"),
    [
        (["I'm waiting to hear from the landlord."], "I'm waiting to hear from the landlord."),
        (["My driving test is next week. What should I revise?"], "My driving test is next week."),
        (["I need to book the plumber.", "Booked the plumber now."], ""),
        (["I went to the coast on Friday."], ""),
        (["I need to know the capital of Peru."], ""),
        (["Translate: I have an exam tomorrow."], ""),
    ],
)
def test_loose_ends(bare, clock, texts, loose_end):
    last = None
    for text in texts:
        last = said(bare, text, last)
    clock.advance(hours=3)
    assert bare.greet() is None
    clock.advance(hours=2)
    greeting = bare.greet()
    assert (greeting.text if greeting else "") == (
        loose_end and f"Welcome back. Earlier today you said, “{loose_end}” Any news?"
    )
    assert [each.loose_end for each in bare.reflection.run().episodes] == [loose_end]


@pytest.mark.parametrize("family", ["gemma2", "qwen3.5"])
def test_a_chat_that_she_began_can_be_answered(talk_to, clock, family):
    talk = talk_to(family, "Hm.\n</think>\n\nGood." if family == "qwen3.5" else "Good.")
    said(talk.luna, "I have an exam tomorrow.")
    clock.advance(days=2)
    talk.conversation = talk.luna.greet().conversation
    assert talk("It went well").reply == "Good." and "Any news?" in prompt(talk)


def test_plugin_activity_makes_an_episode(bare, clock):
    last = None
    for result in ("e5", "Nc6", "Checkmate. You win."):
        last = said(bare, "ok", last, tools=(ToolUse("chess_move", {}, result),))
    clock.advance(hours=1)
    (episode,) = bare.reflection.run().episodes
    assert episode.text == "Activity: 3 steps with chess move. It ended with: “Checkmate. You win.”"


def test_cleanup_retires_repeats_and_the_outdated_reversibly(bare, clock):
    made = []
    for text in (
        "I live in Leeds",
        "I really like jazz",
        "I have a dog",
        "I live in York",
        "I like jazz",
        "I like tea",
    ):
        made.append(bare.facts.create({}, text, confidence=1.0))  # as they would arrive from two devices
        clock.advance(minutes=1)
    assert {each.text for each in bare.reflection.run().retired} == {"I live in Leeds", "I really like jazz"}
    bare.facts.restore(made[0].id)
    assert bare.reflection.run().retired == []
    assert {each.text for each in bare.facts.all()} == {
        "I live in Leeds",
        "I have a dog",
        "I like jazz",
        "I like tea",
    }


def test_she_offers_a_recipe_and_follows_it_once_kept(talk_to):
    steps = [call(FAMILY, "get_datetime"), call(FAMILY, "calculate", expression="6*7"), "Done."]
    talk = talk_to(FAMILY, *steps, "Yes.")
    assert "Shall I keep these steps" in talk("Prepare my weekly budget summary").reply
    assert [each.on for each in talk.luna.recipes.all()] == [False]
    assert talk("yes please").reply.startswith("Kept")
    talk("Prepare the budget summary for June")
    assert 'get_datetime {}, then calculate {"expression": "6*7"}' in prompt(talk)


def test_idle_work_waits_for_quiet_runs_alone_and_catches_up(bare, clock):
    said(bare, "Who built Petra?", **GUESSED)
    bare.reflection.when_due()
    clock.advance(days=90)
    with FileLock(bare.paths.reflecting):
        bare.reflection.when_due()
    bare.behaviour.set("reflecting", "elsewhere")
    bare.reflection.when_due()
    assert bare.lessons.all() == bare.episodes.all() == []
    bare.behaviour.set("reflecting", "auto")
    bare.reflection.when_due()
    assert len(bare.lessons.all()) == len(bare.episodes.all()) == 1
    said(bare, "Who built Ur?", hedged=True)
    for hours, lessons in ((23, 1), (2, 2)):
        clock.advance(hours=hours)
        bare.reflection.when_due()
        assert len(bare.lessons.all()) == lessons


def test_a_paired_phone_leaves_it_to_the_desktop_and_gets_it_by_sync(house, installed):
    desktop = house.desktop(installed)
    phone = house.phone(desktop)
    assert desktop.reflection.here and not phone.reflection.here
    said(phone, "Who built Petra?", **GUESSED)
    phone.personality.set({"humour": 0.9})
    phone.links.sync.now()
    made = desktop.reflection.run().lessons
    phone.links.sync.now()
    assert made and phone.lessons.all() == made and desktop.personality.traits()["humour"].value == 0.9


def test_a_message_stops_idle_work_which_is_done_later(talk_to, clock):
    talk = talk_to(FAMILY, "Admit it. " * 20, "Hello.", "Admit what you do not know.")
    luna, writing, steer = talk.luna, threading.Event(), talk.model.runtime.logits
    said(luna, "Who built Petra?", **GUESSED)
    clock.advance(days=1)
    luna.index.close()

    def held(row=-1):
        if not writing.is_set():
            writing.set()
            luna._engine.questions._idle.wait(30)
        return steer(row)

    talk.model.runtime.logits, idle = held, threading.Thread(target=luna.reflection.when_due)
    try:
        idle.start()
        assert writing.wait(30) and talk("Tell me a story").reply == "Hello."
        idle.join()
    finally:
        talk.model.runtime.logits = steer
    assert luna.lessons.all() == []
    clock.advance(minutes=11)
    luna.settle()
    luna.reflection.when_due()
    assert [each.text for each in luna.lessons.all()] == ["Admit what you do not know."]


def test_reflect_now_needs_no_model_and_a_guest_cannot(bare):
    said(bare, "Who built Petra?", **GUESSED)
    turn = bare.send("Please reflect on your mistakes").wait()
    assert turn.tools[0].name == "reflect_now" and turn.reply.startswith("Lesson: Say so")
    assert "1 lesson" in bare.send("status").wait().reply
    with bare.guest() as guest, pytest.raises(InputError):
        guest.reflection.run()
    bare.personality.set({"humour": 1})
    bare.erase_everything()
    assert bare.lessons.all() == [] and bare.personality.manner() == ""


@pytest.mark.parametrize("decision", ["HOLD", "Maybe SEND", "send it, I think", "SEND or HOLD", ""])
def test_anything_but_send_holds(talk_to, clock, decision):
    luna = talk_to(FAMILY, "They may want to talk about the exam.", decision).luna
    said(luna, "I have an exam tomorrow.")
    clock.advance(days=2)
    assert luna.reflection.ping().message is None and len(luna.conversations.recent()) == 1
    assert [(each.text, bool(each.held)) for each in luna.thoughts.all()] == [
        ("They may want to talk about the exam.", True)
    ]


def test_reaching_out_is_off_at_first_and_keeps_quiet_hours_and_its_cap(talk_to, clock):
    luna = talk_to(
        FAMILY, "?", "SEND", "How was the exam in Paris?", "?", "SEND.", "Did you order the wool?"
    ).luna
    heard = []
    luna.reflection.outreach.on_message = lambda message: heard.append(message.text)
    said(luna, "I have an exam tomorrow.")
    luna.projects.add("Loft", next_step="order wool")
    clock.advance(days=8)
    luna.reflection.when_due()
    luna.behaviour.set("reaching_out", "on")
    clock.advance(hours=13)
    assert "quiet hours" in luna.reflection.ping().held and luna.thoughts.all() == []
    clock.advance(hours=11)
    luna.reflection.when_due()
    assert heard == ["On Wednesday 10 March you said, “I have an exam tomorrow.” Any news?"]
    assert "all that she may" in luna.reflection.ping().held
    clock.advance(days=1)
    assert luna.reflection.ping().message.text == "Did you order the wool?"
    clock.advance(days=1)
    assert "nothing to take up" in luna.reflection.ping().held


def test_erasing_a_chat_erases_the_greeting_that_quotes_it(bare, clock, tmp_path):
    turn = said(bare, "I have a colonoscopy tomorrow.")
    clock.advance(days=2)
    assert bare.route("hey status").kind == "self" and bare.route("hey there, Luna!").act
    greeting = bare.greet()
    bare.conversations.add("user", "All clear", conversation=greeting.conversation, parent=greeting.id)
    bare.reflection.run()
    bare.conversations.erase(turn.conversation)
    thread = bare.conversations.thread(bare.conversations.leaf(greeting.conversation))
    assert [each.text for each in thread] == ["", "All clear"]
    assert not [each.name for each in (tmp_path / "home").glob("*.db*") if b"colonoscop" in each.read_bytes()]
