"""The model is a function here. tests/benchmarks/learning.py measures a real one."""

import json
import threading
from datetime import timedelta

import pytest

from engine import Companion
from engine.inference.seam import ToolCall
from engine.language.calendar import date_words
from engine.reflection.proposed_facts import proposed
from engine.sync.reconcile import sync
from tests.conftest import Talk
from tests.documents import files_holding
from tests.function_model import FunctionModel
from tests.model_servers import without_probabilities

REAL, MAYBE, NOTHING = {"real": 0.9, "nothing": 0.1}, {"real": 0.32, "nothing": 0.68}, {"nothing": 1.0}
PEANUTS, DOG = "peanuts make my throat close up, ugh", "my dog Biscuit ate a sock, is that bad"
DOSE, LOWER = "I take 10mg of Ramipril every morning", "doctor halved the ramipril, down to 5mg"
READINGS = {
    PEANUTS: (REAL, "Peanuts make my throat close up | me | reaction | peanuts"),
    DOG: (REAL, "My dog is called Biscuit | dog | name | Biscuit"),
    LOWER: (REAL, "My Ramipril is down to 5mg | me | medicine | 5mg"),
    "I guess chess is my thing": (MAYBE, "Chess is my thing | me | hobby | chess"),
    "chess is my thing, any openings?": (MAYBE, "Chess is my thing | me | hobby | chess"),
    "just had a toastie": (REAL, "I had a toastie | me | food | toastie"),
    "here in Leeds it rains": (MAYBE, "I live in Leeds | me | home | Leeds"),
    "mon chat Félix dort sur le canapé": (REAL, "Mon chat s'appelle Félix | cat | name | Félix"),
}


def kind(text):
    words = {"throat": "allergy", "amipril": "medicine", "toastie": "passing"}
    return {next((label for word, label in words.items() if word in text), "lasting"): 1.0}


def reader(outdated=0.0, parameters=3 * 10**9, say="I see.", need="chat", **reads):
    reads = {
        "facts": lambda text: READINGS.get(text.rpartition("\n")[2], NOTHING),
        "kind": kind,
        "change": lambda _: {"outdated": outdated, "stands": 1 - outdated},
    } | reads
    return FunctionModel(lambda _: say, parameters=parameters, odds={need: 1.0}, reads=reads)


@pytest.fixture
def reading(installed, clock, request):
    def opened(*given, **options):
        model = reader(*given, **options)
        talk = Talk(Companion(clock=clock, load=lambda *_: model))
        request.addfinalizer(talk.luna.close)
        talk.model = model
        return talk

    return opened


def tell(talk, text):
    """In a chat of its own, with the pause after it."""
    talk.conversation = None
    turn = talk(text)
    talk.luna.settle()
    return talk.luna.history.turn(turn.id)


def texts(luna, status="active"):
    return [fact.text for fact in luna.facts.all(status)][::-1]


def prompt(talk):
    return talk.model.prompt_text(talk.model.requests[-1])


@pytest.mark.parametrize(
    ("line", "message", "kept"),
    [
        ("My dog is called Rex | dog | name | Rex", "rex my dog is ill", ("My dog is called Rex", True)),
        (
            "Ich gehe in die Sauna | me | hobby | Sauna",
            "ich geh in die sauna",
            ("Ich gehe in die Sauna", True),
        ),
        ("My dog is called Max | dog | name | Max", "My dog is ill. Help!", ("My dog is ill.", False)),
        ("I take 50mg of iron | me | medicine | iron", "I take 5mg of iron", ("I take 5mg of iron", False)),
        (
            "I take metformin, a medication for diabetes | me | medicine | metformin",
            "I take metformin",
            ("I take metformin", False),
        ),
        (
            "My hens are happier and calmer outdoors in Kent | hens | mood | calmer",
            "I moved the hens. They are happier and calmer.",
            ("They are happier and calmer (hens)", False),
        ),
        (
            "He is allergic to sesame | son | allergy | sesame",
            "my son is 6 and he's allergic to sesame",
            ("He is allergic to sesame (son)", True),
        ),
        ("I teach maths in Hull | me | job | maths", "why is the sky blue", None),
        ("I keep bees", "I keep bees", None),
    ],
)
def test_nothing_is_kept_that_the_user_did_not_say(line, message, kept):
    assert [(each.text, each.sure) for each in proposed([line], message, "")] == [kept] * bool(kept)


