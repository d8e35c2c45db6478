import json
import math
import socket
import ssl
from dataclasses import replace

import httpx
import openai
import pytest

from app.server import gate
from engine.inference.seam import ToolCall
from tests.conftest import STARTER
from tests.devices import eventually
from tests.documents import files_holding
from tests.function_model import FunctionModel, replying
from tests.scripted import answer, call

FOXES = [{"role": "user", "content": "Tell me about foxes"}]
CITY = {"type": "object", "properties": {"city": {"enum": ["York", "Leeds"]}}, "required": ["city"]}
WEATHER = [
    {"type": "function", "function": {"name": "weather", "description": "The weather.", "parameters": CITY}}
]


def http(luna, scope="full"):
    """Over TLS, trusting Luna's certificate as a script would."""
    trusted = ssl.create_default_context(cadata=luna.links.me.certificate)
    headers = {"Authorization": f"Bearer {luna.links.tokens.create(scope, scope)[1]}"}
    return httpx.Client(
        base_url=luna.server.listening.url, headers=headers, verify=trusted, trust_env=False, timeout=120
    )


def client(luna, scope="full"):
    key = luna.links.tokens.create(scope, scope)[1]
    direct = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(
        base_url=f"{luna.server.listening.local_url}/v1", api_key=key, max_retries=0, http_client=direct
    )


@pytest.fixture
def tower(house, installed):
    desktop = house.desktop(installed)
    desktop.models.tune(desktop.models.find(STARTER), {"max_tokens": 8})
    return desktop


def test_facts(tower):
    api = http(tower)
    made = api.post(
        "/api/memory/facts", json={"content": "My cat is called Zebramarker", "confidence": 0.8}
    ).json()
    assert (made["content"], made["confidence"]) == ("My cat is called Zebramarker", 0.8)
    assert (
        api.post("/api/memory/facts", content=b'{"content": "my cat is called zebramarker"}').json()["id"]
        == made["id"]
    )
    assert [
        hit["id"] for hit in api.post("/api/memory/search", json={"query": "pet", "limit": 3}).json()["hits"]
    ] == [made["id"]]
    assert api.patch(one := f"/api/memory/facts/{made['id']}", json={"pinned": True}).json()["pinned"]
    assert api.delete(one[:-4]).status_code == 404
    assert api.delete(one).json()["status"] == "forgotten" and api.get("/api/memory/facts").json() == []
    assert api.delete(one, params={"erase": True}).json()["erased"] and api.get(one).status_code == 404
    assert files_holding(tower.paths.home, "zebramarker") == []


def test_projects_and_turns(tower):
    api = http(tower)
    made = api.post("/api/memory/projects", json={"name": "Shed", "goal": "June"}).json()
    one = f"/api/memory/projects/{made['id']}"
    api.put(one, json={"next_step": "Buy timber"})
    api.post(f"{one}/notes", json={"tried": "glue"})
    (shed,) = api.get("/api/memory/projects").json()
    assert (shed["goal"], shed["next_step"], shed["notes"][0]["tried"]) == ("June", "Buy timber", "glue")
    assert api.delete(one).json()["erased"] and tower.projects.all() == []
    first = api.post("/api/memory/turns", json={"content": "Tell me about foxes", "seed": 1}).json()
    second = api.post(
        "/api/memory/turns", json={"content": "what is 6 times 7", "conversation": first["conversation"]}
    ).json()
    assert first == json.loads(json.dumps(tower.history.turn(first["id"]).to_dict())) and first["tokens"]
    assert api.get("/api/memory/turns", params={"limit": 1}).json() == [second]
    assert api.get("/api/memory/turns", params={"before": second["id"]}).json() == [first]
    api.delete(f"/api/memory/turns/{first['id']}")
    assert api.get("/api/memory/turns").json() == [second]


