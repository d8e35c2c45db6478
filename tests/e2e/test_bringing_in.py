"""Files, models and characters from elsewhere."""

import pytest

from engine import Companion
from tests import hub
from tests.documents import write_pdf
from tests.e2e.browser import LOOKS
from tests.engine.persona.test_cards import MIRA, png

pytestmark = [pytest.mark.thorough, pytest.mark.parametrize("look", LOOKS)]


def attach(app, path):
    with app.page.expect_file_chooser() as chooser:
        app.press("Attach a file")
    chooser.value.set_files(path)


def test_a_file_is_attached_and_its_page_is_cited(welcomed, open_app, look, tmp_path):
    write_pdf(lease := tmp_path / "Lease.pdf", "The flat has two rooms.", "The deposit is 1425 pounds.")
    (photo := tmp_path / "cat.png").write_bytes(png())
    app = open_app(*look)
    attach(app, photo)
    app.sees("she cannot see pictures")
    attach(app, lease)
    app.button("Remove Lease.pdf").wait_for()
    app.picture("attaching")
    app.say("How much is the deposit?")
    app.sees("1425 pounds")
    app.button("page 2", exact=False).wait_for()
    assert not app.button("page 1", exact=False).count()
    app.picture("attached")


def test_a_model_is_found_on_the_hub_and_a_card_greets(welcomed, open_app, look, twin, monkeypatch, tmp_path):
    (card := tmp_path / "mira.png").write_bytes(png(ccv3={"spec": "chara_card_v3", "data": MIRA}))
    with Companion() as luna:
        luna.personas.use(luna.personas.add(card).name)
    with hub.serving() as stand_in:
        monkeypatch.setenv("HF_ENDPOINT", stand_in.url)
        stand_in.offer("Tiny-Q4_K_M.gguf", twin("gemma2").read_bytes())
        stand_in.offer("Tiny-Q8_0.gguf", b"x" * 5000)
        app = open_app(*look)
        app.sees("looks up")
        app.page.get_by_role("textbox", name="Message Mira").wait_for()
        app.picture("card")
        app.go("Settings")
        app.tap("Models")
        app.press("Find on Hugging Face")
        app.type("Name or address", "maker/Tiny-GGUF")
        app.press("Find")
        app.sees("Q4_K_M")
        app.picture("hub")
        app.press("Download")
        app.button("Use").wait_for()
        app.picture("from-hub")
