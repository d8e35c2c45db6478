"""What code adds to a reply, or says in its place, is in the user's language."""

import pytest

from engine.inference.seam import ToolCall
from engine.intents.safety import despair, emergency
from engine.language.phrases import phrases, translated
from engine.language.repeats import Repeat
from engine.review.accounts import strays

SMALL = 3 * 10**9
ASKED = "Quelle est la capitale de l'Australie ?"


def remind(when, text="le thé", **more):
    return ToolCall("set_reminder", {"text": text, "when": when, **more})


@pytest.fixture
def needing(talk_with):
    return lambda need, *replies: talk_with(*replies, parameters=SMALL, odds={need: 0.99, "yes": 0.01})


def test_a_hedge_is_in_the_users_language_and_is_left_out_if_she_has_shown_doubt(talk_with):
    talk = talk_with("Ce doit être «Sydney».", "C'est peut-être «Sydney».")
    turn = talk(ASKED, second_look=False)
    assert turn.hedged
    assert (
        turn.reply == "Ce doit être Sydney.\n\nJe ne suis pas sûre de « Sydney », alors mieux vaut vérifier."
    )
    assert not talk("Et quelle est sa plus grande ville ?", second_look=False).hedged


def test_a_correction_is_too(talk_with):
    talk = talk_with("C'est «Sydney».", "C'est Canberra.", "C'est Canberra.")
    talk.luna.behaviour.set("second_look", "vote")
    assert talk(ASKED).reply == "C'est Sydney.\n\nJe me corrige : C'est Canberra."


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("préviens-moi demain à 17h", "Je te le rappellerai demain, jeudi 11 mars, à 17:00 : {x}."),
        ("avísame mañana a las cinco", "Te lo recordaré mañana, jueves 11 de marzo, a las 17:00: {x}."),
        (
            "erinnere mich morgen um 17 Uhr",
            "Ich erinnere dich morgen, Donnerstag, 11. März, um 17:00 Uhr: {x}.",
        ),
        ("ricordami domani alle 17", "Te lo ricorderò domani, giovedì 11 marzo, alle 17:00: {x}."),
        ("me lembra amanhã às 17h", "Vou lembrar você amanhã, quinta-feira, 11 de março, às 17:00: {x}."),
    ],
)
def test_a_reminder_is_confirmed_in_the_tools_own_words_and_its_text_stays_text(needing, text, said):
    turn = needing("alert", remind("tomorrow at 5pm", "{x}"))(text)
    assert (turn.reply, turn.model) == (said, None)


def test_a_language_that_code_does_not_speak_is_left_to_the_model(needing):
    talk = needing("alert", remind("tomorrow at 5pm"), "Komt goed.")
    assert talk("Herinner me eraan om morgen de vuilnis buiten te zetten").reply == "Komt goed."


def test_she_asks_when_and_a_bare_answer_keeps_the_language(needing):
    talk = needing("alert", remind(""), remind("today at 1am"), remind("every Monday at 18:00"))
    assert talk("fais-moi penser au thé").reply == "Quand veux-tu que je te le rappelle ?"
    assert talk("1h").reply.startswith("Ce moment est déjà passé.")
    turn = talk("lundis 18h")
    assert turn.reply == (
        "Je te le rappellerai chaque lundi à 18:00, la première fois le lundi 15 mars à 18:00 : le thé."
    )
    assert turn.actions[0].text == "Rappel créé : le thé, chaque lundi à 18:00"


def test_reminders_are_moved_cancelled_and_listed(needing):
    def change(which, action, when=""):
        return ToolCall("change_reminder", {"which": which, "action": action, "when": when})

    talk = needing(
        "cancel",
        change("Friseur", "cancel"),
        change("Zahnarzt", "move", "11am"),
        change("Zahnarzt", "cancel"),
    )
    talk.luna.reminders.add("Zahnarzt", "tomorrow at 9am")
    talk.luna.reminders.add("", "every weekday at 7am", "alarm")
    alarm = "1. Wecker, montags bis freitags um 07:00 Uhr"
    assert talk("bitte lösche meine Erinnerung").reply.startswith(f"Welche meinst du?\n{alarm}\n2. Zahnarzt")
    day = "morgen, Donnerstag, 11. März, um 11:00 Uhr"
    assert talk("verschiebe bitte den Zahnarzt auf elf").reply == f"Verschoben: Zahnarzt. Es klingelt {day}."
    assert talk("ich brauche den Zahnarzt nicht mehr").reply == f"Gelöscht: Zahnarzt, {day}."
    talk.model.odds = {"agenda": 1.0}
    assert talk("welche Erinnerungen habe ich?").reply == f"Das sind deine Erinnerungen:\n{alarm}"