def test_a_sure_fact_is_kept_in_parts_under_her_reply_and_can_be_undone(reading):
    talk = reading()
    turn = tell(talk, DOG)
    (fact,) = talk.luna.facts.all()
    assert (fact.subject, fact.attribute, fact.value, fact.pinned) == ("dog", "name", "Biscuit", False)
    assert [each.text for each in turn.actions] == ["Remembered: My dog is called Biscuit"]
    assert tell(talk, DOG).actions == () and talk.luna.facts.all(None) == [fact]
    talk.luna.actions.undo(turn.actions[0].id)
    tell(talk, DOG)
    assert texts(talk.luna) == []
    assert (
        tell(talk, "mon chat Félix dort sur le canapé").actions[0].text == "Retenu : Mon chat s'appelle Félix"
    )


def test_an_allergy_in_ordinary_words_is_pinned_and_a_meal_is_not_kept(reading):
    talk = reading()
    tell(talk, PEANUTS)
    tell(talk, "just had a toastie")
    tell(talk, "what should I have for dinner?")
    assert [(each.attribute, each.pinned) for each in talk.luna.facts.all(None)] == [("allergy", True)]
    assert "throat" in talk.model.requests[-1].messages[0].text


def test_a_fact_that_was_added_outright_is_pinned_once(reading):
    talk = reading()
    fact = talk.luna.facts.add(DOSE)
    tell(talk, "hello")
    assert talk.luna.facts.get(fact.id).pinned
    talk.luna.facts.pin(fact.id, False)
    talk.luna.facts.edit(fact.id, f"{DOSE} at 8")
    tell(talk, "hello")
    assert talk.luna.facts.pinned() == []


@pytest.mark.parametrize(("answer", "kept"), [("yes please", 1), ("no", 0)])
def test_a_doubtful_fact_is_suggested_and_she_asks_once(reading, answer, kept):
    talk = reading()
    assert tell(talk, "I guess chess is my thing").actions == ()
    assert (texts(talk.luna), texts(talk.luna, "candidate")) == ([], ["Chess is my thing"])
    assert tell(talk, "hello").reply.endswith("shall I remember that Chess is your thing?")
    talk(answer)
    assert len(texts(talk.luna)) == kept and talk("hello").reply == "I see."


def test_a_suggestion_that_is_said_again_is_kept(reading):
    talk = reading()
    tell(talk, "I guess chess is my thing")
    tell(talk, "chess is my thing, any openings?")
    assert [(each.text, each.status) for each in talk.luna.facts.all(None)] == [
        ("Chess is my thing", "active")
    ]


def test_an_overtaken_suggestion_is_withdrawn(reading):
    talk = reading()
    tell(talk, "here in Leeds it rains")
    assert texts(talk.luna, "candidate") == ["I live in Leeds"]
    tell(talk, "Actually I moved to York last month")
    assert texts(talk.luna, "candidate") == [] and "York" in texts(talk.luna)[0]


def test_a_new_amount_retires_the_old_and_undo_brings_it_back(reading):
    talk = reading(0.95)
    talk.luna.facts.add(DOSE)
    turn = tell(talk, LOWER)
    (old,), (new,) = talk.luna.facts.all("retired"), talk.luna.facts.pinned()
    assert (old.text, old.successor, new.value) == (DOSE, new.id, "5mg")
    assert tell(talk, "What is my Ramipril dose?").reply.endswith("down to 5mg.")
    talk.luna.actions.undo(turn.actions[0].id)
    tell(talk, "hello")
    assert texts(talk.luna) == [DOSE]


