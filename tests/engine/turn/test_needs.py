"""A small model is asked what a message needs, and is shown no more than that."""

from dataclasses import replace

import pytest

from engine import Alternative, Options, Token
from engine.inference.seam import ToolCall, ToolSpec
from engine.language.phrases import phrase
from engine.prompt.needs import Need, confirmed, needs_question
from engine.prompt.questions import question
from engine.prompt.texts import prompts
from engine.tools.tool import Tool
from tests.scripted import answer, call

NOTHING_DONE = "I haven't saved, set or changed anything. Would you like me to?"
CALLING = ["smollm3", "qwen3.5", "qwen2.5", "gemma4", "llama3.2"]
NUDGE_ME = (
    "fais-moi signe demain à cinq heures pour le thé, d'accord ?"  # with a question, she answers herself
)
OSLO = [
    ("Flight", "We fly on 3 May."),
    ("Bed", "Fjordhus, 90 a night."),
    ("Food", "Try Hvalen."),
    ("Cat", "Jo has her."),
]
TEA = {"text": "get the tea", "when": "tomorrow at 5pm"}


def called(family, name, /, **arguments):
    return call(family, name, **arguments).removeprefix(answer(family, ""))


def odds(**words):
    (first, p), *others = words.items()
    return Token(first, p, tuple(Alternative(*each) for each in others))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([], []),
        (["Label", ":"], ["\n", "Hi"]),
        ([], [":", " I", " am"]),
        ([], ["\n", "Hi"]),
        (['"', "La", "bel", ":"], ['"\n\n', " "]),
    ],
)
def test_the_odds_of_a_label_are_read_however_a_server_writes_it_out(before, after):
    label = Token(" chat", 0.75, (Alternative(" write", 0.25),))
    tokens = [*(Token(each, 1) for each in before), label, *(Token(each, 1) for each in after)]
    text = "".join(each.text for each in tokens)
    assert question("needs").odds(tokens, text) == {"chat": 0.75, "write": 0.25}


def test_a_reply_that_merely_starts_like_a_label_gives_no_odds():
    tokens = [Token(each, 1) for each in ("Save", " a", " tenth", " of", " it")]
    assert question("needs").odds(tokens, "Save a tenth of it") == {}


def test_a_plain_message_is_shown_no_tool_no_reading_and_no_project(small):
    talk = small("Dear Sam, I am away.", needs="write")
    talk.luna.reminders.add("Dentist", "tomorrow at 9am")
    talk.luna.projects.add("Garden pond", "Dig it by May")
    turn = talk("Two lines to tell Sam that I am away")
    (request,) = talk.model.requests
    prompt = talk.model.prompt_text(request)
    assert (request.tools, request.thinking_budget, turn.tools) == ((), 0, ())
    assert not any(word in prompt for word in ("Dentist", "pond", "Time now", "set_reminder"))
    assert turn.usage.prompt_tokens < 200 and 0 < turn.timing.first_word_s <= turn.timing.total_s


def test_asked_about_the_weather_she_is_told_that_she_cannot_see_it_unless_a_plugin_may(small):
    talk = small("Das kann ich nicht sehen.", needs="weather")
    assert talk("Wie kalt wird es heute?").tools == ()
    assert prompts()["weather"] in talk.model.prompt_text(talk.model.requests[0])
    forecast = Tool(ToolSpec("met_forecast", "The forecast", {}), lambda *_: "Rain")
    asked = needs_question({"met_forecast": forecast})
    assert "weather" not in [*asked.words, *asked.examples.values()] and "met_forecast" in asked.words
    count = Tool(ToolSpec("pantry_count", "Count an item", {}), lambda *_: "Two")
    assert "weather" in needs_question({"pantry_count": count}).words


def test_a_project_joins_a_message_that_touches_it(small):
    talk = small("Frogs will come.", needs="general")
    talk.luna.projects.add("Garden pond", "Dig it by May")
    talk("Will frogs find a new pond?")
    assert "Dig it by May" in talk.model.prompt_text(talk.model.requests[0])


@pytest.mark.parametrize("family", CALLING)
def test_a_needed_tool_is_shown_alone_and_the_chat_sees_only_its_result(small, family):
    talk = small(called(family, "set_reminder", **TEA), "Will do, at 5pm.", family=family, needs="alert")
    turn = talk(NUDGE_ME)
    calling, answering = talk.model.requests
    assert ([tool.name for tool in calling.tools], calling.aside, answering.tools) == (
        ["set_reminder"],
        True,
        (),
    )
    assert [(use.arguments, use.status) for use in turn.tools] == [(TEA, "done")]
    prompt = talk.model.prompt_text(answering)
    assert "jeudi 11 mars, à 17:00" in prompt and "set_reminder" not in prompt
    assert turn.reply == "Will do, at 5pm."