BAD = [
    ("facts", b'{"content": "x", "confidence": 2}', 422, "confidence"),
    ("facts", b'{"content": "x", "confidence": NaN}', 422, "confidence"),
    ("facts", b'{"text": "x"}', 422, "content"),
    ("facts", b'{"content": "  "}', 400, "empty"),
    ("facts", b'{"content": "' + b"a" * 600 + b'"}', 400, "500 characters"),
    ("facts", b'{"content', 400, "not JSON"),
    ("facts", b"[" * 100_000, 400, "body"),
    ("facts", b"\xff\xfe\xfd", 400, "body"),
    ("search", b'{"query": "a", "limit": 0}', 422, "limit"),
    ("turns", b'{"content": "hi", "conversation": "none"}', 404, "no conversation"),
    ("turns", b'{"content": "hi", "conversation": "\\ud800"}', 404, "not valid text"),
    ("turns", b'{"content": "Tell me a tale"}', 404, "no chat model"),
    ("nothing", b"{}", 404, "/docs"),
]


def test_a_bad_request_is_told_why_and_changes_nothing(house):
    api = http(desktop := house.desktop())
    for path, body, status, cause in BAD:
        response = api.post(f"/api/memory/{path}", content=body)
        assert (response.status_code, cause in response.json()["error"]["message"]) == (status, True), (
            response.text
        )
    assert desktop.links.replica.store.head == 0


def test_every_route_but_the_docs_needs_its_own_kind_of_token(house):
    desktop = house.desktop()
    full, guest, device = (
        http(desktop),
        http(desktop, "guest"),
        house.phone(desktop).desktop.reach()[0].client,
    )
    routes = [
        (method, path) for path, own in full.get("/openapi.json").json()["paths"].items() for method in own
    ]
    for method, path in routes:
        assert device.request(method, f"{desktop.server.listening.url}{path}").status_code == 401
        assert path.startswith("/v1") or guest.request(method, path).status_code == 403
    assert full.post("/link/sync/root", headers={"Luna-Link": "2-2"}).status_code == 401
    desktop.links.tokens.revoke("full")
    assert full.get("/api/memory/facts").status_code == 401
    docs = full.get("/docs").text
    assert len(routes) > 15 and all(path in docs for _, path in routes) and "https://" not in docs


def test_size_and_rate_are_limited(house, monkeypatch):
    monkeypatch.setitem(gate.LIMITS, "full", replace(gate.LIMITS["full"], burst=6, per_second=0.001))
    desktop = house.desktop()
    api, other = http(desktop), http(desktop)
    with socket.create_connection(("127.0.0.1", desktop.server.listening.local_port)) as raw:
        head = (
            f"POST /api/memory/facts HTTP/1.1\r\nHost: x\r\nAuthorization: {api.headers['Authorization']}\r\n"
        )
        raw.sendall(f"{head}Content-Length: 9000000000\r\n\r\n".encode())
        assert b" 413 " in raw.recv(100)
    assert "1 MB" in api.post("/api/memory/facts", content=iter([b" " * 600_000] * 2)).text
    answers = [api.get("/api/memory/facts") for _ in range(5)]
    assert [each.status_code for each in answers] == [200] * 4 + [429] and int(
        answers[-1].headers["Retry-After"]
    ) > 0
    assert other.get("/api/memory/facts").status_code == 200


def test_the_plain_model_streams_with_logprobs_and_keeps_nothing(tower):
    api = client(tower)
    assert [each.id for each in api.models.list()] == ["luna", "plain", STARTER]
    asked = {"model": "plain", "messages": FOXES, "seed": 1, "logprobs": True, "top_logprobs": 3}
    whole = api.chat.completions.create(**asked)
    *chunks, last = api.chat.completions.create(**asked, stream=True, stream_options={"include_usage": True})
    (choice,) = whole.choices
    assert "".join(each.choices[0].delta.content or "" for each in chunks) == choice.message.content
    assert [
        entry for each in chunks if each.choices[0].logprobs for entry in each.choices[0].logprobs.content
    ] == choice.logprobs.content
    assert (
        choice.finish_reason == chunks[-1].choices[0].finish_reason == "length" and last.usage == whole.usage
    )
    for entry in choice.logprobs.content:
        assert (
            len(entry.top_logprobs) == 3
            and sum(math.exp(each.logprob) for each in entry.top_logprobs) <= 1.001
        )
    text = choice.message.content
    stopped = api.chat.completions.create(**asked, stop=[text[12:18]]).choices[0]
    assert (stopped.message.content, stopped.finish_reason) == (text[: text.index(text[12:18])], "stop")
    assert len(api.chat.completions.create(model=STARTER, messages=FOXES, n=2).choices) == 2
    assert tower.conversations.recent() == []