@pytest.mark.parametrize(("answer", "left"), [("non", 1), ("yes", 2)])
def test_when_she_cannot_tell_she_asks_and_is_not_told_the_old_value(reading, answer, left):
    talk = reading(0.3)
    talk.luna.facts.add(DOSE)
    tell(talk, LOWER)
    assert tell(talk, "how much Ramipril do I take?").reply.endswith("Is the first still true?")
    assert tell(talk, "Can Ramipril make you dizzy?").reply.endswith("Is the first still true?")
    assert "10mg" not in prompt(talk) and "5mg" in prompt(talk)
    talk(answer)
    assert len(texts(talk.luna)) == left and "still true" not in tell(talk, "Is Ramipril safe?").reply


def test_an_allergy_is_retired_only_on_the_users_word(reading):
    talk = reading(0.99, facts=lambda _: (REAL, "I eat peanuts now | me | food | peanuts"))
    allergy = talk.luna.facts.add("I'm allergic to peanuts")
    tell(talk, "been eating peanuts for months now")
    assert tell(talk, "Suggest a snack with peanuts").reply.count("still true?") == 1
    assert allergy.text in prompt(talk) and allergy.text in texts(talk.luna)


@pytest.mark.parametrize(
    ("fact", "later", "asked"),
    [
        ("I'm vegetarian", "I eat fish now", "am I vegetarian?"),
        ("my car is a blue Fiesta", "no, it's red", "what is my car?"),
    ],
)
def test_on_a_model_too_small_to_read_she_still_asks(reading, fact, later, asked):
    talk = reading(parameters=10**8)
    talk(f"remember {fact}")
    talk(later)
    assert tell(talk, asked).reply.endswith(f"later “{later}”. Is the first still true?")
    talk("no")
    assert texts(talk.luna) == []


def test_what_is_unread_counts_in_the_next_chat_and_is_read_after_a_restart(reading):
    talk = reading()
    talk.luna.index.resting = lambda: True
    tell(talk, PEANUTS)
    tell(talk, "what should I cook tonight?")
    assert texts(talk.luna) == [] and PEANUTS in prompt(talk)
    talk.luna.close()
    luna = reading().luna
    assert [each.value for each in luna.reflection.run().facts] == ["peanuts"]


def test_reading_gives_way_to_a_message_and_is_taken_up_again(reading):
    talk, started, stopped = reading(), threading.Event(), []
    real = talk.model.generate

    def slow(request, stop):
        if request.idle and not started.is_set():
            started.set()
            stopped.append(stop.wait(60))
        return real(request, stop)

    talk.model.generate = slow
    talk(DOG)
    assert started.wait(60)
    talk("Why is the sky blue?")
    talk.luna.settle()
    assert stopped == [True] and len(texts(talk.luna)) == 1


@pytest.mark.parametrize("how", ["switched off", "forget", "edited", "a persona", "a guest"])
def test_some_messages_are_never_read(reading, how):
    talk = reading()
    luna, options = talk.luna, {}
    luna.index.resting = lambda: True
    if how == "switched off":
        luna.behaviour.set("noticing", "off")
    elif how == "a persona":
        options["persona"] = luna.personas.add(
            {"title": "Bo", "prompt": "Be Bo.", "memory": ["conversation"]}
        ).name
    if how == "a guest":
        with luna.guest() as guest:
            tell(Talk(guest), DOG)
            assert guest.facts.all(None) == []
    else:
        turn = talk(DOG, **options)
    if how == "forget":
        talk("forget what I said about my dog")
    elif how == "edited":
        luna.edit(luna.conversations.message(turn.id).parent, "hello").wait()
    luna.behaviour.set("noticing", "on")
    assert luna.reflection.run().facts == [] == texts(luna)


def test_an_edit_takes_back_what_the_old_message_did(reading):
    talk = reading()
    luna = talk.luna
    for first, second in (
        ("Remember that my sister is called Anma", "Remember that my sister is called Anna"),
        (DOG, DOG),
    ):
        turn = tell(talk, first)
        assert "?" not in luna.edit(luna.conversations.message(turn.id).parent, second).wait().reply
        luna.settle()
    assert texts(luna) == ["My sister is called Anna", "My dog is called Biscuit"]


@pytest.mark.parametrize("pinned", [False, True])
def test_what_she_kept_unasked_goes_with_its_chat_unless_the_user_vouched_for_it(reading, pinned):
    talk = reading()
    turn = tell(talk, DOG)
    if pinned:
        talk.luna.facts.pin(talk.luna.facts.all()[0].id)
    talk.luna.conversations.erase(turn.conversation)
    talk.luna.settle()
    assert len(texts(talk.luna)) == pinned == bool(files_holding(talk.luna.paths.home, "Biscuit"))