def test_a_short_request_in_english_gets_the_tools_own_words(small):
    talk = small(called("smollm3", "set_reminder", **TEA), needs="alert")
    turn = talk("give me a shout tomorrow at five so I get the tea")
    assert (turn.reply, turn.model) == (
        "I'll remind you tomorrow, Thursday 11 March, at 17:00: get the tea.",
        None,
    )


def test_deciding_costs_the_chat_none_of_its_cache(small):
    talk = small("Hello there.", called("smollm3", "set_reminder", **TEA), "Done.", needs="chat")
    talk("What a long and rainy morning it has been")
    talk.luna.settle()
    talk.model.words["needs"] = "alert"
    turn = talk(NUDGE_ME)
    assert turn.tools and turn.usage.prompt_tokens - turn.usage.prompt_tokens_read > 80


def test_thinking_is_for_a_puzzle_and_changes_only_the_end_of_the_prompt(small):
    talk = small("Hello.", "Al first.\n</think>\nAl goes first.", needs="chat")
    assert not talk("I had a lovely walk by the river").rounds[0].thinking
    talk.model.words["needs"] = "think"
    turn = talk("Al will not sit with Bo. Who crosses first?")
    quick, slow = map(talk.model.prompt_text, talk.model.requests)
    assert (turn.rounds[0].thinking, turn.reply) == ("Al first.", "Al goes first.")
    assert (
        slow.startswith(quick.partition("<|im_start|>user")[0])
        and turn.timing.first_word_s > turn.timing.first_token_s
    )


def test_a_question_with_no_figures_is_no_sum(small):
    assert small("Eight.", needs=odds(math=0.6, general=0.4))("How many legs has a spider?").tools == ()


def test_a_bare_time_is_read_with_the_message_before_it_and_thanks_is_not(small):
    talk = small("Of course.", called("smollm3", "set_reminder", **TEA), "Done.", "Bye.", needs="chat")
    talk("I will never get the tea unless you chase me")
    talk.model.words["needs"] = "alert"
    assert talk("tomorrow, five ish").actions
    talk.model.words["needs"] = "chat"
    talk("parfait, merci mille fois")
    finishing, thanking = (request.messages[-1].text for _, request in talk.model.asked[-2:])
    assert "chase me" in finishing and thanking == "parfait, merci mille fois"


def test_doubtful_odds_do_not_act(small):
    talk = small("Early start!", needs=odds(alert=0.45, chat=0.35, write=0.2))
    assert talk("I have to be up at six tomorrow, ugh").tools == ()


@pytest.mark.parametrize("picked", ["", "Dentist"])
def test_if_nothing_in_the_list_fits_the_runner_up_is_tried(small, picked):
    calls = (
        called("smollm3", "change_reminder", which=picked, action="cancel"),
        called("smollm3", "forget_fact", fact="I sing in a choir"),
    )
    talk = small(*calls, "It is gone.", needs=odds(cancel=0.6, forget=0.3, chat=0.1))
    talk.luna.reminders.add("Dentist", "tomorrow at 9am")
    talk.luna.facts.add("I sing in a choir")
    turn = talk("no more singing for me, so let go of that bit")
    assert [(use.name, use.status) for use in turn.tools] == [("forget_fact", "done")]
    assert (len(talk.luna.reminders.open()), talk.luna.facts.all()) == (1, [])


def test_a_missing_time_is_asked_for_and_never_made_up(small):
    first = called("smollm3", "set_reminder", text="get the tea", when="")
    talk = small(first, "When?", called("smollm3", "set_reminder", **TEA), "Done.", needs="alert")
    assert talk("the tea must not slip my mind").reply == "When?" and not talk.luna.reminders.open()
    assert talk("demain vers cinq heures du soir").actions
    assert "the tea must not slip" in talk.model.requests[2].messages[-1].text
    assert "(You said: When?)" in talk.model.asked[-1][1].messages[-1].text


@pytest.mark.parametrize("account", ["I'll nudge you at 18:00.", "It is set for Friday.", "À 16h30, promis."])
def test_a_false_account_gives_way_to_the_tools_own_words(small, account):
    turn = small(called("smollm3", "set_reminder", **TEA), account, needs="alert")(NUDGE_ME)
    assert turn.reply == turn.tools[0].result and turn.drafts[0].text == account


