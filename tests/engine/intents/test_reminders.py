import pytest

from engine import Companion, InputError


def listed(talk):
    return [(each.text, each.due[5:16]) for each in talk.luna.reminders.open()]


SET = """
Remind me to call Mum at 5pm | call Mum | 03-10T17:00
remind me tomorrow to call the bank at 11 | call the bank | 03-11T11:00
remind me at 5 to book the table for 8pm on Friday | book the table for 8pm on Friday | 03-10T17:00
remind me tomorrow to cancel the 3pm meeting | cancel the 3pm meeting | 03-11T09:00
remind me on Friday that the party is at 8 | the party is at 8 | 03-12T09:00
Remind me to buy two tickets in an hour, please | buy two tickets | 03-10T11:00
remind me to look at 3 flats on Saturday | look at 3 flats | 03-13T09:00
remind me about Friday's talk tonight | Friday's talk | 03-10T20:00
remind me to stretch for 10 minutes at 4 | stretch for 10 minutes | 03-10T16:00
remind me to book Friday off at 2pm | book Friday off | 03-10T14:00
remind me 15 minutes before my 3pm meeting | meeting | 03-10T14:45
remind me at 5pm to book the last weekend in June | book the last weekend in June | 03-10T17:00
set a reminder for 5 to feed Bo | feed Bo | 03-10T17:00
set a reminder for 3 on Friday to pay rent | pay rent | 03-12T15:00
set a reminder for 4 tomorrow, dentist | dentist | 03-11T16:00
set a reminder for 5pm, Friday to go | go | 03-12T17:00
set a reminder for 10 minutes to stir | stir | 03-10T10:10
set a reminder for 2 tickets tomorrow | 2 tickets | 03-11T09:00
add a reminder to buy milk tomorrow at 5 to my calendar | buy milk | 03-11T17:00
set a reminder for 5 to put the trip in my calendar | put the trip in my calendar | 03-10T17:00
I have the dentist on Friday at 3, remind me | I have the dentist | 03-12T15:00
I have the dentist on Friday, remind me at 9 | I have the dentist on Friday | 03-12T09:00
choir is on Tuesdays, could you nudge me at 6 each week? | choir is on Tuesdays | 03-16T18:00
the bins go out on Mondays. Remind me every week at 7pm | the bins go out on Mondays | 03-15T19:00
the party is on Saturday, remind me tomorrow | the party is on Saturday | 03-11T09:00
exam on Friday so remind me at 8 to revise | revise | 03-10T20:00
I saw Tom last Monday, remind me at 5 | I saw Tom last Monday | 03-10T17:00
I fly on 20 March, wake me at 5 | Alarm | 03-20T05:00
long day today, wake me at 7 | Alarm | 03-11T07:00
remind me to <b>run</b> `rm -rf` 🦩 at noon | <b>run</b> `rm -rf` 🦩 | 03-10T12:00
set a 10 minute timer for the pasta | pasta | 03-10T10:10
set an egg timer for 6 minutes | egg | 03-10T10:06
start a thirty second timer | Timer for 30 seconds | 03-10T10:00
wake me at 6 | Alarm | 03-11T06:00
set an alarm for 6:30 tomorrow | Alarm | 03-11T06:30
"""


@pytest.mark.parametrize(("said", "text", "due"), [line.split(" | ") for line in SET.strip().splitlines()])
def test_one_message_sets_it_and_she_repeats_the_time(talk, said, text, due):
    turn = talk(said)
    assert listed(talk) == [(text, due)]
    assert due[-5:] in turn.reply and due[-5:] in turn.actions[0].text
    assert (turn.kind, turn.tokens, turn.confidence, turn.risk, turn.model) == (
        "reminder",
        (),
        None,
        None,
        None,
    )


def test_a_day_with_no_hour_is_nine_and_she_says_so(talk):
    assert talk("remind me to pay rent on Monday").reply == (
        "I'll remind you on Monday 15 March at 09:00: pay rent. You gave no time, so I chose 09:00."
    )