def test_a_model_without_tools_can_be_held_to_a_call_or_a_schema(tower):
    create = client(tower).chat.completions.create
    asked = {"model": "plain", "messages": FOXES, "max_tokens": 80, "seed": 1}
    (made,) = create(**asked, tools=WEATHER, tool_choice="required").choices[0].message.tool_calls
    shaped = create(
        **asked, response_format={"type": "json_schema", "json_schema": {"name": "a", "schema": CITY}}
    )
    for text in (made.function.arguments, shaped.choices[0].message.content):
        assert json.loads(text)["city"] in ("York", "Leeds")


def test_a_bad_chat_request_is_refused_before_it_streams(tower):
    create = client(tower).chat.completions.create
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]}]
    broken = [
        {"type": "function", "function": {"name": "a", "parameters": {"type": "object", "properties": [1]}}}
    ]
    for cause, changes in {
        "no model 'gpt-4o'": {"model": "gpt-4o"},
        "only text": {"messages": picture},
        "temperature": {"temperature": 9},
        "context holds": {"messages": [{"role": "user", "content": "word " * 5000}]},
        "answers at once": {"n": 50},
        "malformed": {"tools": broken},
        "not in `tools`": {"tool_choice": "required"},
        "empty": {"model": "luna", "messages": [*FOXES, {"role": "user", "content": " "}]},
    }.items():
        with pytest.raises(openai.APIStatusError, match=cause) as refused:
            create(**{"model": "plain", "messages": FOXES, "stream": True} | changes)
        assert refused.value.status_code < 500
    assert tower.conversations.recent() == []


@pytest.mark.parametrize("model", ["plain", "luna"])
def test_the_callers_own_tools_go_round(house, installed, scripted, model):
    script = scripted("qwen3.5", call("qwen3.5", "weather", city="York"), answer("qwen3.5", "It rains."))
    desktop = house.desktop(installed, load=lambda *_: script.lent())
    desktop.facts.add("I'm allergic to peanuts")
    api = client(desktop).chat.completions
    strict = [{"type": "function", "function": WEATHER[0]["function"] | {"strict": True}}]
    with api.stream(model=model, messages=FOXES, tools=strict) as stream:
        (choice,) = stream.get_final_completion().choices
    (made,) = choice.message.tool_calls
    assert (choice.finish_reason, made.function.name, json.loads(made.function.arguments)) == (
        "tool_calls",
        "weather",
        {"city": "York"},
    )
    result = {"role": "tool", "tool_call_id": made.id, "content": "rain"}
    final = (
        api.create(model=model, messages=[*FOXES, choice.message, result], tools=WEATHER).choices[0].message
    )
    assert (final.content, final.reasoning_content) == ("It rains.", "Hm.")
    prompt = script.prompt_text(script.requests[-1])
    assert "<tool_response>\nrain" in prompt and ("peanuts" in prompt) == (model == "luna")


def test_luna_in_persona_takes_real_turns_in_one_conversation_and_a_guest_sees_none(tower):
    messages = [{"role": "system", "content": "Be brief."}]

    def say(text, api, **options):
        messages.append({"role": "user", "content": text})
        made = api.chat.completions.create(model="luna", messages=messages, seed=1, logprobs=True, **options)
        said = (
            "".join(each.choices[0].delta.content or "" for each in made)
            if options
            else made.choices[0].message.content
        )
        messages.append({"role": "assistant", "content": said})
        return said if options else made.choices[0]

    api = client(tower)
    assert say("Remember my cat is called Moss", api).logprobs is None
    assert say("Tell me about foxes", api, stream=True) == list(tower.history.turns())[-1].reply
    assert (
        len(say("And wolves, please", api).logprobs.content)
        == len(list(tower.history.turns())[-1].tokens)
        > 0
    )
    assert (
        "Moss" in say("What is my cat called?", api, stream=True) and len(tower.conversations.recent()) == 1
    )
    messages[1:], guest = [], client(tower, "guest")
    assert "Moss" not in say("What is my cat called?", guest).message.content
    say("Remember my dog is called Zebramarker", guest)
    assert files_holding(tower.paths.home, "zebramarker") == []


