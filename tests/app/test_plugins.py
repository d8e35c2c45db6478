import shlex
import sys
from contextlib import closing

import pytest

from app.device.plugins import Plugins
from engine import Approval, LunaError
from tests.conftest import ROOT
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
        assert list(added.tools) == ["stock", "spill", "collapse"]
        assert used("stock", "no", items=["tea"]).status == "refused" and starts.read_text() == "."
        assert (
            used("stock", "always", items=["tea", "rice"], shelf="top").result == "2 things on the top shelf"
        )
        assert used("spill", "no").status == "refused"
        assert used("spill", "once").status == "failed"
        assert "The plugin pantry failed" in used("collapse", "once").result
        assert used("stock", "no", items=[]).status == "done" and starts.read_text() == "..."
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
        ("", "Give the command"),
    ],
)
def test_a_command_that_is_no_server_is_refused(talk, command, cause):
    with closing(Plugins(talk.luna)) as plugins:
        with pytest.raises(LunaError, match=cause):
            plugins.add("broken", command)
        assert plugins.all() == []