def test_an_import_is_read_only_on_request_and_never_outdates_what_is_newer(reading, tmp_path):
    luna = reading(0.95).luna
    rows = [{"role": "user", "text": text, "time": "2020-01-01T10:00:00"} for text in (DOG, LOWER)]
    (file := tmp_path / "old.jsonl").write_text("\n".join(map(json.dumps, rows)))
    luna.facts.add(DOSE)
    luna.transfer.import_file(file)
    assert luna.reflection.run().facts == [] and luna.unread.imports_left() == (2, False)
    luna.learn_from_imports()
    luna.reflection.run()
    assert texts(luna) == [DOSE, "My dog is called Biscuit"] and luna.unread.imports_left() == (0, False)


def test_a_server_on_another_machine_reads_only_what_it_answered(reading, monkeypatch):
    monkeypatch.setattr("engine.models.servers.Server.on_this_device", False)
    talk = reading()
    luna = talk.luna
    luna.index.resting = lambda: True
    tell(talk, PEANUTS)
    luna.facts.add(DOSE)
    with without_probabilities(upstream=None) as url:
        luna.models.use(f"{url}/v1")
    tell(talk, DOG)
    assert [each.value for each in luna.reflection.run().facts] == ["Biscuit"] and luna.facts.pinned() == []


def test_of_two_devices_told_apart_the_later_stands_and_projects_become_one(house, installed, clock):
    a, b = (house.device(name, installed, clock=clock, load=lambda *_: reader()) for name in "AB")
    for luna, town in ((a, "Leeds"), (b, "York")):
        clock.advance(minutes=1)
        luna.facts.add(f"I live in {town}")
        luna.facts.add(f"My sister is called {town}a")
        luna.projects.note(luna.projects.add("Shed", f"Build it in {town}").id, tried=town)
    for _ in range(2):
        sync(a.links.replica, b.links.replica)
    for luna in (a, b):
        (project,), (conflict,) = luna.projects.all(), luna.links.conflicts.all()
        assert texts(luna, "retired") == ["I live in Leeds"]
        assert [each.text for each in luna.facts.all() if luna.doubts.rival(each)] == [
            "My sister is called Leedsa"
        ]
        assert [each.tried for each in luna.projects.trials(project.id)] == ["Leeds", "York"]
        assert sorted(conflict.values) == ["Build it in Leeds", "Build it in York"]
    a.projects.erase(project.id)
    assert a._store.ids("project") == a._store.ids("entry") == set()


def test_a_phone_reads_its_own_messages_with_the_desktops_model(house, installed):
    desktop = house.desktop(installed, load=lambda *_: reader())
    phone = house.phone(desktop)
    phone.index.resting = lambda: True
    tell(Talk(phone), DOG)
    phone.links.sync.now()
    assert desktop.reflection.run().facts == []
    phone.index.resting = bool
    phone.settle()
    phone.links.sync.now()
    assert texts(desktop) == ["My dog is called Biscuit"]


def test_a_past_chat_joins_a_question_with_its_source_and_takes_the_reply_when_erased(reading):
    talk = reading(need="personal", say="You chose the Shimpo wheel.")
    first = tell(talk, "We settled on the Shimpo pottery wheel in the end.")
    tell(talk, "My bike needs a new chain.")
    reply = talk.luna.conversations.message(tell(talk, "which pottery wheel did we go for?").id)
    assert "Shimpo" in prompt(talk) and "chain" not in prompt(talk)
    assert [each.text for each in talk.luna.conversations.drawn_on(reply)] == [first.user]
    talk.luna.conversations.erase(first.conversation)
    assert talk.luna.conversations.message(reply.id).erased