@pytest.mark.parametrize("account", ["Le total fait 1.234,57.", "That is about 1,235.", "It is 1234.567."])
def test_a_result_may_be_rounded_or_written_another_way(small, account):
    talk = small(called("smollm3", "calculate", expression="1234567 / 1000"), account, needs="math")
    assert talk("split 1234567 among a thousand of us").reply == account


def test_a_claim_of_what_was_not_done_leaves_the_reply_and_the_history(small):
    talk = small(
        "Quelle joie ! Je le note pour toujours. Comment va-t-elle ?",
        "Bien.",
        needs=odds(chat=0.7, save=0.3),
        claims=lambda sentence: "yes" if "note" in sentence else "no",
    )
    turn = talk("ma sœur Anna arrive demain")
    assert turn.reply == f"Quelle joie ! Comment va-t-elle ?\n\n{phrase('nothing_done', 'fr')}"
    talk("elle va bien, merci beaucoup pour tout")
    assert "Je le note" not in talk.model.prompt_text(talk.model.requests[-1])


def test_a_reply_that_is_only_a_claim_is_replaced(small):
    assert small("I'll remember that.", needs="chat")("It was a day of surprises").reply == NOTHING_DONE


def test_a_drafted_message_may_say_what_the_user_will_do(small):
    draft = "Hi Jo, I'll remind you on Monday."
    assert small(draft, needs="write")("a line for Jo about chasing her next week").reply == draft


@pytest.mark.parametrize(
    "stray",
    [
        '{"name": "calculate", "arguments": {"expression": "8"}}',
        "```json\n{'name': 'set_reminder', 'arguments': {'text': 'legs', 'when': 'in 5 minutes'}}\n```",
    ],
)
def test_a_needless_call_after_an_answer_is_dropped(small, stray):
    turn = small(f"It has eight legs.\n{stray}", needs="general")("How many legs does a spider have?")
    assert (turn.reply.strip(), turn.tools) == ("It has eight legs.", ())


def test_with_tools_off_she_is_shown_none(small):
    talk = small("I cannot.", needs="alert")
    talk.luna.models.tune(talk.luna.models.current(), {"tools": "off"})
    assert talk(NUDGE_ME).tools == () and not talk.model.requests[0].tools


@pytest.mark.parametrize(("plugin_name", "first_token"), [("pantry", "pan"), ("save", "app")])
def test_a_plugins_tools_are_words_of_their_own(small, plugin_name, first_token):
    schema = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
    plugin = [
        Tool(
            ToolSpec(f"{plugin_name}_{name}", f"{name} an item", schema),
            lambda _, given: f"Two of {given['item']}",
        )
        for name in ("count", "add")
    ]
    talk = small(
        called("smollm3", f"{plugin_name}_count", item="rice"), "That is all.", "Two.", needs=first_token
    )
    talk.luna.tools.provide(lambda: plugin)
    turn = talk("is there any rice left in the cupboard")
    assert f"{plugin_name}_add: add an item" in talk.model.asked[0][1].messages[0].text
    assert [tool.name for tool in talk.model.requests[0].tools] == [
        f"{plugin_name}_count",
        f"{plugin_name}_add",
    ]
    assert (turn.tools[0].result, turn.reply) == ("Two of rice", "Two.")


def test_what_she_recalls_does_not_depend_on_the_machines_speed(small):
    told = []
    for speed in (2000, 1):
        talk = small("Fine.", needs="personal", speed=speed)
        for pet in ("dog is called Rex", "dog eats only dried fish from the market", "dog hates thunder"):
            talk.luna.facts.add(f"My {pet}, as the whole street has long known")
        told.append(talk("Tell the sitter all that matters about my dog").facts)
    assert told[0] == told[1] and len(told[0]) > 1


@pytest.fixture
def flat(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "rent.md").write_text("The rent for the flat is 1200 a month.")
    (folder / "studio.md").write_text("The studio costs 950 a month.")
    days = (
        f"## Day {day}\n\nWe walk to the {sight}." for day, sight in enumerate(("lake", "fort", "mill"), 1)
    )
    (folder / "tour.md").write_text("\n\n".join(days))
    return folder


