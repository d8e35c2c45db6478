import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine import CancelledError, InputError, LinkError, NoModelError, Step, Text
from engine.review.fit import shipped_fit
from engine.sync import desktop as desktops
from engine.sync.desktop_search import Search
from tests.conftest import STARTER, Talk
from tests.devices import eventually
from tests.scripted import answer, call


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """So that a busy test machine is not taken for an absent desktop."""
    monkeypatch.setattr(desktops, "GLANCE", 9)


@pytest.fixture
def tower(house, installed):
    desktop = house.desktop(installed)
    desktop.models.tune(desktop.models.find(STARTER), {"max_tokens": 8})
    return desktop


@pytest.fixture
def lending(house, installed, scripted):
    """lending(*replies): a desktop whose model will write them."""

    def made(*replies, family="qwen3.5"):
        model = scripted(family, *replies)
        desktop = house.desktop(installed, load=lambda *_: model.lent())
        desktop.model = model
        return desktop

    return made


def first_word(reply):
    next(event for event in reply if isinstance(event, Text))


def test_a_phone_with_no_model_gets_the_same_tokens_as_the_desktop_would(house, tower):
    phone = house.phone(tower)
    there, here = (Talk(each)("Tell me about foxes", seed=3, second_look=False) for each in (phone, tower))
    assert there.tokens == here.tokens != ()
    assert (there.risk, there.fit, there.rough) == (here.risk, shipped_fit(STARTER).name, False)
    assert (there.model, there.device, here.model) == (f"desktop:{STARTER}", "Tower", STARTER)
    assert len(list(tower.history.turns())) == 1
    tower.server.close()
    with pytest.raises(LinkError, match="not sharing"):
        Talk(phone)("And wolves?")
    assert [turn.finish for turn in phone.history.turns()][-1] == "unanswered"
    assert Talk(phone)("what is 6 times 7").reply.endswith("42")


def test_the_desktop_reads_a_phones_draft(house, tower):
    phone, text = house.phone(tower), "Tell me about the foxes of the far north?"
    Talk(phone)("Why is the sea salty?")
    phone.typing(text=text)
    model = tower._runtime.loaded_model._loaded
    (north, *_) = model.prompter.vocabulary.continuation(" north")
    eventually(lambda: north in model.cache.tokens and not tower._scheduler.busy)
    assert Talk(phone)(text).usage.prompt_tokens_read == 0


def test_thinking_tools_and_votes_cross_the_link_and_the_tools_run_on_the_phone(house, lending):
    setting = call("qwen3.5", "set_reminder", text="feed the fox", when="tomorrow at 9am")
    guesses = [
        answer("qwen3.5", f"It was «{name}» who did.")
        for name in ("Bram Stoker", "Mary Shelley", "Mary Shelley")
    ]
    desktop = lending(setting, answer("qwen3.5", "Done."), *guesses)
    phone = house.phone(desktop)
    phone.behaviour.set("second_look", "vote")
    turn = Talk(phone)("The fox will be hungry, see to it")
    assert (turn.reply, turn.rounds[0].thinking, turn.tools[0].status) == ("Done.", "Hm.", "done")
    assert len(phone.reminders.open()) == 1 and desktop.reminders.open() == []
    turn = Talk(phone)("Who wrote Frankenstein?")
    assert turn.second_look == "corrected" and desktop.model.requests[-1].answers == 2


def test_a_stop_crosses_the_link(house, tower):
    talk = Talk(house.phone(tower))
    tower.models.tune(
        tower.models.find(STARTER), {"max_tokens": 3000, "temperature": 5, "top_p": 1, "min_p": 0}
    )
    written = []
    real = tower.links.model_host.generate
    tower.links.model_host.generate = lambda *a: real(
        *a[:-1], lambda event: (written.append(event), a[-1](event))
    )
    first_word(reply := talk.send("Tell me a long story", seed=1))
    reply.stop()
    assert reply.wait().finish == "stopped" and reply.wait().tokens
    assert eventually(lambda: getattr(written[-1], "reason", None)) == "stopped"