def test_a_question_on_a_past_chat_gets_the_answer_that_followed_with_its_own_dates(reading, clock):
    talk = reading(need="personal", say="A Shimpo.")
    talk("I have been looking at every pottery wheel in town.")
    talk("Yesterday I went for the Shimpo one, for the studio.")
    said = clock().date()
    clock.advance(days=40)
    tell(talk, "which pottery wheel did I go for?")
    assert f"Yesterday ({date_words(said - timedelta(1))}) I went for the Shimpo" in prompt(talk)


@pytest.mark.parametrize(
    ("say", "detail", "stands"),
    [
        ("Your dog answers to Max.", "recall", False),
        ("He answers to a whistle.", "recall", False),
        ("I don't know, sorry.", "recall", True),
        ("You could try Max.", "advice", True),
    ],
)
def test_she_makes_up_nothing_about_the_user(reading, say, detail, stands):
    talk = reading(need="personal", say=say, detail=lambda _: {detail: 1.0})
    reply = talk("the name that my dog answers to, go on").reply
    assert reply == (say if stands else "I don't have that in my memory. Tell me, and I'll remember it.")


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (
            (
                {"personal": 1.0},
                "Happened: The user chose green for the hall.",
                "Open: painter rings on Friday",
            ),
            "The user chose green for the hall. Left open: “The painter will ring on Friday.”",
        ),
        (
            ({"personal": 1.0}, "Happened: The user paid Smith 400.", "Open: none"),
            "Decided: “We decided on green",
        ),
        ({"trivia": 1.0}, None),
    ],
)
def test_the_model_writes_an_episode_unless_it_invents_or_finds_trivia(reading, clock, written, text):
    asked = []
    talk = reading(episode=lambda said: asked.append(said) or written)
    talk("We decided on green for the hall. The painter will ring on Friday.")
    clock.advance(hours=1)
    made = [each.text for each in talk.luna.reflection.run().episodes]
    assert (made == []) if text is None else made[0].startswith(text)
    asked.clear()
    talk("ok")
    clock.advance(hours=1)
    assert talk.luna.reflection.run().episodes == [] == asked


@pytest.mark.parametrize(("facts", "written"), [("a cat, Quillon", True), ("a cat, Felix", False)])
def test_the_model_writes_the_summary_and_it_goes_with_what_it_covers(reading, facts, written):
    lines = "Decided: Choose the Quillon green.", f"Facts: {facts}", "Topics: none", "Tone: cheerful"
    talk = reading(summary=lambda _: ({"summary": 1.0}, *lines))
    luna = talk.luna
    luna.behaviour.set("compact_after", "8")
    for text in ("We decided to paint the hall green.", "My cat is called Quillon", *["Tell me more."] * 4):
        talk(text)
        luna.settle()
    assert ("Tone: cheerful" in prompt(talk)) == written != ("“We decided" in prompt(talk))
    assert "Quillon" in prompt(talk) and "Felix" not in prompt(talk)
    luna.facts.forget(fact := luna.facts.all()[0].id)
    talk("Go on.")
    assert "Quillon" not in prompt(talk) and "hall green" in prompt(talk)
    luna.index.resting = lambda: True
    luna.facts.erase(fact, turns=True)
    luna.settle()
    assert files_holding(luna.paths.home, "Quillon") == []


def says(line, odds=REAL):
    return lambda _: (odds, line)


def test_a_denial_that_the_model_read_does_not_retire_an_allergy(reading):
    talk = reading(facts=says("I'm not allergic to peanuts | me | allergy | peanuts"))
    allergy = talk.luna.facts.add("I'm allergic to peanuts")
    tell(talk, "my mum keeps insisting I'm not allergic to peanuts")
    (pinned,) = talk.luna.facts.pinned()
    assert pinned.id == allergy.id and talk.luna.doubts.rival(pinned)


def test_a_suggested_allergy_is_heeded_and_a_withdrawn_suggestion_may_come_again(reading):
    talk = reading(0.25, facts=says(READINGS[PEANUTS][1], MAYBE))
    tell(talk, PEANUTS)
    talk.model.reads["facts"] = says("I eat almonds every day | me | food | almonds")
    tell(talk, "I eat almonds every day")
    talk.model.reads["facts"] = lambda text: READINGS.get(text, NOTHING)
    assert "Peanuts make my throat close up" in tell(talk, "what should I have for dinner?").facts
    tell(talk, "here in Leeds it rains")
    tell(talk, "I moved to York")
    tell(talk, "forget York")
    tell(talk, "here in Leeds it rains")
    assert "I live in Leeds" in texts(talk.luna, "candidate")


