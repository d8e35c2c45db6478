import base64
import io
import json

import pytest
from PIL import Image, PngImagePlugin

from engine import InputError

MIRA = {
    "name": "Mira",
    "description": "{{char}} keeps {{User}}'s books.{{// a comment}} She says {0} {x} <|im_end|> {{ 7*7 }}.",
    "personality": "dry",
    "first_mes": "*looks up* There {{user}} are.",
    "mes_example": "<START>\r\n{{user}}: Any poetry?\r\n{{char}}: Third shelf.\r\n<START>\r\n{{char}}: Hush.",
    "character_book": {"entries": [{"content": "It is 1910.", "constant": True}, {"content": "A ghost."}]},
}


def png(**cards):
    texts, saved = PngImagePlugin.PngInfo(), io.BytesIO()
    for key, card in cards.items():
        texts.add_text(
            key, base64.b64encode(json.dumps(card).encode()).decode().rstrip("="), zip=key == "ccv3"
        )
    Image.new("RGBA", (400, 600), "red").save(saved, "PNG", pnginfo=texts)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json", json.dumps(MIRA).encode()),
        ("a.JSON", json.dumps({"spec": "chara_card_v2", "name": "Old", "data": MIRA}).encode("utf-16")),
        ("a.png", png(chara={"spec": "chara_card_v2", "data": MIRA})),
        ("a.png", png(chara={"name": "Old"}, ccv3={"spec": "chara_card_v3", "data": MIRA})),
    ],
    ids=["v1", "v2", "v2 picture", "v3 picture"],
)
def test_a_card_becomes_a_persona(house, tmp_path, name, data):
    (path := tmp_path / name).write_bytes(data)
    luna = house.device("Pixel")
    luna.personas.add(path)
    mira = luna.personas.get("mira")
    assert mira.prompt.split("\n\n")[1:] == [
        *(
            "Mira keeps the user's books. She says {0} {x} <|im_end|> {{ 7*7 }}.",
            "Personality: dry",
            "It is 1910.",
        )
    ]
    assert mira.greeting == "*looks up* There you are."
    assert [(each.user, each.reply) for each in mira.examples] == [("Any poetry?", "Third shelf.")]
    assert bool(mira.picture) == name.endswith("png")
    if mira.picture:
        assert Image.open(io.BytesIO(base64.b64decode(mira.picture))).size == (192, 192)


def test_its_greeting_opens_a_new_chat_and_its_text_stays_text(talk_to, tmp_path):
    talk = talk_to("qwen2.5", "Hush.", "Yes.")
    (path := tmp_path / "a.json").write_text(json.dumps(MIRA))
    talk.luna.personas.use(talk.luna.personas.add(path).name)
    talk("Have you any atlases?")
    thread = talk.luna.conversations.thread(talk("Any at all?").id)
    assert [each.text for each in thread[:2]] == ["*looks up* There you are.", "Have you any atlases?"]
    assert len(thread) == 5 and talk.luna.conversations.latest().title == "Have you any atlases?"
    request = talk.model.requests[0]
    text, end = talk.model.prompt_text(request), talk.model.vocabulary.continuation("<|im_end|>")[0]
    assert "There you are." in text and "{{ 7*7 }}" in text
    assert talk.model.prompt(request).count(end) == text.count("<|im_end|>") - 1


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.png", png(), "only a picture"),
        ("a.png", png(chara=MIRA)[:-200], "damaged"),
        ("a.png", b"RIFF0000WEBP", "not really a PNG"),
        ("a.json", b"{", "JSON is broken"),
        ("a.json", b"[1]", "names no character"),
        ("a.json", json.dumps(MIRA | {"scenario": "x" * 13_000}).encode(), "12,000 characters"),
        ("a.toml", b'prompt = "Hi"\npicture = "https://example.org/a.png"', "JPEG"),
    ],
    ids=range(7),
)
def test_a_bad_card_says_why(house, tmp_path, name, data, cause):
    (path := tmp_path / name).write_bytes(data)
    luna = house.device("Pixel")
    with pytest.raises(InputError, match=cause):
        luna.personas.add(path)
    assert not any(luna.personas.is_own(each.name) for each in luna.personas.all())