@pytest.mark.parametrize(
    ("messages", "made"),
    [
        (["remind me to stretch", "at 4"], ("stretch", "03-10T16:00")),
        (["remind me at 4pm", "to water the ferns"], ("water the ferns", "03-10T16:00")),
        (["set a reminder", "feed the cat", "tomorrow"], ("feed the cat", "03-11T09:00")),
        (["remind me next week to file it", "Tuesday"], ("file it", "03-16T09:00")),
        (["remind me to pay before Friday", "Thursday at noon"], ("pay before Friday", "03-11T12:00")),
        (["set an alarm for tomorrow", "7"], ("Alarm", "03-11T07:00")),
        (["Set two alarms for tomorrow morning", "tomorrow at 7am"], ("Alarm", "03-11T07:00")),
        (["add 3 reminders to drink water", "at 4"], ("drink water", "03-10T16:00")),
        (["remind me to call Jo at 8am today", "tomorrow"], ("call Jo", "03-11T08:00")),
        (["remind me to cook at 4 for dinner at 7", "4"], ("cook at 4 for dinner at 7", "03-10T16:00")),
        (["set a timer", "5"], ("Timer for 5 minutes", "03-10T10:05")),
    ],
)
def test_a_missing_part_is_asked_for_and_the_next_message_completes_it(talk, messages, made):
    for message in messages[:-1]:
        assert "?" in talk(message).reply and listed(talk) == []
    talk(messages[-1])
    assert listed(talk) == [made]


def test_a_question_can_be_called_off_or_passed_over_or_go_stale(talk, clock):
    talk("remind me at 4pm")
    assert "set nothing" in talk("never mind").reply
    talk("remind me at 4pm")
    assert talk("what time is it?").kind == "datetime"
    talk("remind me to stretch")
    clock.advance(hours=2)
    assert talk("at 4").kind == "open" and listed(talk) == []


def test_a_correction_moves_it_and_undo_goes_back_a_step(talk):
    talk("remind me to call Bo on Friday at 7")
    talk("pm")
    assert listed(talk) == [("call Bo", "03-12T19:00")]
    talk("no, make it 8")
    assert listed(talk) == [("call Bo", "03-12T20:00")]
    talk("undo")
    assert listed(talk) == [("call Bo", "03-12T19:00")]
    talk("move the Bo reminder to Monday")
    assert listed(talk) == [("call Bo", "03-15T19:00")]


def test_every_action_can_be_undone_once(talk):
    actions = talk.luna.actions
    made = talk("remind me to stretch at 4")
    cancelled = talk("cancel that")
    assert listed(talk) == []
    actions.undo(cancelled.actions[0].id)
    assert listed(talk) == [("stretch", "03-10T16:00")]
    actions.undo(made.actions[0].id)
    assert listed(talk) == [] and talk.luna.history.turn(made.id).actions[0].undone
    with pytest.raises(InputError, match="already"):
        actions.undo(made.actions[0].id)


def test_saying_or_editing_it_again_makes_no_second_one(talk):
    first = talk.send("remind me to stretch at 4")
    first.wait()
    assert "already" in talk("remind me to stretch at 4pm").reply
    talk.luna.edit(first.message.id, "remind me to stretch at 5").wait()
    assert listed(talk) == [("stretch", "03-10T17:00")]


def test_cancelling_asks_which_and_never_guesses(talk):
    for said in (
        "remind me to call Ann at 3",
        "remind me to call the dentist at 4",
        "wake me at 7",
        "wake me at 8",
    ):
        talk(said)
    assert "can't find" in talk("cancel the plumber reminder").reply
    assert talk("cancel my call reminder").reply.startswith("Which one") and len(listed(talk)) == 4
    talk("the second one")
    talk("delete my 8am alarm")
    assert [text for text, _ in listed(talk)] == ["call Ann", "Alarm"]
    assert (
        talk("what reminders do I have?").reply
        == "1. call Ann, today at 15:00\n2. Alarm, tomorrow, Thursday 11 March, at 07:00"
    )
    talk("cancel them all")
    assert listed(talk) == []
    talk("undo")
    assert len(listed(talk)) == 2


