"""From the microphone button to the spoken reply, with Chromium's fake microphone playing a file."""

import numpy as np
import pytest
import soundfile

from engine import Companion
from engine.voice.sound import RATE
from tests.conftest import STARTER, with_voice
from tests.devices import eventually
from tests.e2e.browser import LOOKS, PHONE

WATCH = """
window.played = []; window.tracks = [];
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  this.addEventListener('playing', () => played.push(this.duration), {once: true});
  return play.call(this);
};
const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (how) => {
  const stream = await ask(how); tracks.push(...stream.getTracks()); return stream;
};
"""
MICROPHONE_OFF = "tracks.length > 0 && tracks.every(each => each.readyState === 'ended')"


@pytest.fixture
def hearing(installed, welcomed, launch, open_app, speech, tmp_path):
    """hearing(look, *said): the app, whose microphone says those, with a pause before each."""
    browsers = []

    def opened(look, *said, pause=2):
        with_voice(installed)
        sound = np.concatenate([np.pad(speech(each) / 2, (pause * RATE, 2 * RATE)) for each in said])
        soundfile.write(wav := tmp_path / "microphone.wav", sound, RATE)
        fake = ("--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={wav}%noloop")
        browsers.append(launch(*fake, "--autoplay-policy=no-user-gesture-required"))
        app = open_app(*look, browser=browsers[-1], permissions=["microphone"])
        app.page.evaluate(f"() => {{{WATCH}}}")
        return app

    return opened


@pytest.mark.parametrize("look", LOOKS)
def test_dictated_words_land_in_the_box_and_the_reply_is_spoken(hearing, look, tmp_path):
    with Companion() as luna:
        luna.models.tune(luna.models.find(STARTER), {"max_tokens": 14, "temperature": 0})
        luna.behaviour.set("read_aloud", "always")
    app = hearing(look, "Tell me about the foxes of Zbrawnik Ploosh.")
    app.press("Dictate")
    app.sees("microphone on")
    app.picture("listening")
    app.sees("She is unsure that she heard")
    app.page.wait_for_function(MICROPHONE_OFF)
    app.picture("heard")
    app.press("Send")
    app.button("Stop speaking").wait_for()
    app.picture("speaking")
    app.page.wait_for_function("played.some(seconds => seconds > 0.5)")
    with Companion() as luna:
        assert eventually(lambda: list(luna.history.turns()))[0].user.startswith("Tell me about the fox")
    kept = [each for each in (tmp_path / "home").rglob("*") if each.is_file()]
    assert not [each for each in kept if each.read_bytes()[:4] == b"RIFF"]


@pytest.mark.thorough
@pytest.mark.parametrize("look", LOOKS)
def test_hands_free_listens_answers_and_listens_again(hearing, look):
    app = hearing(
        look, "Remind me to water the garden tomorrow morning.", "What is seven times six?", pause=11
    )
    app.press("Talk hands-free")
    app.sees("Listening")
    app.page.wait_for_function("played.length > 0")
    app.sees("42")
    app.picture("hands-free")
    app.page.wait_for_function("new Set(played).size >= 3")
    app.press("End hands-free")
    app.page.wait_for_function(MICROPHONE_OFF)
    with Companion() as luna:
        assert [each.text.lower() for each in luna.reminders.open()] == ["water the garden"]


@pytest.mark.thorough
def test_the_voice_is_offered_and_a_refused_microphone_is_explained(installed, welcomed, open_app):
    app = open_app(PHONE)
    app.press("Dictate")
    app.sees("Download her voice?")
    app.picture("voice-offer")
    app.press("Cancel")
    with_voice(installed)
    app.press("Dictate")
    app.sees("not allowed to use a microphone")
    app.does_not_see("microphone on")