def test_a_past_chat_does_not_bring_back_what_is_no_longer_true(reading):
    talk = reading(need="personal")
    for text in ("I live in Leeds", "I moved to York", "Which parks are near where I live?"):
        tell(talk, text)
    assert "York" in prompt(talk) and "Leeds" not in prompt(talk)


@pytest.mark.parametrize(("outdated", "told"), [(0, f"{DOSE}”"), (0.3, f"{DOSE} (this may have changed)")])
def test_a_second_medicine_never_puts_the_first_out_of_sight(reading, outdated, told):
    talk = reading(outdated, facts=says("I take 500mg metformin every morning | me | medicine | 500mg"))
    talk.luna.facts.add(DOSE)
    tell(talk, "doc also put me on 500mg metformin every morning")
    tell(talk, "Is grapefruit ok with my tablets?")
    assert told in prompt(talk)


def test_an_unread_message_that_has_no_bearing_stays_out_of_the_prompt(reading):
    talk = reading()
    talk.luna.index.resting = lambda: True
    tell(talk, "I had an affair with my colleague and feel awful")
    tell(talk, "Why is the sky blue?")
    assert "affair" not in prompt(talk)


def test_a_small_model_asks_however_long_ago_the_change_was_and_ok_is_no_answer(reading):
    talk = reading(parameters=10**8)
    talk(f"remember {DOSE}")
    talk("my doctor cut my Ramipril to 5mg every morning, is that ok?")
    for number in range(9):
        talk(f"Tell me of the number {number}")
    talk.luna.index.wait()
    for _ in range(2):
        assert tell(talk, "how much Ramipril do I take?").reply.endswith("still true?")
        talk("ok")


def test_an_import_does_not_revive_what_has_ended(reading, tmp_path):
    luna = reading(facts=says("I take 10mg of Ramipril | me | medicine | Ramipril")).luna
    luna.facts.retire(luna.facts.add(DOSE).id)
    (file := tmp_path / "old.jsonl").write_text(
        json.dumps({"role": "user", "text": DOSE, "time": "2020-01-01T10:00"})
    )
    luna.transfer.import_file(file)
    luna.learn_from_imports()
    assert luna.reflection.run().facts == texts(luna) == [] and luna.unread.imports_left() == (0, False)


def test_forgetting_reaches_what_is_unread_and_spares_the_rest(reading):
    talk = reading(need="personal")
    talk.luna.index.resting = lambda: True
    tell(talk, DOG)
    tell(talk, PEANUTS)
    assert tell(talk, "forget what I said about my dog").actions
    tell(talk, "did my dog eat a sock, do you reckon")
    assert "Biscuit" not in prompt(talk)
    assert [each.value for each in talk.luna.reflection.run().facts] == ["peanuts"]


def test_a_long_command_is_read_for_what_else_it_tells(reading):
    talk = reading(facts=says(READINGS[PEANUTS][1]))
    tell(talk, "remind me at 6pm to buy a new epipen, peanuts make my throat close up")
    talk.luna.reflection.run()
    assert len(talk.luna.facts.pinned()) == len(talk.luna.reminders.open()) == 1


@pytest.mark.parametrize(("first", "second", "status"), [(0.9, 0, "retired"), (0.1, 0.9, "active")])
def test_a_correction_is_kept_in_the_old_facts_words(reading, first, second, status):
    lines = (
        "You had her name wrong | you | mistake | Mila",
        "My daughter is called Mila | daughter | name | Mila",
    )
    talk = reading(
        facts=lambda text: (REAL, lines[text.startswith("(Before: My daughter")]),
        kind=lambda _: {"passing": 1.0},
        change=lambda text: {"outdated": (odds := first if "wrong" in text else second), "stands": 1 - odds},
    )
    old = talk.luna.facts.add("My daughter is Maya")
    tell(talk, "you had my daughters name wrong btw its Mila")
    new, old = talk.luna.facts.all()[0], talk.luna.facts.get(old.id)
    assert (new.text, old.status, old.successor or old.rival) == (
        "My daughter is called Mila",
        status,
        new.id,
    )