@pytest.mark.parametrize("how", ["revoked", "hung up"])
def test_a_stream_ends_with_its_token_or_its_reader(house, installed, scripted, how):
    script = scripted("qwen2.5", "So " + "very " * 3500)
    desktop = house.desktop(installed, load=lambda *_: script.lent())
    stream = client(desktop).chat.completions.create(
        model="luna", messages=FOXES, stream=True, max_tokens=3500
    )
    next(stream)
    if how == "revoked":
        desktop.links.tokens.revoke("full")
        with pytest.raises(Exception, match=r"(?i)incomplete|connection"):
            list(stream)
    stream.close()
    assert eventually(lambda: [turn.finish for turn in desktop.history.turns() if turn.reply]) == ["stopped"]


def test_an_empty_conversation_begins_one_and_broken_text_is_mended(house):
    api = http(desktop := house.desktop())
    turn = api.post("/api/memory/turns", json={"content": "what is 2+3", "conversation": ""}).json()
    assert turn["conversation"] == desktop.conversations.latest().id
    assert api.post("/api/memory/search", content=b'{"query": "a\\ud800"}').json() == {
        "query": "a\ufffd",
        "hits": [],
    }


def test_personality(tower):
    api, path = http(tower), "/api/memory/personality"
    assert api.put(path, json={"humour": 0.9, "locked": ["humour"]}).json() == api.get(path).json()
    changed = api.put(path, json={"warmth": 0}).json()
    assert (changed["humour"], changed["warmth"], changed["locked"]) == (0.9, 0, ["humour"])
    assert all(
        api.put(path, json=bad).is_client_error for bad in ({"humour": 2}, {"wit": 1}, {"locked": ["wit"]})
    )
    assert api.get(path).json() == changed


def with_function_model(house, installed, *replies, **options):
    model = FunctionModel(replying(*replies), **options)
    desktop = house.desktop(installed, load=lambda *_: model)
    return desktop, model, client(desktop).chat.completions.create


def test_a_real_chat_is_kept_though_it_comes_with_tools_and_a_clients_chores_are_not(house, installed):
    replies = [
        "(words, and no call)",
        "Foxes are clever.",
        ToolCall("weather", {"city": "York"}),
        "It rains.",
    ]
    desktop, _, create = with_function_model(house, installed, *replies, *["Foxes"] * 3)
    messages = [*FOXES, create(model="luna", messages=FOXES, tools=WEATHER).choices[0].message]
    messages.append({"role": "user", "content": "Is it wet in York?"})
    messages.append(made := create(model="luna", messages=messages, tools=WEATHER).choices[0].message)
    messages.append({"role": "tool", "tool_call_id": made.tool_calls[0].id, "content": "rain"})
    assert create(model="luna", messages=messages, tools=WEATHER).choices[0].message.content == "It rains."
    for chore, stream in [
        ("### Task:\nGenerate 1-3 broad tags.", False),
        ("### Task:\nGenerate a title.\n<chat_history>\nUSER: Hi\n</chat_history>", True),
        ("Gib diesem Chat einen Titel.\nNutzer: Is it wet in York?\nKI: It rains.", False),
    ]:
        list(create(model="luna", messages=[{"role": "user", "content": chore}], stream=stream))
    turns = list(desktop.history.turns())
    assert [each.reply for each in turns] == ["Foxes are clever.", "It rains."]
    assert turns[0].conversation == turns[1].conversation and turns[1].tokens
    assert desktop.training.exported().turns == 1, "the tool's result was not saved"


def test_a_small_model_sees_a_clients_tools_only_when_it_wants_one_and_then_the_nearest(house, installed):
    many = [
        {"type": "function", "function": {"name": f"edit_{n}", "description": "Edit a note."}}
        for n in range(30)
    ]
    replies = ["Foxes are clever.", ToolCall("weather", {"city": "York"})]
    _, model, create = with_function_model(house, installed, *replies, parameters=3 * 10**9, odds={"no": 1})
    assert create(model="luna", messages=FOXES, tools=many + WEATHER).choices[0].message.content == replies[0]
    model.odds, asked = {"yes": 1}, [{"role": "user", "content": "What is the weather in York?"}]
    assert create(model="luna", messages=asked, tools=many + WEATHER).choices[0].message.tool_calls
    assert [len(each.tools) for each in model.requests] == [0, 4]
    assert "weather" in [each.name for each in model.requests[1].tools]
