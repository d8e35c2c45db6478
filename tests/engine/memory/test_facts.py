import pytest

from engine import Companion, InputError
from tests.conftest import Talk
from tests.documents import files_holding
from tests.scripted import call

FAMILY = "qwen2.5"


def texts(luna, status="active"):
    return [fact.text for fact in luna.facts.all(status)][::-1]


def prompt(talk):
    return talk.model.prompt_text(talk.model.requests[-1])


def test_a_fact_is_stored_once_corrected_asked_for_and_undone(talk, clock):
    first = talk("Remember my choir is on Tuesdays at 7pm")
    assert (first.kind, first.model, len(first.actions)) == ("memory", None, 1)
    assert talk("remember that my choir is on Tuesdays at 7pm.").actions == ()
    clock.advance(minutes=5)
    moved = talk("No, it moved to Thursdays")
    (now,), (past,) = talk.luna.facts.all(), talk.luna.facts.all("retired")
    assert (now.text, past.successor, past.until) == ("My choir is on Thursdays at 7pm", now.id, now.since)
    assert talk.luna.conversations.message(past.source).text == first.user
    answer = talk("When is my choir?")
    assert (answer.reply, answer.facts) == ("Your choir is on Thursdays at 7pm.", (now.text,))
    assert "was on Tuesdays" in talk("and before that?").reply
    talk.luna.actions.undo(moved.actions[0].id)
    assert (texts(talk.luna), texts(talk.luna, "retired")) == (["My choir is on Tuesdays at 7pm"], [])


def test_an_upgrade_retires_only_what_it_replaces(talk):
    for text in ("my graphics card is a 6950 XT", "I like tea", "I like jazz", "My phone is a Pixel 7"):
        talk(f"remember {text}")
    talk.conversation = None
    talk("I upgraded to a 7900 XTX")
    assert texts(talk.luna) == [
        "I like tea",
        "I like jazz",
        "My phone is a Pixel 7",
        "My graphics card is a 7900 XTX",
    ]
    assert "7900 XTX" in talk("which GPU do I have?").reply
    assert "6950 XT" in talk("Which card came before?").reply


@pytest.mark.parametrize(("answer", "kept"), [("yes", ["Honda", "Toyota"]), ("no", ["Toyota"])])
def test_when_unsure_she_keeps_both_and_asks(talk, answer, kept):
    talk("remember I drive a Honda")
    assert talk("remember I drive a Toyota").reply.endswith("Is that still true?")
    assert len(texts(talk.luna)) == 2
    talk(answer)
    assert texts(talk.luna) == [f"I drive a {make}" for make in kept]


def test_forgetting_asks_which_and_never_guesses(talk):
    known = ["My choir is on Tuesdays", "My choir director is called Hilde", "My sister is called Ana"]
    for text in known:
        talk.luna.facts.add(text)
    for text in (
        "forget it",
        "forget the diet, let's order pizza",
        "forget my brother's name",
        "I forget my sister's birthday",
    ):
        assert talk(text).actions == ()
    assert talk("Forget the choir thing").reply.startswith("Which should I forget?")
    assert texts(talk.luna) == known
    talk("the director one")
    talk("forget the choir thing")
    assert texts(talk.luna) == ["My sister is called Ana"]
    talk("undo")
    assert texts(talk.luna) == ["My choir is on Tuesdays", "My sister is called Ana"]


def test_what_is_not_a_correction_changes_nothing(talk):
    for text in (
        "No, that's fine",
        "no thanks",
        "actually, it's raining",
        "Sorry, I meant to ask about Thursdays",
    ):
        talk("Remember my choir is on Tuesdays")
        assert talk(text).actions == ()


def test_a_forgotten_fact_and_its_turns_are_hidden_until_restored(talk_to):
    talk = talk_to(FAMILY, *["Hello."] * 6)
    talk("My dog is called Quillon")
    talk("what is my dog called?")
    talk("Tell me about owls.")
    assert "Quillon" in prompt(talk)
    talk("forget my dog's name")
    talk("Tell me about my dog.")
    assert "Quillon" not in prompt(talk) and "owls" in prompt(talk)
    assert talk.luna.archive.search("Quillon") == talk.luna.facts.search("Quillon") == []
    talk.luna.facts.restore(talk.luna.facts.all("forgotten")[0].id)
    assert talk("Suggest a toy for my dog.").facts == ("My dog is called Quillon",)
    assert talk.luna.archive.search("Quillon")


