import json
from dataclasses import asdict

from engine.inference.seam import ChatMessage, Request, Sampling, ToolCall
from engine.records import map_text, record


def test_a_nested_record_comes_back_from_json_without_what_a_later_version_added():
    called = ChatMessage("assistant", "", calls=(ToolCall("count", {"of": ["a"]}),))
    request = Request((called,), unseen_tools=("wait",), sampling=Sampling(seed=3))
    sent = json.loads(json.dumps(asdict(request)))
    for part in (sent, sent["sampling"], sent["messages"][0]["calls"][0]):
        part["later"] = 1
    assert record(Request, sent) == request


def test_every_text_is_changed_however_deep():
    assert map_text({"a": [{"b": "c"}, 1, None]}, str.upper) == {"A": [{"B": "C"}, 1, None]}