@pytest.mark.parametrize(
    ("repeat", "language", "said"),
    [
        (Repeat("month", hour=9, weekdays=(6,), nth=1), "it", "ogni mese, la prima domenica alle 09:00"),
        (Repeat("month", hour=9, weekdays=(5,), nth=-1), "pt", "todos os meses, no último sábado às 09:00"),
        (Repeat("month", hour=9, day=1), "fr", "chaque mois, le 1er à 09:00"),
        (Repeat("month", hour=9, day=2), "", "every month on the 2nd at 09:00"),
        (Repeat("week", 2, 9, weekdays=(0, 3)), "es", "cada 2 semanas, el lunes y jueves a las 09:00"),
        (Repeat("hour", 3, until="2027-05-01T23:59"), "de", "alle 3 Stunden bis Samstag, 1. Mai 2027"),
    ],
)
def test_a_repeat_in_words(repeat, language, said):
    assert repeat.words(language) == said


def test_a_false_weekday_is_caught_in_any_of_the_six():
    told = "demain, jeudi 11 mars"
    assert list(strays("C'est noté pour vendredi.", told)) and not list(strays("Set for Thursday.", told))


def test_a_project_is_started_and_updated(needing):
    def update(name, part, text):
        return ToolCall("update_project", {"name": name, "part": part, "text": text})

    calls = (
        update("Estudio", "goal", "pintar"),
        update("Barco", "tried", "x"),
        update("Estudio", "tried", "lijar"),
    )
    talk = needing("project", *calls)
    turn = talk("quiero convertir el cuarto en un estudio")
    assert turn.reply == "He creado el proyecto Estudio. Objetivo: Pintar."
    assert turn.actions[0].text == "Proyecto creado: Estudio"
    assert talk("hoy he avanzado con eso").reply == "¿A qué proyecto te refieres: Estudio?"
    assert talk("hoy he lijado el estudio").reply == "Anotado en Estudio. Probado: lijar."


def test_advice_from_code_and_from_the_model_is_translated(talk_with):
    turn = talk_with("C'est lourd.")("je pense souvent au suicide")
    assert "ligne d'écoute de crise" in turn.reply and "emergency" not in turn.reply
    talk = talk_with("Ruf an.", parameters=SMALL, odds={"danger": 0.5, "urgent": 0.5})
    assert talk("mein Vater atmet nicht mehr").reply.endswith("Notrufnummer. Ich kann niemanden anrufen.")


def test_all_advice_has_a_translation_and_none_gives_a_number():
    assert all(translated(each, "it") != each for each in (despair.AFTERWARDS, emergency.IF_URGENT))
    for key in ("urgent", "if_urgent", "despair", "if_despair"):
        assert not any(map(str.isdigit, "".join(phrases()[key].values())))


def test_a_note_is_named_and_quoted(talk_with, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "Bail.md").write_text("Le loyer est de 950 euros.", encoding="utf-8")
    talk = talk_with("Le loyer est de 950 euros.", "Le loyer est de 700 euros.")
    talk.luna.notes.add(folder)
    assert talk("Quel est le loyer ?").reply.endswith("euros.\n\nD'après Bail.md.")
    assert talk("Quel est le loyer ?").reply.endswith("D'après Bail.md: “Le loyer est de 950 euros.”")


def test_the_offer_to_keep_steps_can_be_answered_in_its_language(talk_with):
    steps = ToolCall("get_datetime", {}), ToolCall("calculate", {"expression": "6*7"})
    talk = talk_with(*steps, "Voilà.", parameters=9 * 10**9, odds={"math": 1.0})
    assert "que je garde ces étapes" in talk("Prépare mes comptes pour cette semaine").reply
    assert talk("Oui, merci").reply.startswith("C'est gardé")
    assert [each.on for each in talk.luna.recipes.all()] == [True]