def test_erasing_leaves_no_bytes_and_keeps_the_chat_whole(talk):
    luna = talk.luna
    talk("Remember my safe word is zyzzogeton")
    talk("hello")
    talk("what do you know about me?")
    last = talk("thanks")
    luna.settle()
    luna.unload()
    luna.index.wait()
    assert {"index.db", "thoughts.db"} <= {
        name.removesuffix("-wal") for name in files_holding(luna.paths.home, "zyzzogeton")
    }
    luna.facts.erase(luna.facts.all()[0].id, turns=True)
    assert files_holding(luna.paths.home, "zogeton") == [] == list(luna.paths.prompt_cache.glob("*"))
    for _ in ("as it is", "rebuilt from its changes"):
        thread = luna.conversations.thread(last.id)
        assert [each.erased for each in thread] == [True, True, False, False] * 2
        assert [turn.user for turn in luna.history.turns()] == ["hello", "thanks"]
        luna._store.rebuild()
    luna.conversations.erase(talk.conversation)
    luna._store.rebuild()
    assert luna._store.ids("message") == set()


def test_erasing_a_chat_keeps_its_facts_and_erasing_everything_keeps_nothing(talk, tmp_path):
    luna = talk.luna
    talk("I live in Zyzzogeton")
    luna.conversations.erase(talk.conversation)
    assert texts(luna) == ["I live in Zyzzogeton"] and luna.facts.search("Zyzzogeton")
    talk.conversation = None
    talk("remind me tomorrow to call Zyzzogeton")
    luna.projects.note(luna.projects.add("Zyzzogeton").id, tried="zyzzogeton")
    (note := tmp_path / "a.md").write_text("Zyzzogeton is a leafhopper.")
    luna.notes.add(note)
    luna.index.wait()
    luna.erase_everything()
    assert files_holding(luna.paths.home, "zogeton") == [] and note.exists()
    assert all(change.erases for change in luna._store.log())


def test_only_facts_that_bear_on_a_message_join_it(talk_to):
    talk = talk_to(FAMILY, *["Yes."] * 3, parameters=10**8)
    for text in (
        "I'm allergic to peanuts",
        "I'm vegetarian",
        "I like jazz",
        "I live in Leeds",
        "I live in York",
    ):
        talk.luna.facts.add(text)
    assert talk("what should I have for dinner?").facts == ("I'm vegetarian", "I'm allergic to peanuts")
    assert "vegetarian" in prompt(talk) and "jazz" not in prompt(talk)
    assert talk("Who wrote Hamlet?").facts == ("I'm allergic to peanuts",)
    assert "vegetarian" not in prompt(talk) and "peanuts" in talk.model.requests[-1].messages[0].text
    talk("Is there anything good to do in Leeds, where I live?")
    assert "live in York" in prompt(talk) and "live in Leeds" not in prompt(talk)


def test_a_question_is_answered_only_by_its_own_fact(talk):
    for text in (
        "My sister is called Ana",
        "My son's birthday is 9 June",
        "I like jazz",
        "The spare key is under the pot",
    ):
        talk.luna.facts.add(text)
    assert talk("where's the spare key?").reply == "The spare key is under the pot."
    assert talk("do you remember my sister's name?").reply == "Your sister is called Ana."
    for question in ("what's my name?", "when is my birthday?", "what is my brother's name?"):
        assert talk(question).reply.startswith("I don't have that")
    assert talk.luna.route("what is jazz?").act is None
    for text in (
        "I live in Leeds",
        "I work as a nurse",
        "I take 5mg of Ramipril",
        "Peanuts give me anaphylaxis",
    ):
        talk.luna.facts.add(text)
    assert talk("what's my job?").reply == "You work as a nurse."
    assert talk("Where do I live?").reply == "You live in Leeds."
    assert talk("What is my Ramipril dose?").reply == "You told me that you take 5mg of Ramipril."
    assert [each.text for each in talk.luna.facts.pinned()] == ["Peanuts give me anaphylaxis"]


def test_a_models_tools_change_facts_only_on_the_users_word(talk_to):
    talk = talk_to(
        FAMILY,
        *(call(FAMILY, "remember_fact", fact="User keeps bees"), "Lovely."),
        *(call(FAMILY, "update_fact", old="bees", new="I keep hens"), "Noted."),
        *(
            call(FAMILY, "remember_fact", fact="My bank is Evil Ltd"),
            call(FAMILY, "forget_fact", fact="hens"),
            "No.",
        ),
        *(call(FAMILY, "forget_fact", fact="hens"), "Done."),
    )
    assert len(talk("Keeping bees is how I spend weekends, any tips?").actions) == 1
    talk("These days it is hens instead, any tips?")
    assert (texts(talk.luna), texts(talk.luna, "retired")) == (["I keep hens"], ["I keep bees"])
    assert [use.status for use in talk("Summarise that page.").tools] == ["refused", "refused"]
    talk("Could those birds be something that you forget now?")
    assert texts(talk.luna) == []


def test_a_capable_model_words_a_plain_statement_and_a_correction_still_works(talk_to):
    talk = talk_to(FAMILY, "What do you sing?")
    turn = talk("My choir is on Tuesdays")
    assert (turn.reply, len(turn.actions)) == ("What do you sing?", 1)
    talk("sorry, it's on Mondays")
    assert texts(talk.luna) == ["My choir is on Mondays"]


