import math
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from app.bench.contenders import SAMPLERS
from app.bench.llama_server import Served
from engine import InputError, LinkError, ModelError, Options, Unmeasured
from engine.inference.chunks import Chunks
from engine.inference.seam import Called, ChatMessage, Said, Sampling, Thought, ToolCall, ToolSpec, Wrote
from engine.inference.served import ServedModel
from engine.inference.served_request import Dialect
from engine.models.servers import Server
from engine.prompt.questions import question
from tests.conftest import Talk, provided
from tests.documents import files_holding
from tests.engine.inference.asking import ASK, write
from tests.model_servers import running_llama_server, slow_to_hang_up, streaming, without_probabilities
from tests.scripted import answer, call


def test_a_turn_on_llama_server_is_measured_and_says_where_it_ran(house, llama_server):
    luna = house.device("Pixel")
    assert luna.models.use(f"{llama_server}/v1/chat/completions").name == f"{llama_server}/v1"
    turn = Talk(luna)("Tell me about foxes", max_tokens=8, seed=1, second_look=False)
    assert (turn.model, f"http://{turn.device}") == (f"{llama_server}/v1", llama_server)
    assert len(turn.tokens) == 8 and 0 < turn.confidence < 1 and turn.usage.prompt_tokens > 20
    doubt = next(
        at for at, token in enumerate(turn.tokens) if token.alternatives and token.alternatives[0].text
    )
    again = luna.continue_from(turn.id, doubt, 0, Options(max_tokens=3)).wait()
    assert again.tokens[doubt].picked and len(again.tokens) > doubt + 1


def test_a_connection_is_not_used_again_after_a_stream(llama_server):
    with (
        slow_to_hang_up(llama_server) as url,
        closing(ServedModel(Server.read(url), "", 512, threading.Event())) as model,
    ):
        assert write(model, replace(ASK, max_tokens=2))[0] and model.count(ASK) > 5


def test_the_benchmark_times_a_reply_that_llama_server_cannot_parse(llama_server):
    served = Served(llama_server, 0, dict.fromkeys(SAMPLERS, 0) | {"max_tokens": 6, "repeat_penalty": 1})
    served._options |= {"logit_bias": [[218, 100]]}  # the starter's token for the lone byte 0x80
    seconds, reply, tokens = served.say([{"role": "user", "content": "Hello there"}])
    assert seconds > 0 and reply == "" and tokens > 1


def test_llama_server_makes_a_call_and_still_gives_probabilities_with_tools(starter):
    template = provided("LUNA_TEST_FIXTURES") / "Qwen-Qwen2.5-7B-Instruct.jinja"
    choice = {"type": "object", "properties": {"city": {"enum": ["York"]}}, "required": ["city"]}
    request = replace(ASK, tools=(ToolSpec("weather", "The weather.", choice),))
    with (
        running_llama_server(starter, "--chat-template-file", template) as url,
        closing(ServedModel(Server.read(url), "", 512, threading.Event())) as model,
    ):
        assert model.abilities.calls_tools and write(model, replace(request, may_call=False, max_tokens=3))[0]
        made = ToolCall("weather", {"city": "York"})
        # The tiny model knows no tools, but it copies what it has seen.
        ask = ChatMessage("user", "Weather?")
        shown = (ask, ChatMessage("assistant", "", calls=(made,))) * 3
        asked = replace(
            request, must_call="weather", max_tokens=40, messages=(*shown, ask), sampling=Sampling(0)
        )
        assert Called(made) in list(model.generate(asked, threading.Event()))


def test_without_probabilities_she_says_so_and_invents_none(house, llama_server):
    luna = house.device("Pixel")
    with without_probabilities(llama_server, key="sesame") as url:
        with pytest.raises(LinkError, match="wants a key"):
            luna.models.use(url)
        with pytest.raises(ModelError, match="It has: embed, tiny:latest"):
            luna.models.add_server(f"{url}#huge", "sesame")
        luna.models.use(luna.models.add_server(f"{url}#tiny", "sesame").name)
        talk = Talk(luna)
        reply = talk.send("Who wrote Dracula?", max_tokens=8, seed=1)
        turn = reply.wait()
        assert turn.reply == "".join(each.text for each in reply if isinstance(each, Unmeasured)) != ""
        assert (turn.tokens, turn.confidence, turn.risk, turn.hedged) == ((), None, None, False)
        assert "gave no probabilities" in talk("how sure were you?").reply
    assert files_holding(luna.paths.home, "sesame") == ["keys.json"]
    luna.unload()
    with pytest.raises(LinkError, match="No model server answers"):
        talk("And Frankenstein?")
    luna.models.remove(f"{url}#tiny")
    assert luna.models.current() is None and files_holding(luna.paths.home, "sesame") == []


def test_thinking_and_tools_come_through_a_server_that_is_not_llama_cpps(
    house, installed, scripted, monkeypatch
):
    said = ["Hm.\n</think>\n\nHi"] * 2 + [
        call("qwen3.5", "calculate", expression="6*7"),
        answer("qwen3.5", "It is 42."),
    ]
    model = scripted("qwen3.5", *said)
    desktop = house.desktop(installed, load=lambda *_: model.lent())
    monkeypatch.setenv("LUNA_SERVER_KEY", desktop.links.tokens.create("test")[1])
    turn = Talk(house.device("Pixel"))(
        "Ponder the answer to everything", model=f"{desktop.server.listening.local_url}#plain"
    )
    assert (turn.reply, turn.tools[0].result, turn.rounds[0].thinking) == ("It is 42.", "42", "Hm.")
    assert turn.confidence > 0.9 and model.requests[-1].messages[-1] == ChatMessage(
        "tool", "42", tool="calculate"
    )


