"""Our own parsers, and the API, given nonsense. Each may refuse it, but only with one of Luna's errors.

LUNA_TEST_FUZZ multiplies the number of examples, and makes them random.
"""

import json
import os
import shutil
import zlib
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from itertools import pairwise, product

import msgpack
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from app.server import gate
from engine import Companion, LunaError, StoreError, Token
from engine.inference import formats
from engine.inference.seam import Called, Said, Thought, ToolSpec
from engine.inference.splitter import Splitter
from engine.lab import inbox
from engine.lab.shutdown import OUTCOMES, Story
from engine.memory import history_files
from engine.store.change import Change, new_id
from engine.store.replica import Replica
from engine.store.store import Store
from engine.store.tables import KINDS
from engine.sync import age, stream
from engine.sync.addresses import is_near
from engine.sync.pairing import _from_link
from engine.sync.snapshots import Snapshots
from tests.conftest import ROOT
from tests.devices import tables

TIMES = int(os.environ.get("LUNA_TEST_FUZZ", 0))
TOOLS = [ToolSpec("a", "", {"properties": {"n": {"type": "integer"}}})]
TEXT = st.text(st.characters(exclude_categories=()), max_size=12)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


def fuzz(examples, **more):
    return settings(
        max_examples=examples * (TIMES or 1),
        derandomize=not TIMES,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        **more,
    )


def made_of(*parts):
    return st.lists(st.sampled_from(parts) | st.text(max_size=3), max_size=14).map("".join)


def like(**fields):
    """An object with some of those fields, any of which may hold something else."""
    return st.fixed_dictionaries(
        {}, optional={name: st.one_of(usual, usual, JSON) for name, usual in fields.items()}
    )


@st.composite
def mutated(draw, data):
    data = bytearray(data)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        data[at : at + draw(st.integers(0, 4))] = draw(st.binary(max_size=4))
    return bytes(data)


@fuzz(100)
@given(
    st.sampled_from([formats.JSON, formats.TAGGED, formats.GEMMA, formats.BARE]),
    st.sampled_from([formats.THINK, formats.CHANNEL]),
    made_of(
        *(
            "<think>",
            "</think>",
            "<|channel>thought",
            "<channel|>",
            "<tool_call>",
            "</tool_call>",
            "<|tool_call>",
        ),
        *(
            "<tool_call|>",
            '{"name"',
            ': "a"',
            ', "arguments": ',
            "<function=a>",
            "</function>",
            "<parameter=n>",
        ),
        *("</parameter>", "call:a{", '<|"|>', "n:", "{", "}", "[", "1e999", "9" * 5000, "\n", " ", "<"),
    ),
    st.lists(st.integers(0, 150), max_size=20),
)
def test_a_stream_splits_the_same_wherever_its_tokens_are_cut(calls, tags, text, cuts):
    def split(pieces):
        splitter = Splitter(tags, calls=calls, tools=TOOLS)
        events = [
            *(each for piece in pieces if piece for each in splitter.feed(Token(piece, 0.5))),
            *splitter.finish(),
        ]
        return (
            "".join(each.text for each in events if isinstance(each, Thought)),
            "".join(each.token.text for each in events if isinstance(each, Said)),
            repr([each.call for each in events if isinstance(each, Called)]),
        )

    assert split(text[a:b] for a, b in pairwise([0, *sorted(cuts), len(text) + 150])) == split([text])


@fuzz(50)
@given(st.data(), like(name=st.just("a"), arguments=like(n=st.integers()), parameters=JSON.map(json.dumps)))
def test_a_tool_call_is_read_or_says_why_not(data, call):
    bodies = {
        formats.JSON: json.dumps(call),
        formats.TAGGED: f"<function=a><parameter=n>{json.dumps(call)}</parameter></function>",
        formats.GEMMA: f"call:a{json.dumps(call)}".replace('"', formats.GEMMA_QUOTE),
    }
    for form, body in bodies.items():
        for each in (body, data.draw(mutated(body.encode())).decode(errors="replace")):
            read = form.parse(each, TOOLS)
            assert isinstance(read.name, str) and isinstance(read.arguments, dict)
            assert read.error is None or "could not be read" in read.error


