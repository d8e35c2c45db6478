import io
import re
import subprocess

import numpy as np
import pytest
import soundfile

from engine import InputError, LunaError, NoModelError
from engine.voice import models
from engine.voice.detector import Utterance
from engine.voice.sound import LONGEST, RATE, resampled
from engine.voice.voice import DOUBTFUL
from tests.conftest import with_voice
from tests.devices import eventually
from tests.sounds import without_speech

SAID = "Please remind me to water the garden this evening."


def bare(text):
    return re.findall(r"\w+", text.lower())


@pytest.fixture
def voiced(installed):
    return with_voice(installed)


def test_she_hears_what_she_says_and_doubts_what_is_not_a_word(voiced, luna, speech):
    heard = luna.voice.hear(speech(SAID) / 50)
    assert (bare(heard.text), heard.language) == (bare(SAID), "en")
    assert np.median([each.p for each in heard.words]) > 0.8
    odd = luna.voice.hear(speech("I am going to visit Zbrawnik Ploosh on Friday.")).words
    assert min(odd, key=lambda each: each.p) in odd[5:-2] and min(each.p for each in odd) < DOUBTFUL


def test_another_language_is_told_and_written(voiced, luna):
    said = "Guten Morgen. Ich möchte heute Abend mit meiner Schwester ins Kino gehen."
    wav = subprocess.run(["espeak-ng", "-v", "de", "-s", "140", "--stdout", said], capture_output=True).stdout
    heard = luna.voice.hear(*soundfile.read(io.BytesIO(wav)))
    assert heard.language == "de" and len(set(bare(said)) & set(bare(heard.text))) >= 6


def test_silence_noise_and_music_give_no_words(voiced, luna):
    sounds = without_speech(0) | {"nothing": np.zeros(0), "broken": np.full(RATE, np.nan)}
    assert {name: luna.voice.hear(each).text for name, each in sounds.items()} == dict.fromkeys(sounds, "")


def test_a_recording_longer_than_one_window_is_cut_at_its_pauses(voiced, luna, speech):
    things = ("kitchen", "garden", "window", "river", "school", "mountain", "station", "forest", "market")
    parts = [
        np.pad(speech(f"And after that, we all walked very slowly over to the {each}."), RATE)
        for each in things
    ]
    heard = bare(luna.voice.hear(np.concatenate(parts)).text)
    assert [each for each in heard if each in things] == list(things)
    with pytest.raises(InputError, match="limit is 300"):
        luna.voice.hear(np.zeros((LONGEST + 1) * 100), 100)


def test_an_utterance_ends_at_a_long_pause_and_not_at_a_short_one(speech):
    sound = np.concatenate([np.zeros(3 * RATE), speech("One moment."), np.zeros(RATE // 3), speech(SAID)])
    utterance = Utterance()
    for chunk in np.array_split(np.float32(sound), 70):
        utterance.feed(chunk)
    assert utterance.begun and not utterance.ended
    utterance.feed(np.zeros(2 * RATE, np.float32))
    assert utterance.ended and len(utterance.samples) < len(sound) - RATE


def test_a_raised_voice_colours_her_mood_once_she_knows_the_usual_one(voiced, talk_with, speech):
    luna, usual = talk_with("Hello.", "Hello.").luna, speech(SAID) / 4
    calm, raised = luna.voice.hear(usual), luna.voice.hear(resampled(usual * 3, int(RATE * 1.2)))
    assert raised.manner.pitch - calm.manner.pitch == pytest.approx(12 * np.log2(1.2), abs=0.7)
    assert [luna.voice.reading(calm) for _ in range(4)] == [None, None, None, 0.5]
    before = luna.paths.settings.read_text()
    with luna.guest() as guest:
        assert guest.voice.reading(raised) is None and luna.paths.settings.read_text() == before
    turn = luna.send("Tell me about foxes", arousal=luna.voice.reading(raised)).wait()
    assert (
        turn.arousal > 0.75
        and turn.mood == "attentive"
        and luna.send("Tell me about owls").wait().arousal is None
    )
    luna.reflection._drift()
    assert luna.personality.traits()["verbosity"].value < 0.5
    luna.behaviour.set("voice_tone", "off")
    assert luna.voice.reading(luna.voice.hear(usual)) is None
    luna.erase_everything()
    assert luna.voice.usual.count == 0


def test_a_model_is_let_go_after_use_and_a_damaged_one_is_named(voiced, luna, monkeypatch):
    monkeypatch.setattr(models, "KEPT", 0.2)
    piper = luna._runtime.voice_models.piper
    with piper():
        assert piper.loaded
    eventually(lambda: not piper.loaded)
    (path := luna.models.find("piper-ljspeech").path).unlink()
    path.write_bytes(b"cut")
    with pytest.raises(LunaError, match="damaged"):
        luna.voice.say("Hello")
    luna.models.remove("piper-ljspeech")
    assert not luna.voice.speaks("en") and not list(path.parent.iterdir())


def test_a_paired_device_hears_with_the_desktops_model(voiced, house, speech):
    phone = house.phone(house.desktop(voiced))
    assert bare(phone.voice.hear(speech(SAID)).text) == bare(SAID)
    phone.desktop.think("device")
    with pytest.raises(NoModelError, match="models get voice"):
        phone.voice.hear(speech(SAID))


def test_the_commands_take_sound_however_it_was_saved(voiced, run, tmp_path):
    run("say", f"**{SAID}**", "--out", said := tmp_path / "said.wav")
    samples, rate = soundfile.read(said)
    soundfile.write(
        wide := tmp_path / "wide é.wav",
        np.stack([samples.repeat(2)] * 6, 1),
        2 * rate,
        "FLOAT",
        format="WAVEX",
    )
    soundfile.write(quiet := tmp_path / "quiet.wav", samples / 8, rate, "PCM_24")
    (fake := tmp_path / "fake.wav").write_text("Hello")
    *heard, refused = run(
        "transcribe", "-", "--json", stdin=f"{wide}\r\n{quiet}\n{fake}".encode(), code=1
    ).records
    assert [(bare(each["text"])[-4:], each["language"]) for each in heard] == [(bare(SAID)[-4:], "en")] * 2
    assert heard[0]["arousal"] > 0.5 > heard[1]["arousal"] and "is not sound" in refused["error"]
    (turn,) = run("ask", "--audio", said, "--json").records
    assert turn["kind"] == "reminder"
    assert not [
        each for each in (tmp_path / "home").rglob("*") if each.is_file() and each.read_bytes()[:4] == b"RIFF"
    ]
    run("say", "Je voudrais un café, s'il vous plaît.", "--out", said)
    assert 1 < soundfile.info(said).duration < 6