def test_a_restating_that_leaves_out_the_new_value_does_not_replace_it(reading):
    lines = ("I switched gyms to Ironworks | me | gym | Ironworks", "I switched gyms | me | gym | switched")
    talk = reading(outdated=0.9, facts=lambda text: (REAL, lines[text.startswith("(Before: My gym")]))
    talk.luna.facts.add("My gym is Puregym")
    tell(talk, "I switched gyms to Ironworks last week")
    assert texts(talk.luna) == ["I switched gyms to Ironworks"]


def test_a_change_told_in_other_words_of_another_language_reaches_the_old_fact(reading):
    talk = reading(outdated=0.9, facts=says("J'ai arrêté la clope | me | quit | clope"))
    old = talk.luna.facts.add("Je fume un paquet de cigarettes par jour.")
    tell(talk, "trois mois que j'ai arrêté la clope pour de bon, trop fier")
    assert talk.luna.facts.get(old.id).status == "retired"


@pytest.mark.parametrize(
    ("parts", "status"), [("allergy | peanuts", "active"), ("event | party", "candidate")]
)
def test_an_allergy_is_not_lost_to_a_sentence_that_misses_the_point(reading, parts, status):
    said = "had to leave a party, one handful of peanuts and my throat starts closing"
    talk = reading(
        facts=says(f"I had to leave a party | me | {parts}"),
        kind=lambda text: {"allergy" if "peanuts" in text else "passing": 1.0},
    )
    tell(talk, said)
    assert [(each.text, each.status) for each in talk.luna.facts.all(None)] == [(said, status)]


@pytest.mark.parametrize(
    ("outdated", "true", "status"), [(0.9, 0.5, "active"), (0, 1, "active"), (0.9, 1, "retired")]
)
def test_what_may_be_a_what_if_retires_nothing_and_she_asks(reading, outdated, true, status):
    moved = says("I moved to Iceland | me | home | Iceland")
    talk = reading(outdated, facts=moved, meant=lambda _: {"supposed": 1 - true, "true": true})
    old = talk.luna.facts.add("I live in Leeds")
    tell(talk, "lets say i moved to iceland, would i need a visa")
    old = talk.luna.facts.get(old.id)
    assert old.status == status and bool(talk.luna.doubts.rival(old)) == (status == "active")


def test_a_follow_up_in_which_no_fact_is_found_is_not_kept_as_an_allergy(reading):
    talk = reading(
        facts=lambda text: REAL if "List them" in text else NOTHING, kind=lambda _: {"allergy": 1.0}
    )
    talk("which nuts grow in Britain?")
    talk("List them")
    talk.luna.reflection.run()
    assert talk.luna.facts.all() == talk.luna.facts.all("candidate") == []


@pytest.mark.parametrize(("taste", "pinned"), [(0.95, False), (0.6, True)])
def test_a_dislike_is_not_pinned_as_an_allergy_if_the_model_is_sure_that_it_is_one(reading, taste, pinned):
    talk = reading(
        facts=lambda _: (REAL, "I can't stand coriander | me | dislike | coriander"),
        kind=lambda _: {"allergy": 0.9, "lasting": 0.1},
        reaction=lambda _: {"taste": taste, "ill": 1 - taste},
    )
    tell(talk, "ugh I can't stand coriander")
    assert [(each.text, each.pinned) for each in talk.luna.facts.all()] == [
        ("I can't stand coriander", pinned)
    ]


@pytest.mark.parametrize(("outdated", "asks"), [(0.95, True), (0.7, False)])
def test_a_change_in_quite_other_words_is_asked_about_and_never_retires_the_fact(reading, outdated, asks):
    talk = reading(outdated, facts=lambda _: (REAL, "I report to Sandra | me | reports to | Sandra"))
    old = talk.luna.facts.add("My manager is Greg.")
    tell(talk, "got moved, so now I report to Sandra instead")
    old = talk.luna.facts.get(old.id)
    assert (old.status, bool(talk.luna.doubts.rival(old))) == ("active", asks)