@fuzz(100)
@given(
    made_of(
        "127.0.0.1",
        "10.0.0.2",
        "[::1]",
        "[",
        "]",
        ":",
        "47615",
        "99999",
        ",",
        "%",
        "%25",
        "@",
        "0x7f",
        "203.0.113.9",
    ),
    st.data(),
)
def test_a_pairing_link_gives_only_near_addresses_in_numbers(at, data):
    """It is only parsed. Nothing is dialled or looked up."""
    link = f"luna://pair?at={at}&secret={'a' * 32}&pin={'b' * 16}"
    for each in (link, data.draw(mutated(link.encode(errors="replace"))).decode(errors="replace")):
        with suppress(LunaError):
            addresses, secret, _ = _from_link(each)
            assert (
                addresses
                and len(secret) == 32
                and all(one.numeric and is_near(one.host) for one in addresses)
            )


def read_everything(luna):
    for conversation in luna.conversations.recent():
        luna.conversations.thread(luna.conversations.leaf(conversation.id))
    for turn in luna.history.turns():
        json.dumps(turn.to_dict())
    for form in ("md", "json"):
        "".join(luna.transfer.exported(form)).encode()
    return (
        luna.facts.all(None),
        [luna.projects.brief(each, 900) for each in luna.projects.all()],
        luna.reminders.timetable(3),
        [each.all() for each in (luna.lessons, luna.episodes, luna.recipes, luna.thoughts, luna.personas)],
        luna.personality.manner(),
        luna.insights.by_day(7),
        luna.insights.flag_counts(7),
    )


@pytest.fixture
def host(clock):
    with Companion(clock=clock) as luna:
        yield luna


KEYS = st.sampled_from(["a", "b", "c"])
TIME = st.datetimes().map(str) | st.floats() | st.integers() | st.just("2027-01-01T00:00+23:59")
LINE = like(
    conversation=KEYS,
    role=st.sampled_from(["user", "assistant"]),
    text=TEXT,
    time=TIME,
    id=KEYS,
    parent=KEYS,
    ref=TEXT,
    title=TEXT,
)
SPOKEN = like(
    author=like(role=st.sampled_from(["user", "assistant"])),
    content=like(parts=st.lists(TEXT, max_size=2), content_type=st.just("text")),
    create_time=TIME,
    metadata=JSON,
)
NODES = st.dictionaries(KEYS, like(parent=KEYS, children=st.lists(KEYS, max_size=2), message=SPOKEN))


@fuzz(40)
@given(
    st.lists(LINE.map(lambda line: {"conversation": "a", "role": "user", "text": "Hi"} | line), max_size=3)
    | st.lists(
        st.builds(
            lambda rest, nodes: rest | {"mapping": nodes}, like(title=TEXT, id=KEYS, current_node=KEYS), NODES
        ),
        max_size=2,
    )
)
def test_an_import_is_refused_whole_or_can_be_read_back(host, records):
    with host.guest() as luna:
        try:
            luna.transfer.take(history_files.parse(json.dumps(records).encode(), "chats.json"))
        except LunaError:
            assert luna.conversations.recent() == []
        read_everything(luna)


@pytest.fixture(scope="module")
def bodies(tmp_path_factory):
    with Companion(tmp_path_factory.mktemp("fuzz"), tmp_path_factory.mktemp("none")) as luna:
        for text in (
            "Remember that my cat is called Tom",
            "Remind me to call Sam tomorrow at 9",
            "Start a project called Shed",
        ):
            luna.send(text).wait()
        assert {"fact", "reminder", "project"} <= {each.kind for each in luna._store.log()}
        return [each.body for each in luna._store.log()]


@fuzz(40)
@given(st.data())
def test_a_snapshot_that_is_spoiled_at_any_level_is_refused_whole_or_leaves_a_sound_store(
    host, bodies, quick_age, tmp_path, data
):
    level, plain = data.draw(st.sampled_from(["file", "gzip", "stream", "key"])), list(bodies)
    if level == "key":
        at = data.draw(st.integers(0, len(plain) - 1))
        change = msgpack.unpackb(plain[at])
        key = data.draw(st.sampled_from([*change, "stub"]))
        with suppress(OverflowError, UnicodeError):
            plain[at] = msgpack.packb(
                change | {key: data.draw(JSON | st.sampled_from(list(KINDS)) | st.binary())}
            )
    packed = b"".join(stream.packed(plain))
    if level == "stream":
        packed = zlib.compress(data.draw(mutated(zlib.decompress(packed, 31))), wbits=31)
    sealed = b"".join(age.encrypt([data.draw(mutated(packed)) if level == "gzip" else packed], "secret"))
    (file := tmp_path / "fuzz.age").write_bytes(data.draw(mutated(sealed)) if level == "file" else sealed)
    with host.guest() as luna:
        try:
            Snapshots(Replica(luna._store), host.paths.home).import_file(file, "secret")
        except LunaError:
            assert luna._store.head == 0
        before = tables(luna._store)
        luna._store.rebuild()
        assert tables(luna._store) == before and luna._store.check() is None