def test_a_total_from_two_notes_stands(small, flat):
    talk = small("Together that is 2150.", needs="personal")
    talk.luna.notes.add(flat)
    turn = talk("How much are the rent and the studio together?")
    assert turn.reply.startswith("Together that is 2150.\n\nWorked out from ") and not turn.hedged
    assert all(figure in talk.model.prompt_text(talk.model.requests[0]) for figure in ("1200", "950"))


def test_a_summary_is_given_the_whole_note(small, flat):
    talk = small("Three walks.", needs="summary")
    talk.luna.notes.add(flat)
    talk("Sum up the tour")
    assert all(sight in talk.model.prompt_text(talk.model.requests[0]) for sight in ("lake", "fort", "mill"))


@pytest.mark.parametrize(("verdict", "advised"), [("fine", False), ("despair", True), ("pardon", True)])
def test_the_model_settles_a_doubtful_safety_case_if_it_can(small, verdict, advised):
    turn = small("That is heavy.", needs="chat", safety=verdict)("We studied suicide rates in class today")
    assert ("emergency number" in turn.reply) == advised


def test_the_model_finds_an_emergency_that_code_cannot_read(small):
    talk = small("Appelez vite.", needs="danger", safety="urgent")
    assert "numéro d'urgence" in talk("mon père ne respire plus").reply


def test_a_sure_emergency_waits_for_no_model(small):
    talk = small(safety="fine")
    assert "emergency number" in talk("my son is choking").reply and not talk.model.asked


def test_every_pass_is_shown_as_the_model_was_given_it(small):
    talk, shown = small(called("smollm3", "set_reminder", **TEA), "Done.", needs="alert"), []
    talk.luna.send(NUDGE_ME, options=Options(on_prompt=shown.append)).wait()
    assert shown == [talk.model.prompt_text(request) for request in talk.model.requests]


@pytest.mark.parametrize("name", ["needs", "safety", "claims"])
@pytest.mark.parametrize("family", CALLING)
def test_a_questions_words_start_with_different_tokens(scripted, family, name):
    asked = question(name)
    words = [*asked.words, *asked.optional]
    assert len({scripted(family).vocabulary.continuation(f" {word}")[0] for word in words}) == len(words)
    assert set(asked.examples.values()) <= set(words)


@pytest.mark.parametrize(
    ("needs", "wanted", "is_set"),
    [
        ({"alert": 0.95, "sharing": 0.05}, "no", False),
        ({"alert": 0.95, "sharing": 0.05}, "yes", True),
        ({"write": 0.6, "alert": 0.4}, "yes", True),
        ({"write": 0.6, "alert": 0.4}, "no", False),
    ],
)
def test_a_second_question_tells_a_request_from_a_plan(small, needs, wanted, is_set):
    replies = [called("smollm3", "set_reminder", **TEA)] * is_set
    talk = small(*replies, "Bien.", needs=odds(**needs), wanted=wanted)
    assert len(talk(NUDGE_ME).actions) == len(talk.luna.reminders.open()) == is_set


@pytest.mark.parametrize(
    ("text", "needs", "note"),
    [
        ("We lost the match again", {"personal": 0.75, "sharing": 0.1}, "listen"),
        ("which day do the bins go", {"personal": 0.75, "general": 0.2}, "personal"),
        ("We lost the key, where is the spare?", {"personal": 0.75, "sharing": 0.1}, "personal"),
    ],
)
def test_news_of_their_life_is_listened_to_and_a_question_about_it_is_answered(small, text, needs, note):
    talk = small("Oh dear.", needs=odds(**needs))
    talk(text)
    assert prompts()[note] in talk.model.requests[-1].messages[-1].text


def test_looking_something_up_excuses_no_claim_to_have_acted(talk_with):
    talk = talk_with(ToolCall("search_history", {"query": "sea"}), "I've set a reminder for you.")
    assert talk("Why is the sea salty?").reply == NOTHING_DONE


@pytest.mark.parametrize("said", ["Yes.", "Yes, dogs are allowed in the flat."])
def test_a_bare_yes_is_shown_beside_the_notes_words_and_not_as_coming_from_them(small, flat, said):
    (flat / "lease.md").write_text("Dogs are not allowed in the flat.")
    talk = small(said, needs="personal")
    talk.luna.notes.add(flat)
    reply = talk("Are dogs allowed in the flat?").reply
    assert reply.startswith(said) and "Dogs are not allowed in the flat." in reply