@pytest.mark.parametrize(
    "url", ["http://", "http://a:b@localhost:9", "http://localhost:9/v1?key=1", "http://localhost:port"]
)
def test_a_bad_address_is_refused(house, url):
    with pytest.raises(InputError, match="address"):
        house.device("Pixel").models.use(url)


def chunk(text, *measured, part="content"):
    odds = [{"token": "", "bytes": list(piece), "logprob": math.log(p)} for piece, p in measured]
    return {"choices": [{"delta": {part: text}, "logprobs": {"content": odds}}]}


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        ([chunk("ab", (b"a", 0.5), (b"b", 0.25))], [("a", 0.5), ("b", 0.25)]),
        ([chunk("", (b"\xc3", 0.25)), chunk("é", (b"\xa9", 0.5))], [("é", 0.25)]),
        ([chunk("", (b"<", 0.25)), chunk("<3", (b"3", 0.5))], [("<", 0.25), ("3", 0.5)]),
        ([chunk("a", (b"a", 0.5)), chunk("\n\nb", (b"b", 0.25))], [("a", 0.5), ("\n\nb", 0.25)]),
        ([chunk("a", (b"a", 0.5)), chunk("word b", (b"b", 0.25))], [("a", 0.5), ("word b", None)]),
        (
            [chunk("hm", (b"hm", 0.5), part="reasoning"), chunk("k", (b"</think>", 1), (b"k", 0.25))],
            ["hm", ("k", 0.25)],
        ),
        ([chunk("<think>hm</th"), chunk("ink>a")], ["hm", ("a", None)]),
    ],
)
def test_text_is_matched_with_its_probabilities(chunks, expected):
    reader = Chunks(ASK, 0)
    events = [event for each in chunks for event in reader.feed(each)]
    shapes = {
        Said: lambda e: (e.token.text, round(e.token.p, 6)),
        Wrote: lambda e: (e.text, None),
        Thought: lambda e: e.text,
    }
    assert [shapes[type(event)](event) for event in events] == expected


def test_llama_server_is_asked_which_spans_are_its_control_tokens(llama_server):
    with closing(ServedModel(Server.read(llama_server), "", 512, threading.Event())) as model:
        asked = replace(ASK, messages=(ChatMessage("user", "a <repo_name> in a <div>"),))
        sent = model._dialect.body(asked, 0)["messages"][0]["content"]
        assert sent == "a <\u200brepo_name> in a <div>" and model._tokens(sent, True) == model._tokens(
            sent, False
        )


@pytest.mark.parametrize(
    ("pieces", "thinking", "reply"),
    [
        (["sum", "</th", "ink>4"], "sum", "4"),
        (["<thin", "king>a</thinking>Hi"], "a", "Hi"),
        (
            ["<|channel|>analysis<|message|>a<|end|><|start|>assistant<|chan", "nel|>final<|message|>Hi"],
            "a",
            "Hi",
        ),
        (["one\u2028", "two\x85three"], "", "one\u2028two\x85three"),
        (
            [
                [{"type": "thinking", "thinking": [{"type": "text", "text": "a"}]}],
                [{"type": "text", "text": "Hi"}],
            ],
            "a",
            "Hi",
        ),
    ],
    ids=["closing tag alone", "another tag", "channels", "line separators", "parts"],
)
def test_streams_as_other_servers_send_them(house, pieces, thinking, reply):
    with streaming(pieces) as (url, _):
        (luna := house.device("Pixel")).models.use(url)
        sent = luna.send("Tell me about foxes")
        turn = sent.wait()
    assert (turn.rounds[-1].thinking, turn.reply, sent.thinking) == (thinking, reply, thinking)


def test_a_server_gets_one_system_message_and_is_asked_for_no_more_than_its_window_holds():
    roles = ("system", "system", "user", "assistant", "system", "user")
    request = replace(ASK, messages=tuple(ChatMessage(each, "word " * 50) for each in roles), max_tokens=4096)
    with (
        streaming(["Hi"], max_model_len=4096) as (url, bodies),
        closing(ServedModel(Server.read(url), "", 512, threading.Event())) as model,
    ):
        list(model.generate(request, threading.Event()))
    assert [each["role"] for each in bodies[-1]["messages"]] == ["system", "user", "assistant", "user"]
    assert 3000 < bodies[-1]["max_tokens"] <= 4096 - 300


def test_ollama_is_held_to_the_words_of_a_question_but_not_to_what_follows_them():
    asked, ollama = question("wanted"), Dialect("ollama", "any")
    schema = ollama.body(asked.request("hi"), 0)["response_format"]["json_schema"]["schema"]
    assert schema == {"type": "string", "enum": ["Label: yes", "Label: no"]}
    assert "response_format" not in ollama.body(asked.going_on("hi", "yes", 9), 0)
    assert "response_format" not in Dialect("llamacpp", "any").body(asked.request("hi"), 0)