def test_it_rings_once_snoozes_and_is_dismissed(talk, clock):
    reminders = talk.luna.reminders
    talk("remind me in 5 minutes to stir")
    assert reminders.ring() == []
    clock.advance(minutes=5)
    with Companion(clock=clock) as other:
        assert [each.status for each in reminders.ring() + other.reminders.ring()] == ["ringing"]
    clock.advance(minutes=3)
    assert reminders.open()[0].status == "ringing"
    talk("snooze for 2 minutes")
    assert listed(talk) == [("stir", "03-10T10:10")] and reminders.ring() == []
    clock.advance(minutes=2)
    assert len(reminders.ring()) == 1
    talk("done")
    assert reminders.open() == [] and reminders.past()[0].status == "done"


def test_after_a_restart_it_rings_late_as_missed_and_a_daily_one_keeps_its_hour(talk, clock):
    talk("remind me every day at 14:00 to walk")
    talk.luna.close()
    clock.advance(days=5)
    with Companion(clock=clock) as luna:
        (missed,) = luna.reminders.ring()
        assert (missed.status, missed.due) == ("missed", "2027-03-14T14:00:00-04:00")
        assert luna.reminders.snooze(missed.id).due == "2027-03-15T11:10:00-04:00"
        assert luna.reminders.dismiss(missed.id).due == "2027-03-15T14:00:00-04:00"
        clock.advance(days=240)
        assert luna.reminders.dismiss(missed.id).due == "2027-11-10T14:00:00-05:00"


def test_a_monthly_one_uses_the_last_day_of_a_short_month_and_a_series_ends(talk):
    reminders = talk.luna.reminders
    rent = reminders.add("rent", "every month on the 31st until 1 June")
    dues = [reminders.dismiss(rent.id) for _ in range(3)]
    assert [each.due[5:10] for each in dues[:2]] == ["04-30", "05-31"] and dues[2].status == "done"


def test_limits_are_named(talk, monkeypatch):
    assert "500 characters" in talk(f"remind me at 4 to {'nap ' * 200}").reply
    monkeypatch.setattr("engine.memory.reminders.MAX_OPEN", 1)
    talk("wake me at 7")
    assert "limit" in talk("wake me at 8").reply and len(listed(talk)) == 1


@pytest.mark.parametrize(
    ("messages", "due"),
    [
        (["set a timer for 10 minutes", "make it 15"], ["03-10T10:15"]),
        (["set a pasta timer for 10 minutes", "add 5 minutes to the pasta timer"], ["03-10T10:15"]),
        (["remind me to go at 4", "push it back an hour", "half an hour earlier"], ["03-10T16:30"]),
        (["remind me to go tomorrow", "at 5pm"], ["03-11T17:00"]),
        (["wake me every weekday at 7", "cancel tomorrow's alarm"], ["03-12T07:00"]),
        (["5 minute timer for rice", "9 minute timer", "cancel all timers except the rice"], ["03-10T10:05"]),
    ],
)
def test_follow_ups(talk, messages, due):
    for message in messages:
        assert talk(message).actions
    assert [time for _, time in listed(talk)] == due


@pytest.mark.parametrize(
    "text",
    ["make this politer: 'your third reminder, pay by 5pm friday'", 'remove the typo in "my alarm is set"'],
)
def test_a_reminder_in_a_text_to_edit_is_not_one_of_the_users(talk, text):
    talk("set an alarm for 7")
    assert talk.luna.route(text).act is None


@pytest.mark.parametrize(
    "text", ["Make a new alarm for Thursday at 1pm.", "make an alarm for Thursday at 1pm"]
)
def test_making_an_alarm_moves_no_other(talk, text):
    talk("set an alarm for 7am tomorrow")
    talk(text)
    assert listed(talk) == [("Alarm", "03-11T07:00"), ("Alarm", "03-11T13:00")]