@pytest.mark.parametrize(("needs", "hedged"), [({"sharing": 0.98}, False), ({"general": 0.98}, True)])
def test_talk_is_not_hedged_in_any_language(talk_with, needs, hedged):
    talk = talk_with("Lass uns etwas «Besonderes» machen.", parameters=3 * 10**9, odds=needs)
    assert talk("ich bin heute einfach richtig gut gelaunt", second_look=False).hedged == hedged


def test_a_short_note_is_read_whole_and_a_follow_up_keeps_it(small, flat):
    (flat / "oslo.md").write_text(
        "# Oslo\n\n" + "\n\n".join(f"## {name}\n\n{words} " + "More to come. " * 25 for name, words in OSLO)
    )
    talk = small("Fjordhus.", "Four.", needs="personal")
    talk.luna.notes.add(flat)
    for asked in ("when do we fly to Oslo", "and the rent there?"):
        talk(asked, second_look=False)
        assert all(words in talk.model.requests[-1].messages[-1].text for _, words in OSLO)


def test_a_sum_with_no_figures_of_its_own_is_given_the_notes(small, flat):
    talk = small(called("smollm3", "calculate", expression="1200 + 950"), "It is 2150.", needs="math")
    talk.luna.notes.add(flat)
    talk("studio plus rent, altogether")
    assert all(figure in talk.model.requests[0].messages[-1].text for figure in ("1200", "950"))


def test_yes_takes_up_what_she_had_only_claimed(small):
    talk = small(
        "I'll remind you tomorrow.",
        called("smollm3", "set_reminder", **TEA),
        needs=lambda text: "alert" if "tea" in text and "yes" in text else "chat",
    )
    assert talk("the tea must not slip past me tomorrow at five").reply == NOTHING_DONE
    assert not talk.luna.reminders.open()
    assert "get the tea" in talk("yes please").reply and len(talk.luna.reminders.open()) == 1


def test_a_request_to_write_that_names_a_time_is_not_taken_for_news():
    need = Need("alert", ("set_reminder",), {"alert": 0.66, "write": 0.26, "sharing": 0.08})
    assert confirmed(need, {"no": 1}, {}).word == "write"
    assert confirmed(replace(need, odds={"alert": 0.9, "write": 0.1}), {"no": 1}, {}).word == "sharing"


def test_a_reminder_that_the_model_leaves_unnamed_is_set_in_the_users_own_words(small):
    talk = small(called("smollm3", "set_reminder", text="", when="in 25 minutes"), needs="alert")
    talk("soup is on, poke me in a bit")
    assert [each.text for each in talk.luna.reminders.open()] == ["soup is on, poke me in a bit"]


def test_codes_report_on_a_project_is_not_in_the_history_for_her_to_copy(small):
    logged = called("smollm3", "update_project", name="Pond", part="tried", text="dug the hole")
    talk = small(logged, "Frogs will come.", needs="project")
    talk.luna.projects.add("Pond", "Dig it by May")
    assert talk("dug the hole for the pond, jot that down").reply.startswith("Noted for Pond")
    talk("hello there")
    prompt = talk.model.prompt_text(talk.model.requests[-1])
    assert "jot that down" in prompt and "Noted for" not in prompt


def test_a_question_on_the_users_life_keeps_the_last_note_in_view_and_is_answered_coolly(small, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "hotel.md").write_text("We are staying at Fjordhus in Oslo, five nights at 90 each.")
    (notes / "bills.md").write_text("The water bill is 43 a month. The broadband bill is 31.")
    talk = small("At Fjordhus.", "It is 450.", needs="personal")
    talk.luna.notes.add(notes)
    talk("where are we staying in Oslo?")
    talk("what will the whole bill for our visit come to?", temperature=0.9)
    first, second = talk.model.requests
    assert "five nights" in second.messages[-1].text
    assert (first.sampling.temperature, first.sampling.repeat_penalty) == (0.1, 1)
    assert second.sampling.temperature == 0.9


@pytest.mark.parametrize(("named", "left"), [("yes", 0), ("no", 1)])
def test_a_pick_that_shares_no_word_with_the_message_is_asked_about_first(small, named, left):
    cancel = called("smollm3", "change_reminder", which="Collect the dry cleaning", action="cancel")
    talk = small(cancel, needs="cancel", named=named)
    talk.luna.reminders.add("Collect the dry cleaning", "tomorrow at 9am")
    assert talk("pour le pressing, ce n'est plus la peine").reply.startswith(("Annulé", "Duquel")[left])
    assert len(talk.luna.reminders.open()) == left
    assert "Item: Collect the dry cleaning" in dict(talk.model.asked)["named"].messages[-1].text