@pytest.mark.parametrize("how", ["cut", "silent", "closed", "revoked"])
def test_a_link_lost_mid_reply_falls_back_and_runs_no_tool_twice(
    house, installed, lending, scripted, monkeypatch, how
):
    setting = call("qwen3.5", "set_reminder", text="feed the fox", when="tomorrow at 9am")
    desktop = lending(setting, answer("qwen3.5", "I have " + "really " * 3000))
    again = call("qwen2.5", "set_reminder", text="feed that fox", when="tomorrow at 10am")
    own = scripted("qwen2.5", again, "It is set.")
    phone = house.phone(desktop, models=installed, cable=True, load=lambda *_: own.lent())
    first_word(reply := Talk(phone).send("The fox will be hungry, see to it"))
    match how:
        case "cut":
            phone.cable.close()
        case "silent":
            phone.cable.silent = True
        case "closed":
            desktop.server.close()
        case "revoked":
            desktop.links.devices.revoke("Pixel")
    turn = reply.wait()
    assert turn.reply.startswith("I") and turn.reply.endswith("I'm starting again.\n\nIt is set.")
    assert turn.device == "Pixel" and Step("fallback") in reply.events
    assert phone.conversations.message(turn.id).answer == "It is set."
    assert [use.status for use in turn.tools] == ["done", "failed"] and len(phone.reminders.open()) == 1
    phone.cable.close()


def test_a_model_without_tools_takes_over_and_is_told_what_was_done(house, installed, lending, scripted):
    desktop = lending(
        call("qwen3.5", "calculate", expression="6*7"), answer("qwen3.5", "So " + "very " * 3000)
    )
    own = scripted("gemma2", "It is 42.")
    phone = house.phone(desktop, models=installed, cable=True, load=lambda *_: own.lent())
    first_word(reply := Talk(phone).send("Ponder the answer to everything"))
    phone.cable.close()
    assert (
        reply.wait().reply.endswith("\n\nIt is 42.")
        and "“calculate” tool. It says: 42" in own.requests[0].messages[-1].text
    )


def test_the_phone_chooses_where_she_thinks(house, installed, tower):
    phone = house.phone(tower, models=installed)

    def answered(place, **options):
        phone.desktop.think(place)
        return Talk(phone)("Tell me about foxes", max_tokens=1, **options).device

    assert [answered(each) for each in ("auto", "device", "desktop")] == ["Tower", "Pixel", "Tower"]
    assert (answered("device", model="desktop"), answered("desktop", model=STARTER)) == ("Tower", "Pixel")
    tower.server.close()
    assert answered("auto") == "Pixel"
    with pytest.raises(LinkError, match="not sharing"):
        answered("desktop")
    house.serve(tower)
    eventually(phone.desktop.glance)
    assert answered("auto") == "Tower"


def test_an_absent_desktop_is_waited_for_once_even_across_restarts(house, monkeypatch):
    monkeypatch.setattr(desktops, "GLANCE", 0.3)
    phone, waits = house.phone(house.desktop(), cable=True), []
    phone.cable.silent = True
    begin = Search.__init__

    def watched(search, *arguments):
        begin(search, *arguments)
        wait = search.tried.wait
        search.tried.wait = lambda seconds: (waits.append(seconds), wait(seconds))[1]

    monkeypatch.setattr(Search, "__init__", watched)
    assert [device.desktop.glance() for device in (phone, phone, house.device("Pixel"))] == [None] * 3
    assert waits == [0.3, desktops.GLANCE_IF_AWAY, desktops.GLANCE_IF_AWAY]


