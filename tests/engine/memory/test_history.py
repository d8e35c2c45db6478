import json
import zipfile

import pytest

from engine import Companion, InputError

LINES = [
    {
        "conversation": "1",
        "role": role,
        "text": text,
        "time": f"2026-05-01T10:0{number}:00",
        "ref": f"r{number}",
    }
    for number, (role, text) in enumerate(
        [
            ("user", "Where should we go in June?"),
            ("assistant", "Lisbon is lovely then, and the café terraces are open."),
            ("user", "I booked the flights for the ninth."),
            ("assistant", "Have a good trip!"),
            ("user", "東京の天気はどうですか"),
        ]
    )
]
TEXT = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in LINES)


def node(parent, role, text, **more):
    content = {"content_type": "text", "parts": [text]}
    return {
        "parent": parent,
        "message": {"author": {"role": role}, "content": content, "create_time": 1.7e9, **more},
    }


CHATGPT = {
    "title": "Bread",
    "id": "c1",
    "current_node": "first",
    "mapping": {
        "root": {"parent": None, "message": None},
        "system": node("root", "system", "You are ChatGPT"),
        "asked": node("system", "user", "Why is my loaf flat?"),
        "search": node("asked", "assistant", "search('loaf')", recipient="web"),
        "first": node("search", "assistant", "The starter is weak."),
        "retried": node("asked", "assistant", "It was overproofed."),
    },
}


def shown(luna):
    return [
        each.text
        for each in luna.conversations.thread(luna.conversations.leaf(luna.conversations.latest().id))
    ]


@pytest.fixture
def chats(tmp_path):
    (path := tmp_path / "chats.jsonl").write_text(TEXT, encoding="utf-8")
    return path


def test_a_search_gives_each_hit_with_its_neighbours_or_nothing(talk, chats):
    luna = talk.luna
    luna.transfer.import_file(chats)
    luna.index.wait()
    hit = luna.archive.search("booking a flight")[0]
    assert [each.ref for each in (hit.before, hit.message, hit.after)] == ["r1", "r2", "r3"]
    assert luna.archive.search("a city in Portugal")[0].message.ref == "r1"
    assert [each.message.ref for each in luna.archive.search("天気")] == ["r4"]
    assert luna.archive.search("carburettor maintenance") == luna.archive.search("猫") == []
    for _ in ("the first time", "and not by finding that search"):
        reply = talk("what did I say about flights?").reply
        assert reply.count("the ninth") == 1 and "Lisbon" in reply and "what did I" not in reply
    luna.conversations.delete(hit.message.conversation)
    assert luna.archive.search("Lisbon") == []


def test_a_named_day_month_or_speaker_picks_between_like_messages(luna, tmp_path):
    said = {
        "2023-03-10": "Ana: I baked a lemon cake.",
        "2023-12-31": "Ben: I baked a carrot cake.",
        "2024-03-12": "Ana: I baked a plum cake for Ben.",
    }
    lines = [{"conversation": day, "role": "user", "text": said[day], "time": f"{day}T12:00"} for day in said]
    (path := tmp_path / "cakes.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    luna.transfer.import_file(path)
    luna.index.wait()
    for question, cake in {
        "Which cake was baked in March 2023?": "lemon",
        "Which cake was baked in december?": "carrot",
        "What happened on March 12th, 2024?": "plum",
        "What happened on 1 January 2024?": "carrot",
        "Which cake did Ben bake?": "carrot",
    }.items():
        assert cake in luna.archive.search(question)[0].message.text, question
    assert luna.archive.search("What happened on 99 June 0001?") == []


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-le"),
        TEXT.encode() + b"\0" * 100,
        json.dumps(LINES, indent=2).encode(),
    ],
    ids=["bom and crlf", "utf-16", "utf-16 with no bom", "nul padding", "an array"],
)
def test_a_file_imports_however_it_was_saved_and_only_once(chats, tmp_path, data):
    (saved := tmp_path / "saved").write_bytes(data)
    with Companion() as luna:
        assert luna.transfer.import_file(saved).messages == 5
        assert shown(luna) == [line["text"] for line in LINES]
        assert luna.transfer.import_file(chats).skipped == 5


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"role": "user", "text": "cut', "line 6: it is not JSON"),
        ('{"role": "user"}', 'line 6: it has no "text"'),
        ('{"role": "cat", "text": "Hi"}', "should be"),
        ('{"role": "user", "text": "Hi", "time": "01/02/2024"}', "ISO time"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(chats, line, cause):
    chats.write_text(TEXT + line, encoding="utf-8")
    with Companion() as luna:
        with pytest.raises(InputError, match=cause):
            luna.transfer.import_file(chats)
        assert luna.conversations.latest() is None


def test_chatgpts_export_keeps_its_branches_through_our_own_export(tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "export.zip", "w") as made:
        made.writestr("conversations.json", json.dumps([CHATGPT]))
    with Companion() as luna, Companion(tmp_path / "other") as other:
        assert luna.transfer.import_file(archive).messages == 3
        for name in ("out.json", "out.jsonl"):
            assert luna.transfer.import_file(luna.transfer.export_file(tmp_path / name)).messages == 0
            other.transfer.import_file(tmp_path / name)
        for each in (luna, other):
            assert (each.conversations.latest().title, shown(each)) == (
                "Bread",
                ["Why is my loaf flat?", "The starter is weak."],
            )
            assert len(list(each.history.turns())) == 2
        markdown = luna.transfer.export_file(tmp_path / "out.md").read_text(encoding="utf-8")
        assert markdown.startswith("# Bread") and "starter is weak" in markdown
        luna.erase_everything()
        assert luna.transfer.import_file(archive).messages == 3


def test_a_long_chat_is_summed_up_in_the_prompt_only(talk_to):
    talk = talk_to("qwen2.5", *["Right."] * 8, parameters=10**8)
    luna = talk.luna
    luna.behaviour.set("compact_after", "8")
    said = [
        "Thanks! We decided to paint the hall green.",
        "My cat is called Quillon",
        "Thanks, and which primer suits plaster? It has a crack by the stairs.",
        "Tell me about owls.",
        "Tell me about ferns.",
    ]
    for text in said:
        talk(text)
        luna.settle()

    def told():
        talk("Go on.")
        system, *rest = talk.model.requests[-1].messages
        return system.text, [each.text for each in rest]

    summary, rest = told()
    assert all(
        part in summary for part in ("Decided: “We decided to paint", "Quillon", "which primer", "Tone: warm")
    )
    assert rest[0] == said[-1] and "crack" not in summary
    assert [turn.user for turn in luna.history.turns()][:5] == said
    luna.facts.forget(luna.facts.all()[0].id)
    assert "Quillon" not in told()[0]
    luna.behaviour.set("compact_after", "off")
    assert told()[1][0] == said[0]


def test_a_chat_goes_by_its_first_message_as_edited_and_is_found_by_its_name(house):
    luna = house.device("Pixel")
    first = luna.send("What is 2 plus 2?").wait()
    luna.send("What is 3 plus 3?", first.conversation).wait()
    luna.edit(luna.conversations.message(first.id).parent, "What is 9 plus 9?").wait()
    assert luna.conversations.latest().title == "What is 9 plus 9?"
    luna.conversations.rename(first.conversation, "Große Sums")
    assert [each.id for each in luna.conversations.named("sums GROSSE")] == [first.conversation]
    luna.conversations.delete(first.conversation)
    assert luna.conversations.named("sums") == []
