import shlex
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from app.device.mcp_client import split_command
from app.device.plugins import Plugins
from engine import Approval, LunaError
from tests.conftest import ROOT
from tests.devices import eventually
from tests.documents import files_holding
from tests.scripted import call

COMMAND = shlex.join([sys.executable, str(ROOT / "tests" / "plugin_server.py")])


def test_a_real_server_runs_only_once_allowed_and_its_faults_cost_no_turn(talk_to, tmp_path):
    talk, starts = talk_to("qwen2.5"), tmp_path / "starts"

    def used(tool, choice, **arguments):
        talk.model.will_write(call("qwen2.5", f"pantry_{tool}", **arguments), "Done.")
        reply = talk.send("See to the pantry.", can_ask=True)
        for event in reply:
            if isinstance(event, Approval):
                event.answer(choice)
        return reply.wait().tools[0]

    with closing(Plugins(talk.luna)) as plugins:
        added = plugins.add("Pantry", f"STARTS={shlex.quote(str(starts))} {COMMAND}")
        assert list(added.tools) == ["stock", "spill", "collapse", "recipe"]
        assert used("stock", "no", items=["tea"]).status == "refused" and starts.read_text() == "."
        assert (
            used("stock", "always", items=["tea", "rice"], shelf="top").result == "2 things on the top shelf"
        )
        assert used("spill", "no").status == "refused"
        assert used("spill", "once").status == "failed"
        assert "The plugin pantry failed" in used("collapse", "once").result
        assert used("stock", "no", items=[]).status == "done" and starts.read_text() == "..."
        assert used("recipe", "once").result == "Boil it." and starts.read_text() == "..."
        plugins.switch("pantry", "spill", False)
        assert "pantry_spill" not in talk.luna.tools.offered()
        plugins.remove("pantry")
    assert talk.luna.tools.always_allowed() == {} and "pantry_stock" not in talk.luna.tools.offered()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-program-here", "no such program"),
        (f"{shlex.quote(sys.executable)} -c pass", "could not start"),
        ("'open", "quotation"),
        ("https:///mcp", "Give one address"),
        ("", "Give the command"),
    ],
)
def test_a_command_that_is_no_server_is_refused(talk, command, cause):
    with closing(Plugins(talk.luna)) as plugins:
        with pytest.raises(LunaError, match=cause):
            plugins.add("broken", command)
        assert plugins.all() == []


@contextmanager
def over_http(port):
    with subprocess.Popen([*shlex.split(COMMAND), str(port), "Otter7Lamp"]) as server:

        def listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            eventually(listening)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            server.kill()


def stock(luna):
    caller = SimpleNamespace(allow=lambda *_: None, stop=threading.Event())
    return luna.tools.offered()["pantry_stock"].run(caller, {"items": ["tea"]})


def test_one_at_an_address_is_called_with_its_key_even_after_it_restarts(house):
    luna = house.device("Tower")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with closing(Plugins(luna)) as plugins:
        with over_http(port) as url:
            with pytest.raises(LunaError, match="wants a key"):
                plugins.add("pantry", url)
            plugins.add("pantry", f"X-Api-Key=Otter7Lamp {url}")
            assert stock(luna) == "1 things on the None shelf"
        with over_http(port):
            assert stock(luna) == "1 things on the None shelf"
        assert files_holding(luna.paths.home, "Otter7Lamp") == ["keys.json"]
        plugins.remove("pantry")
    assert files_holding(luna.paths.home, "Otter7Lamp") == []


def test_the_command_of_a_format_6_plugin_moves_to_the_keys(house):
    luna, tool = (
        house.device("Tower"),
        {"name": "stock", "about": "", "schema": {"properties": {}}, "on": True},
    )
    luna.settings.set("plugins", {"pantry": {"command": f"KEY=Otter7Lamp {COMMAND}", "tools": [tool]}})
    with closing(Plugins(luna)):
        assert stock(luna) == "1 things on the None shelf"
    assert files_holding(luna.paths.home, "Otter7Lamp") == ["keys.json"]


def test_an_address_on_the_internet_needs_https():
    with pytest.raises(LunaError, match="Use https"):
        split_command("http://plugin.invalid/mcp")