def test_two_devices_keep_their_prompt_caches(house, tower):
    talks = [Talk(house.phone(tower, name)) for name in ("Pixel", "Tablet")]
    for talk, topic in zip(talks, ("foxes", "ships"), strict=True):
        talk(f"Here is a list of {topic}: " + f"{topic} and more {topic}, " * 25, second_look=False)
    for _ in range(2):
        with ThreadPoolExecutor() as pool:
            turns = list(pool.map(lambda talk: talk("Go on about them", second_look=False), talks))
        assert all(turn.usage.prompt_tokens > 150 and turn.usage.prompt_tokens_read < 45 for turn in turns)


def test_a_busy_device_cannot_keep_another_waiting(house, lending):
    desktop = lending(*["Hello."] * 4, family="qwen2.5")
    greedy, other = (house.phone(desktop, name) for name in ("Greedy", "Other"))
    desktop.links.model_host.abilities("", threading.Event())
    arrived, real, go = [], desktop.links.model_host.generate, threading.Event()
    desktop.links.model_host.generate = lambda *arguments: (arrived.append(1), real(*arguments))
    desktop._scheduler.submit(lambda _: go.wait(60))
    replies = [Talk(greedy).send(f"greedy thing {number}") for number in range(3)]
    eventually(lambda: len(arrived) == 3)
    replies.append(Talk(other).send("another thing"))
    eventually(lambda: len(desktop._scheduler._jobs) == 2)
    go.set()
    assert {reply.wait().reply for reply in replies} == {"Hello."}
    assert desktop.model.asked[1][1].messages[-1].text.endswith("another thing")


def test_erasing_on_the_phone_drops_the_desktops_caches_and_a_guest_leaves_none(house, tower):
    phone = house.phone(tower)

    def saved():
        tower.settle()
        tower._scheduler.call(lambda _: tower._runtime.loaded_model.persist(), threading.Event())
        return list(tower.paths.prompt_cache.glob("*.state"))

    with phone.guest() as guest:
        assert Talk(guest)("Tell me about foxes").device == "Tower" and saved() == []
    turn = Talk(phone)("Tell me about foxes")
    phone.settle()
    assert saved()
    phone.conversations.erase(turn.conversation)
    phone.desktop.reach()
    assert saved() == []


def test_the_phone_picks_a_model_by_name_only(house, tower, twin):
    tower.models.use(STARTER)
    other, phone = tower.models.add(twin("qwen2.5")), house.phone(tower)
    phone.desktop.use(other.name)
    assert Talk(phone)("Tell me about foxes", max_tokens=1).model == f"desktop:{other.name}"
    assert tower.models.current().name == STARTER
    with pytest.raises(InputError, match="has no model"):
        phone.desktop.use("missing")
    with pytest.raises(NoModelError, match="no model"):
        Talk(phone)("Tell me about foxes", model=f"desktop:{other.path}")


def test_a_model_is_copied_with_the_search_models_and_resumes(house, tower, twin):
    model, phone, stop, seen = tower.models.add(twin("qwen2.5")), house.phone(tower), threading.Event(), []
    with pytest.raises(CancelledError):
        phone.links.copy_model(model.name, lambda now: now.done > 2_000_000 and stop.set(), stop)
    assert phone.models.chat_models() == []
    copied = phone.links.copy_model(model.name, lambda now: seen.append(now.done))
    assert sorted(each.role for each in copied) == ["chat", "embedder", "multilingual", "reranker"]
    assert seen[1] > 2_000_000
    assert phone.models.current().path.read_bytes() == model.path.read_bytes()
    with pytest.raises(InputError, match="no model"):
        phone.links.copy_model("../keys/keys.json")


def test_a_device_that_is_revoked_mid_reply_is_told_so(house, lending):
    desktop = lending(answer("qwen3.5", "I have " + "really " * 3000))
    phone = house.phone(desktop)
    phone.desktop.think("desktop")
    first_word(reply := Talk(phone).send("Ponder the answer to everything"))
    desktop.links.devices.revoke("Pixel")
    with pytest.raises(LinkError, match="revoked"):
        reply.wait()