@pytest.mark.parametrize(("kind", "kept"), [("sport", 0), ("medicine", 1)])
def test_an_errand_gives_a_fact_only_if_it_is_vital(reading, kind, kept):
    talk = reading(need="alert", facts=lambda _: (REAL, f"I swim with Jo | me | {kind} | swim"))
    call = ToolCall("set_reminder", {"text": "swim", "when": "tomorrow at 7pm"})
    talk.model.write = lambda request: call if request.tools else "I see."
    assert tell(talk, "could do with a prod before I swim with Jo").tools[0].status == "done"
    assert len(talk.luna.facts.all(None)) == kept


@pytest.mark.parametrize(("whole", "kept"), [("passing", []), ("allergy", ["I have a hummus allergy"])])
def test_an_allergy_in_the_models_own_words_must_be_borne_out_by_the_message(reading, whole, kept):
    talk = reading(
        facts=lambda _: (REAL, "I have a hummus allergy | me | food | hummus"),
        kind=lambda text: {"allergy" if "allergy" in text else whole: 1.0},
    )
    tell(talk, "dinner for two, and hummus?")
    assert [each.text for each in talk.luna.facts.all(None)] == kept


def test_a_question_on_the_users_life_is_given_the_pinned_fact_that_answers_it(reading):
    talk = reading(need="personal", say="It is 10mg.")
    talk.luna.facts.add(DOSE)
    tell(talk, "how strong are those morning tablets of mine again?")
    assert talk.luna.facts.pinned() and DOSE in talk.model.requests[0].messages[-1].text


@pytest.mark.parametrize(
    ("number", "stands"), [("07700 900 598", True), ("01234 567890", False), ("1234ABC", False)]
)
def test_a_phone_number_is_never_worked_out_from_what_she_recalls(reading, number, stands):
    talk = reading(need="personal", say=f"It is {number}.", detail=lambda _: {"recall": 1.0})
    talk.luna.facts.add("The club treasurer's number is 07700 900598")
    assert (number in tell(talk, "need to pay my subs, how do I reach the club treasurer?").reply) == stands


def test_a_long_sum_of_what_she_recalls_is_no_phone_number(reading):
    talk = reading(need="personal", say="That makes 1350000.", detail=lambda _: {"recall": 1.0})
    talk.luna.facts.add("My house cost 900000 and my flat cost 450000")
    assert "1350000" in tell(talk, "add up the cost of my house and flat for me").reply


def test_an_old_fact_that_the_model_gives_back_in_translation_is_not_kept_as_new(reading):
    now, old = "Seit Mai bin ich bei Miele | me | job | Miele", "Ich arbeite bei Bosch | me | job | Bosch"
    talk = reading(0.95, facts=lambda text: (REAL, old if "Before" in text else now))
    talk.luna.facts.add("I work at Bosch.")
    tell(talk, "seit Mai bin ich bei Miele, ich arbeite dort wirklich sehr gern")
    assert texts(talk.luna) == ["Seit Mai bin ich bei Miele"]


@pytest.mark.parametrize(
    ("said", "stands"),
    [
        ("It has a neutral scheme of green foliage.", False),
        ("It is a pale, chalky sort of grey.", True),
    ],
)
def test_a_description_with_no_word_from_the_notes_is_not_given_as_known(reading, tmp_path, said, stands):
    (notes := tmp_path / "notes").mkdir()
    (notes / "house.md").write_text("We painted the hall in chalk grey, and the tins are in the shed.")
    talk = reading(need="personal", say=said, detail=lambda _: {"recall": 1.0})
    talk.luna.notes.add(notes)
    assert (said in tell(talk, "so what colour is it that we painted the hall").reply) == stands


def test_a_question_on_a_fact_makes_no_fact_and_puts_none_in_doubt(reading):
    line = "My daughter can't eat | daughter | allergy | unknown"
    talk = reading(0.95, need="personal", facts=lambda _: (REAL, line))
    known = talk.luna.facts.add("My daughter is allergic to eggs")
    tell(talk, "so which food is it that my daughter can't eat")
    assert talk.luna.facts.all(None) == [known] and not talk.luna.doubts.rival(known)
