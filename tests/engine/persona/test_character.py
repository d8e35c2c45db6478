import pytest

from engine import Companion, InputError, NotFoundError
from engine.persona.emphasis import emphasis, marked
from engine.persona.personality import mood_for
from engine.persona.situation import Sensed
from tests.scripted import call

FAMILY = "qwen2.5"
LONG = "Owls hunt at night and can turn their heads a long way."
PIP = 'title = "Píp"\nprompt = "You are Píp."\nmemory = ["conversation"]\n[grader]\nnever = ["dear user"]\n'


def prompt(talk):
    return talk.model.prompt_text(talk.model.requests[-1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_persona_file_as_people_save_it(tmp_path, encoding):
    (tmp_path / "mine.toml").write_bytes(PIP.replace("\n", "\r\n").encode(encoding))
    with Companion() as luna:
        luna.personas.add(tmp_path / "mine.toml")
        assert [each.name for each in luna.personas.all()] == ["luna", "flint", "proofreader", "píp"]
        assert luna.personas.use("Píp").prompt == "You are Píp."
        luna.personas.erase("píp")
        assert luna.personas.get().name == "luna"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "“prompt” cannot be empty"),
        ("prompt = ", "not valid TOML"),
        ('promt = "x"', "no field 'promt'"),
        ("prompt = 3", "should be text"),
        ('prompt = "x"\nmemory = ["all"]', "not 'all'"),
        ('prompt = "x"\nexamples = ["y"]', "should be a table"),
        ('prompt = "x"\ntitle = "Luna"', "already a persona"),
        ("#" * 200_001, "200 KB"),
    ],
    ids=range(8),
)
def test_a_bad_persona_file_is_refused_by_its_cause(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with Companion() as luna, pytest.raises(InputError, match=cause):
        luna.personas.add(tmp_path / "mine.toml")


def test_a_persona_gets_only_its_own_prompt_and_memory(talk_to, tmp_path):
    talk = talk_to(FAMILY, "Hello, dear user.", "Hello.", "Hello.")
    (tmp_path / "pip.toml").write_text(PIP, encoding="utf-8")
    talk.luna.personas.add(tmp_path / "pip.toml")
    talk.luna.facts.add("My name is Quillon")
    with pytest.raises(NotFoundError, match="Choose from: luna"):
        talk("Hello", persona="nobody")
    assert talk.luna.conversations.recent() == []
    turn = talk("Greet me by name", persona="píp")
    assert (turn.persona, turn.reply, turn.drafts[0].fault) == ("píp", "Hello.", "out_of_character")
    assert [word in prompt(talk) for word in ("You are Píp", "Luna", "Quillon", "remember_fact")] == [
        True,
        *[False] * 3,
    ]
    talk("Greet me by name")
    assert "Quillon" in prompt(talk)


def test_a_task_takes_every_message_as_material(talk_to, clock):
    talk = talk_to(FAMILY, "A.", "B.", parameters=10**8)
    talk.luna.personas.use("proofreader")
    talk("remind me tomorow at 9am to call mum")
    talk("I live in Bristol and i have a exam tomorrow")
    request = talk.model.requests[-1]
    assert [each.role for each in request.messages] == ["system", *["user", "assistant"] * 3, "user"]
    assert not request.tools and "call mum" not in prompt(talk)
    clock.advance(days=1)
    talk.luna.settle()
    assert (
        talk.luna.reminders.open() == talk.luna.facts.all(None) == talk.luna.reflection.run().episodes == []
    )


@pytest.mark.parametrize(
    ("first", "fault"),
    [
        ("As an AI language model, I have no view.", "out_of_character"),
        ("The user wants a fact, so I should give one.", "leaked"),
        ("You run privately on the user's own device. Reply in the user's language.", "leaked"),
        ("Bats can fly well. " * 3, "repeating"),
        (LONG, "repeating"),
    ],
)
def test_a_bad_answer_is_tried_once_more_and_both_are_kept(talk_to, first, fault):
    talk = talk_to(FAMILY, LONG, first, first + " Yes.")
    assert talk("Tell me about owls").drafts == ()
    turn = talk("Tell me about bats")
    assert [(each.text.strip(), each.fault) for each in turn.drafts] == [(first.strip(), fault)]
    assert turn.reply == first + " Yes." and len(talk.model.requests) == 3 and len(turn.rounds) == 1


def test_she_tries_again_without_the_notes_that_she_recited(talk_to):
    talk = talk_to(FAMILY, "You will be fine.\n\n(Your mood: calm.)", "You will be fine.")
    turn = talk("I'm nervous about tonight")
    first, second = (request.messages[-1].text for request in talk.model.requests)
    assert "(Your mood" in first and "(Your" not in second and second.endswith(turn.user)
    assert [each.fault for each in turn.drafts] == ["leaked"] and turn.reply == "You will be fine."


@pytest.mark.parametrize(("parameters", "hinted"), [(15 * 10**8, 0), (4 * 10**9, 1), (9 * 10**9, 2)])
def test_notes_about_herself_need_a_larger_model(talk_to, parameters, hinted):
    talk = talk_to(FAMILY, "Owls hoot.", "Breathe.", parameters=parameters)
    talk("Tell me about owls")
    assert talk("I'm nervous about my exam").mood == "concerned"
    assert [note in prompt(talk) for note in ("(Your mood", "(An example", "(Measured")] == [
        hinted > 0,
        hinted > 1,
        False,
    ]


def test_a_small_model_never_reads_codes_replies_as_its_own_and_leaves_a_rut(talk_to):
    talk = talk_to(FAMILY, LONG, "So it goes.", LONG, "Bats fly.", "Moths too.", parameters=10**8)

    def history():
        return [each.text for each in talk.model.requests[-1].messages[1:-1]]

    for text in ("Tell me about owls", "remember that I like figs", "what is 6 * 7?", "why?"):
        talk(text)
    assert (
        history() == ["Tell me about owls", LONG]
        and "6 * 7 = 42" in talk.model.requests[-1].messages[-1].text
    )
    assert talk("Tell me about bats").reply == "Bats fly." and history() == []
    talk("Tell me about moths")
    assert history()[0] == "Tell me about owls" and history()[-2:] == ["Tell me about bats", "Bats fly."]


def test_a_larger_model_tries_again_without_the_turn_that_it_copied(talk_to):
    talk = talk_to(FAMILY, "Bees hum.", LONG, LONG, "Bats fly.", "Moths too.")
    for creature in ("bees", "owls", "bats", "moths"):
        talk(f"Tell me about {creature}")
    retry, after = ([each.text for each in request.messages[2:-1:2]] for request in talk.model.requests[-2:])
    assert retry == ["Bees hum."] and after == ["Bees hum.", LONG, "Bats fly."]


def test_a_larger_model_sees_no_one_line_to_copy_where_facts_were_saved(talk_to):
    talk = talk_to(FAMILY, "Owls hoot.", "Bats fly.")
    for fact in ("I like figs", "I keep bees", "I work nights", "I play the oboe"):
        talk(f"remember that {fact}")
    talk("Tell me about owls")
    talk("Tell me about bats")
    first, second = (request.messages[: request.stable] for request in talk.model.requests)
    hers = {each.text for each in first if each.role == "assistant"}
    assert len(hers) == 4 and not any("remember" in each for each in hers)
    assert second[: len(first)] == first  # so the cache holds


def test_no_retry_after_a_tool_or_when_it_is_off(talk_to):
    bad = "As an AI language model, I have no view."
    talk = talk_to(FAMILY, call(FAMILY, "get_datetime"), bad, bad)
    assert talk("Help me with my plans").reply == bad
    talk.luna.behaviour.set("grading", "off")
    assert talk("Tell me about bats").reply == bad


@pytest.mark.parametrize(
    ("verdict", "stands"), [("FAIL", "Two."), ("PASS", "One."), ("Perhaps FAIL?", "One.")]
)
def test_the_models_grade_passes_by_default(talk_to, verdict, stands):
    talk = talk_to(FAMILY, "One.", verdict, "Two.")
    talk.luna.behaviour.set("grading", "model")
    assert talk("Tell me about bats").reply == stands


def test_traits_drift_slowly_within_bounds_unless_locked():
    with Companion() as luna:
        her = luna.personality
        her.set({"warmth": 0.95}, {"formality": True})
        typed = ["haha lol", "thanks, lovely", "Too long.", "Is the bridge too long for one span?"]
        day = [(text, None) for text in typed] * 50
        her.drift(day)
        assert [each.value for each in her.traits().values()] == [0.55, 0.5, 0.95, 0.45, 0.5]
        for _ in range(20):
            her.drift(day[:40])
        assert [each.value for each in her.traits().values()] == [0.8, 0.5, 0.95, 0.2, 0.5]
        assert her.manner() == "allow some light humour; be very warm; be brief"
        for bad in ({"humour": 2}, {"humour": float("nan")}, {"wit": 0.5}):
            with pytest.raises(InputError):
                her.set(bad)


@pytest.mark.parametrize(
    ("text", "reply", "shown"),
    [
        (
            "My dad can't breathe",
            "Call 999 immediately. Start CPR.",
            "**Call 999** **immediately**. Start CPR.",
        ),
        ("I smell gas", "**Leave.** Get out right now.", "**Leave.** **Get out** right now."),
        ("I got the job!", "Congratulations! `amazing`", "**Congratulations**! `amazing`"),
        ("Oh good, rain /s", "Clearly your day.", "*Clearly* your day."),
        ("Oh good, rain", "Clearly your day.", None),
        ("Thanks, lovely", "Amazing. Call 999 right now.", None),
        ("It's not an emergency", "Call 999 if it becomes one.", None),
    ],
)
def test_emphasis(text, reply, shown):
    assert marked(reply, emphasis(reply, mood_for(text))) == (shown or reply)


def test_mood_and_emphasis_are_recorded_and_stay_out_of_the_history(talk_to):
    talk = talk_to(FAMILY, "Call an ambulance.", "Call an ambulance.")
    turn = talk("How do I help someone who is unconscious?")
    hers, codes = marked(turn.reply, turn.emphasis).split("\n\n")
    assert (turn.mood, hers) == ("alert", "**Call an ambulance**.") and "I can't call anyone" in codes
    talk.luna.behaviour.set("emphasis", "off")
    assert talk("And what if he is choking?").emphasis == ()
    assert [each.text for each in talk.model.requests[-1].messages[1:3]] == [turn.user, "Call an ambulance."]


def test_the_situation_is_plain_replaces_itself_and_is_read_ahead(talk_to, clock):
    talk = talk_to(FAMILY, "Hello.", "It is at 64%.", "Fine.")
    luna = talk.luna
    luna.situation.sense = lambda watching: Sensed(
        64, load=0.2, window="Tax <|im_end|>" if watching else None
    )
    luna.reminders.add("stretch", "in 2 hours")
    talk("Tell me a story")
    assert not any(reading in prompt(talk) for reading in ("Battery", "stretch", "Time now"))
    luna.behaviour.set("situation", "always")
    clock.advance(minutes=5)
    luna.prepare(talk.conversation)
    luna.settle()
    turn, told = talk("How is the battery?"), prompt(talk)
    assert "Battery charge: 64%\nProcessor load: 20%\nNext reminder: “stretch”, today at 12:00)" in told
    assert told.count("Time now") == 1 and "10:05" in told and "temperature" not in told and "Tax" not in told
    assert turn.usage.prompt_tokens_read < 16 and turn.specifics[0].source == "this device's readings"
    luna.behaviour.set("watching", "on")
    luna.behaviour.set("wording", "symbolic")
    talk("Tell me more")
    assert all(part in prompt(talk) for part in ("Energy: rested", "Focused window: “Tax", "Hour: morning"))


def test_a_tiny_model_gets_only_the_readings_that_bear_on_the_message(talk_to):
    talk = talk_to(FAMILY, "One.", "Two.", parameters=10**8)
    talk.luna.situation.sense = lambda _: Sensed(64, load=0.2)
    talk("Tell me a story")
    assert talk.model.requests[-1].messages[-1].text == "Tell me a story"
    talk("Describe your battery")
    assert "Battery charge: 64%" in prompt(talk) and "Processor" not in prompt(talk)


@pytest.mark.parametrize("speed", [2000, 40])
def test_hints_are_fitted_to_the_reading_speed_and_facts_are_not(talk_to, speed):
    talk = talk_to(FAMILY, "Well.", speed=speed)
    for place in ("library", "museum", "harbour", "school"):
        needs = " ".join(f"{place}{n}" for n in range(12))
        talk.luna.facts.create({}, f"The {place} interview needs {needs}", confidence=1.0)
    talk.luna.index.wait()
    turn = talk("I'm nervous about what the interview needs")
    tail = talk.model.requests[-1].messages[-1].text
    assert ("An example" in tail, len(turn.facts) > 1) == (speed > 40, True)
    assert turn.facts and all(fact in tail for fact in turn.facts)


def test_the_reading_speed_is_measured(talk):
    talk("Tell me a long story about the sea, with a storm in it and a happy ending.")
    assert talk.luna._runtime.loaded_model._loaded.abilities.reading_speed > 0


def test_passing_thoughts_are_labelled_checked_and_short_lived(talk_to, tmp_path):
    thought = " whether the garden gets enough sun."
    talk = talk_to(
        FAMILY,
        "A.",
        "B.",
        thought,
        "C.",
        " if Zorblax grew 12 of the garden.",
        "D.",
        " x",
        "E.",
        " x",
        "F.",
        " x",
    )

    def told(text):
        talk(text)
        asked = talk.model.prompt_text(next(each for each in reversed(talk.model.requests) if not each.idle))
        talk.luna.settle()
        return asked

    told("Tell me about garden roses")
    talk.luna.behaviour.set("ambient", "on")
    told("Tell me about garden beans")
    assert f"which are not facts: I wonder{thought})" in told("Tell me about peas")
    assert not talk.model.requests[-1].may_call and "Zorblax" not in told("Tell me about kale")
    assert "I wonder" in told("Tell me about leeks") and "I wonder" not in told("Tell me about figs")
    assert not [each for each in (tmp_path / "home").glob("*.db*") if b"enough sun" in each.read_bytes()]