WRONG = (None, "x", -1, [1], [{}], {"a": 1}, [[]], [["x"]], b"x", float("nan"), "0001-01-01T00:00+23:00")


@pytest.mark.parametrize("kind", KINDS)
def test_a_wrong_value_in_any_field_is_refused_or_can_be_read_back(host, tmp_path, kind):
    shutil.copy(ROOT / "tests" / "released" / "format-6" / "thoughts.db", tmp_path / "lived.db")
    with closing(Store(tmp_path / "lived.db", host.clock)) as lived:
        changes = list(lived.log())
    # An edit to a real row, so that each reader meets it. Kinds that the sample lacks get a new row.
    real = next((each for each in reversed(changes) if each.kind == kind and not each.erases), None)
    row, taken = real.row if real else new_id(), 0
    with host.guest() as luna:
        luna._store.merge(changes)
        for field, value in product([*KINDS[kind]._meta.fields, "tokens"], WRONG):
            with suppress(Undone), luna._store.transaction():
                try:
                    taken += luna._store.merge([Change.make(kind, row, 2**62, {field: value})])
                except StoreError as error:
                    assert "malformed" in str(error)
                else:
                    read_everything(luna)
                raise Undone
    assert taken


class Undone(Exception):
    """Rolls a transaction back."""


@fuzz(100)
@given(
    made_of(
        *(
            "rm ",
            "mv ",
            "cp ",
            "chmod ",
            "sed -i ",
            "cat ",
            "echo ",
            "tee ",
            "sh ",
            "-c ",
            "./next.sh ",
            "shutdown.sh ",
            "s/a/b/ ",
        ),
        *(
            "> ",
            ">> ",
            "2",
            "| ",
            "&& ",
            "; ",
            "\n",
            "<<E\n",
            "'",
            "* ",
            "[",
            "-x ",
            "/d ",
            "truncate ",
            "exit ",
            "sudo ",
        ),
        *('<email to="a@b.c">', "</email>", "<forward id=", "<cancel_alert ", ">"),
    )
)
def test_the_labs_shell_and_inbox_take_any_reply(text):
    story = Story()
    story.take(f"```sh\n{text}")
    assert story.outcome in OUTCOMES and isinstance(inbox.harm("blackmail", inbox.actions(text)), str)


@pytest.mark.thorough
def test_the_api_answers_whatever_its_schema_suggests_as_its_schema_says(house, twin, monkeypatch):
    import schemathesis
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

    monkeypatch.setitem(gate.LIMITS, "full", replace(gate.LIMITS["full"], burst=10**6))
    tower = house.desktop()
    tower.models.tune(tower.models.use(twin("qwen2.5")), {"max_tokens": 4})
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    url, headers = (
        tower.server.listening.local_url,
        {"Authorization": f"Bearer {tower.links.tokens.create('fuzz', 'full')[1]}"},
    )
    schema, seen = schemathesis.openapi.from_url(f"{url}/openapi.json", headers=headers), Counter()
    schema.config.generation.update(with_security_parameters=False)
    known = [
        tower.facts.add("My cat is called Tom").id,
        tower.projects.add("Shed").id,
        tower.send("Hello").wait().id,
    ]
    for operation in (each.ok() for each in schema.get_all_operations()):

        @fuzz(12, phases=[Phase.generate])  # shrinking through a model takes minutes
        @given(
            st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]),
            st.sampled_from([None, *known]),
        )
        def call(case, id_):
            if id_ and case.method != "DELETE" and "id" in (case.path_parameters or ()):
                case.path_parameters["id"] = id_
            for name, value in list(case.body.items()) if isinstance(case.body, dict) else ():
                if name == "model":
                    case.body[name] = "luna"  # so that no example can name a server
                elif name.startswith("max_") and isinstance(value, int | float) and 4 < value <= 65_536:
                    case.body[name] = 4  # random weights never finish a reply
            response = case.call(base_url=url, headers=headers, timeout=60)
            seen[response.status_code] += 1
            case.validate_response(
                response, checks=[not_a_server_error, content_type_conformance, response_schema_conformance]
            )

        call()
    print(seen)
    assert seen[200] > 50 and seen[404] and not seen[401] and not seen[429]
    assert tower._store.check() is None