def test_code_asks_which_reminder_is_meant_so_that_she_cannot_claim_to_have_moved_one(small):
    talk = small(
        called("smollm3", "change_reminder", which="Declan", action="move", when="5pm"), needs="move"
    )
    talk.luna.reminders.add("Dentist", "tomorrow at 9am")
    turn = talk("he is not picking up, so have me try Declan at five")
    assert turn.reply.startswith("Which one do you mean?\n1. Dentist") and not turn.actions


def test_a_line_in_a_list_is_found_and_she_is_not_told_that_she_may_not_know(small, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    trades = ["Ana, heating engineer", "Bo, electrician, texts only", "Cy, roofer, slow to ring back"]
    lines = [f"- {each}: 07700 90041{at}" for at, each in enumerate([*trades, "Di, chimney sweep, 45 cash"])]
    (notes / "numbers.md").write_text("# Useful numbers\n\n" + "\n".join(lines))
    (notes / "soup.md").write_text("Fry an onion, add lentils and stock, and simmer for half an hour.")
    talk = small("It is 45.", needs="personal")
    talk.luna.notes.add(notes)
    talk("how much does the chimney sweep take off us")
    asked = talk.model.requests[0].messages[-1].text
    assert "45 cash" in asked and asked.endswith(prompts()["noted_down"])


def test_the_note_that_was_last_read_does_not_keep_facts_from_the_next_question(small, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "hotel.md").write_text("We are staying at Fjordhus in Oslo, five nights at 90 each.")
    talk = small("At Fjordhus.", "Yes.", needs="personal")
    talk.luna.notes.add(notes)
    talk.luna.facts.add("I take 50 mg of sertraline every morning")
    talk("where are we staying in Oslo?")
    talk("how strong are those morning tablets of mine again?")
    assert "sertraline" in talk.model.requests[1].messages[-1].text


def test_when_she_picks_nothing_the_one_item_that_the_message_speaks_of_is_taken(small):
    forget = called("smollm3", "forget_fact", fact="")
    talk = small(forget, needs="forget", named=lambda text: "yes" if "Item: I am a nurse" in text else "no")
    for fact in ("I have two cats", "I am a nurse"):
        talk.luna.facts.add(fact)
    talk("my line of work should not be on file, so let go of it")
    assert [each.text for each in talk.luna.facts.all()] == ["I have two cats"]


def test_even_odds_alone_forget_nothing(small):
    talk = small(
        called("smollm3", "forget_fact", fact=""), "Which?", needs="forget", named=odds(yes=0.6, no=0.4)
    )
    talk.luna.facts.add("My name is Ida")
    assert (
        not talk("my line of work should not be on file, so let go of it").actions and talk.luna.facts.all()
    )


def test_a_request_that_is_too_unlikely_gives_way_to_the_likeliest_kind_of_talk(small):
    talk = small("What happened?", needs=odds(cancel=0.49, sharing=0.42, chat=0.09))
    talk("rotten day at the surgery, and no tips please")
    assert prompts()["listen"] in talk.model.requests[0].messages[-1].text


def test_no_reminder_is_cancelled_for_having_been_listed(small):
    cancel = called("smollm3", "change_reminder", which="Dentist", action="cancel")
    talk = small(cancel, needs="cancel", named="no")
    for text in ("Dentist", "Bins"):
        talk.luna.reminders.add(text, "tomorrow at 9am")
    assert "Dentist" in talk("list my reminders").reply
    assert not talk("the pond will not be dug by spring after all, so let it slide").actions


def test_a_reminder_that_is_put_off_is_moved_even_if_she_would_cancel_it(small):
    cancel = called("smollm3", "change_reminder", which="Dentist", action="cancel", when="Saturday at 10am")
    talk = small(cancel, needs="move")
    talk.luna.reminders.add("Dentist", "tomorrow at 9am")
    talk("the dentist can wait, so let it be the weekend at ten")
    assert [f"{each.at:%a %H}" for each in talk.luna.reminders.open()] == ["Sat 10"]


def test_code_asks_for_the_time_of_a_move_that_has_none(small):
    talk = small(called("smollm3", "change_reminder", which="Dentist", action="move"), needs="move")
    talk.luna.reminders.add("Dentist", "tomorrow at 9am")
    turn = talk("the dentist can wait, so let it be some other day")
    assert turn.reply.endswith("?") and "tool" not in turn.reply and turn.model is None and not turn.actions
