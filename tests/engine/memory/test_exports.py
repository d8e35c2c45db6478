"""Other programs' exports, and history files as people write them."""

import io
import json
import zipfile

import pytest

from engine import InputError
from engine.memory import history_files


def chatgpt(reply):
    def node(parent, role, text):
        return {"parent": parent, "message": {"author": {"role": role}, "content": {"parts": [text]}}}

    mapping = {"a": node(None, "user", "Where?"), "b": node("a", "assistant", reply)}
    return json.dumps([{"id": "1", "title": None, "current_node": "b", "mapping": mapping}]).encode()


def zipped(files):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        (
            'Visit \ue200entity\ue202["city","Paris",0]\ue201 in May.\ue200cite\ue202turn0\ue201',
            "Visit Paris in May.",
        ),
        ('A \ue200product_entity\ue202["turn0product1","Kobo Clara"]\ue201', "A Kobo Clara"),
        ("See \ue200url\ue202the timetable\ue202turn0search1\ue201", "See the timetable"),
        ("\ue203It is 4\ue204【3:0†a.pdf】\ue200image_group\ue202" + "x" * 900 + "\ue201", "It is 4"),
    ],
    ids=range(4),
)
def test_chatgpts_names_are_kept_and_its_citations_are_not(written, seen):
    assert history_files.parse(chatgpt(written), "a.json")[0].messages[1].text == seen


def test_the_privacy_portals_export_is_read_zipped_or_unpacked(tmp_path):
    inner = {
        "User Online Activity/Conversations_a-chatgpt-0001.zip": zipped(
            {"conversations-000.json": chatgpt("Here.")}
        )
    }
    (path := tmp_path / "portal.zip").write_bytes(zipped({"report.html": b"", **inner}))
    zipfile.ZipFile(path).extractall(tmp_path / "portal")
    for each in (path, tmp_path / "portal"):
        assert [said.text for said in history_files.read(each)[0].messages] == ["Where?", "Here."]


def test_claudes_export_imports_once_with_its_branches_and_without_its_thinking(house, tmp_path):
    def said(key, parent, sender, *blocks, **more):
        fields = {"uuid": key, "parent_message_uuid": parent, "sender": sender, "content": list(blocks)}
        return (
            fields
            | {"text": "This block is not supported", "created_at": "2026-03-04T09:30:00.123456Z"}
            | more
        )

    def text(words):
        return {"type": "text", "text": words}

    messages = [
        said(
            "a",
            "00000000-0000-4000-8000-000000000000",
            "human",
            text("Hi"),
            attachments=[{"file_name": "cv.pdf"}],
        ),
        said("b", "a", "assistant", text("First try.")),
        said("c", "a", "assistant", {"type": "thinking", "thinking": "Hmm"}, text("Second"), text("try.")),
    ]
    older = [{"sender": "human", "text": "One"}, {"sender": "assistant", "text": "Two"}]
    chats = [{"uuid": "x", "name": "Jobs", "chat_messages": messages}, {"uuid": "y", "chat_messages": older}]
    chats.append({"uuid": "z", "name": "", "chat_messages": []})
    (path := tmp_path / "data.zip").write_bytes(
        zipped({"conversations.json": json.dumps(chats), "users.json": "[]"})
    )
    luna = house.device("Pixel")
    assert (luna.transfer.import_file(path).messages, luna.transfer.import_file(path).messages) == (5, 0)
    shown = {
        each.title: [said.text for said in luna.conversations.thread(luna.conversations.leaf(each.id))]
        for each in luna.conversations.recent()
    }
    assert shown == {"Jobs": ["Hi\n\n(Attached: cv.pdf)", "Second\n\ntry."], "One": ["One", "Two"]}


def lines(*records):
    return "\n".join(json.dumps({"role": "user", "text": "Hi"} | each) for each in records).encode()


@pytest.mark.parametrize(
    ("time", "day"),
    [
        ("04.03.2026 09:30:00", "2026-03-04"),
        ("4. 3. 2026 9:30", "2026-03-04"),
        ("14/03/2026 09:30", "2026-03-14"),
        ("3/14/2026, 9:30 AM", "2026-03-14"),
        ("03-03-2026 09:30", "2026-03-03"),
    ],
)
def test_a_time_is_read_where_it_leaves_no_doubt(time, day):
    assert (
        history_files.parse(lines({"time": time}), "a")[0].messages[0].time.isoformat()[:16] == f"{day}T09:30"
    )


def test_a_doubtful_time_is_refused_and_spaces_make_no_second_chat():
    with pytest.raises(InputError, match="day or the month first"):
        history_files.parse(lines({"time": "04/03/2026 09:30"}), "a")
    assert len(history_files.parse(lines({"conversation": " trip "}, {"conversation": "trip"}), "a")) == 1