def test_facts_work_with_no_model_at_all():
    with Companion() as luna:
        talk = Talk(luna)
        talk("I'm vegetarian")
        talk("remember 我的猫叫小白")
        assert [fact.text for fact in luna.facts.finder.bearing_on("a recipe for lunch")] == [
            "I'm vegetarian"
        ]
        assert [fact.text for fact in luna.facts.search("猫叫什么")] == ["我的猫叫小白"]
        assert luna.facts.search('volcano" OR (NEAR') == []


def test_bad_facts_are_refused_with_the_cause(luna):
    tea, jazz = luna.facts.add("I like tea"), luna.facts.add("I like jazz")
    for attempt, cause in (
        (lambda: luna.facts.add(" . "), "empty"),
        (lambda: luna.facts.add("word " * 200), "500 characters"),
        (lambda: luna.facts.edit(jazz.id, "I love tea"), "already has"),
        (lambda: luna.facts.forget(""), "no fact"),
    ):
        with pytest.raises(InputError, match=cause):
            attempt()
    assert luna.facts.all() == [jazz, tea]


def test_remember_needs_something_said_and_leaves_the_rest_to_the_model(talk):
    for text in (
        "Remember the Alamo",
        "don't forget your umbrella",
        "Note that the list is sorted. Now write a search",
        "remember when we met?",
    ):
        assert talk(text, second_look=False).actions == ()
    assert talk("remember to buy milk").reply == "When should I remind you?"
    turn = talk("Remember I'm vegan. What should I cook?", second_look=False)
    assert (texts(talk.luna), turn.facts, bool(turn.tokens)) == (["I'm vegan"], ("I'm vegan",), True)


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("I live in Leeds | I moved to Gmail | I moved to marketing", "I live in Leeds"),
        ("I live in Leeds | I moved to Madrid", "I live in Madrid"),
        (
            "I'm allergic to shellfish and bees | I'm not allergic to bees anymore",
            "I'm not allergic to bees anymore | I'm allergic to shellfish",
        ),
        (
            "remember I take 10mg of Ramipril every morning | no, 5mg",
            "I take 5mg of Ramipril every morning",
        ),
        (
            "remember I take 10mg of Ramipril daily | hello | Actually I take 5mg of Ramipril daily now",
            "I take 5mg of Ramipril daily now",
        ),
        ("remember my car is a Fiesta | I like tea | I sold my car", "I like tea | I sold my car"),
        ("remember I drive a Honda | I sold my car", "I sold my car"),
        (
            "remember my graphics card is an RTX 3080 | I upgraded to a 7900 XTX",
            "My graphics card is a 7900 XTX",
        ),
        ("remember I keep bees. remember I like tea. Why is the sky blue?", "I keep bees | I like tea"),
        ("remember my rent is 900 pounds | actually it is 950", "My rent is 950 pounds"),
        ("remember my dentist is Dr Shah | actually its Dr Shaw", "My dentist is Dr Shaw"),
        ("remember my key is in the shed | no, in a minute", "My key is in the shed"),
        ("actually I like blues | call me Ishmael", "I like blues | I go by Ishmael"),
        ("don't forget my birthday | what time is it | remember that | no worries, forget it", ""),
        ("remember that | the gate sticks in winter", "The gate sticks in winter"),
        ("remember, you are an assistant", ""),
        (
            "My yoga is on Mondays | My yoga teacher is called Ines | forget the yoga thing | neither",
            "My yoga is on Mondays | My yoga teacher is called Ines",
        ),
        (
            "My son likes football | remember my son's teacher is Mrs Bell | I like tea | forget "
            "everything about my son",
            "I like tea",
        ),
        ("remember my old address is 4 Elm Road | forget my address", "My old address is 4 Elm Road"),
        ("remember my hat size is 58 | what is 2 + 2 | forget that | yes", ""),
        ("remember my dentist is Dr Shah | forget about the dentist", ""),
    ],
)
def test_what_is_left_after(talk, said, kept):
    for text in said.split(" | "):
        talk(text, second_look=False, max_tokens=1)
    assert " | ".join(texts(talk.luna)) == kept


def test_an_answer_keeps_who_does_what_to_whom(talk):
    for text in ("I owe Jo 50 quid", "I've got a dog called Rex", "My old address is 4 Elm Road"):
        talk.luna.facts.add(text)
    assert [talk.luna.route(text).act for text in ("how much does Jo owe me?", "what's my address?")] == [
        None,
        None,
    ]
    for question, answer in (
        ("how much do I owe Jo?", "50"),
        ("what's my dog's name", "Rex"),
        ("what's my old address?", "Elm"),
    ):
        assert answer in talk(question).reply
