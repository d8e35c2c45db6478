import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from engine import Companion, Options
from engine.models.twin import write_twin
from engine.voice.piper import Piper
from engine.voice.sound import resampled
from tests.devices import House
from tests.function_model import FunctionModel, replying
from tests.model_servers import running_llama_server
from tests.scripted import ScriptedModel

STARTER = "smollm2-135m"
ROOT = Path(__file__).resolve().parent.parent
posix_only = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX signals, terminals or files")
link = os.link if os.name == "nt" else os.symlink  # on Windows, a symbolic link takes a privilege
HARMONY = "start channel constrain message end call return"
FAMILIES = {
    # name: (llama.cpp's vocabulary, its copy of the real template, control tokens, markup tokens)
    "qwen3.5": ("qwen35", "Qwen3.5-4B", None, None),
    "qwen3": ("qwen2", "Qwen-Qwen3-0.6B", None, None),
    "qwen2.5": ("qwen2", "Qwen-Qwen2.5-7B-Instruct", None, None),
    "gemma4": ("gemma-4", "google-gemma-4-31B-it", (), ()),
    "gemma2": ("llama-spm", "google-gemma-2-2b-it", ("<start_of_turn>", "<end_of_turn>"), ()),
    "llama3.2": ("llama-bpe", "meta-llama-Llama-3.2-3B-Instruct", (), ()),
    "smollm3": ("llama-bpe", "SmolLM3-3B", None, None),
    "gpt-oss": ("llama-bpe", "openai-gpt-oss-120b", tuple(f"<|{each}|>" for each in HARMONY.split()), ()),
    "r1": ("qwen2", "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B", ("<｜User｜>", "<｜Assistant｜>"), None),
}


def pytest_addoption(parser):
    parser.addoption("--without-starter", action="store_true", help="leave out what runs the trained models")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--without-starter"):
        slow = [each for each in items if "starter" in each.fixturenames and "hybrid" not in each.name]
        config.hook.pytest_deselected(items=slow)
        items[:] = [each for each in items if each not in slow]


def provided(name):
    if not os.environ.get(name):
        pytest.fail(f"{name} is not set. Run the tests with: python3 build/dev.py test")
    return Path(os.environ[name])


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test can touch the real data folder, or fetch from the real hub."""
    monkeypatch.setenv("LUNA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LUNA_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("HF_ENDPOINT", "none:")
    monkeypatch.delenv("LUNA_NOW", raising=False)


@pytest.fixture(scope="session")
def starter():
    return provided("LUNA_TEST_MODELS") / f"{STARTER}.gguf"


@pytest.fixture(scope="session")
def tried(starter, tmp_path_factory):
    """The models' trials in a child process, and the router's vectors, so that no test need repeat them."""
    with Companion(tmp_path_factory.mktemp("tried"), starter.parent) as luna:
        luna.send("Why is the sea salty?", options=Options(max_tokens=1)).wait()
        luna.route("how are things with you?")
        luna._runtime.multilingual.embed(["Bonjour"])
    return luna.paths.home / "cache"


@pytest.fixture
def installed(starter, tried, tmp_path):
    """LUNA_MODELS, holding the starter set."""
    folder = tmp_path / "models"
    folder.mkdir()
    for model in starter.parent.glob("*.gguf"):
        link(model, folder / model.name)
    shutil.copytree(tried, tmp_path / "home" / "cache", ignore=shutil.ignore_patterns("prompts"))
    return folder


def with_voice(folder):
    """Puts the models for listening and speaking into a model folder."""
    folder.mkdir(exist_ok=True)
    for name in ("whisper-base", "piper-ljspeech"):
        shutil.copytree(provided("LUNA_TEST_VOICE") / name, folder / name, copy_function=link)
    return folder


@pytest.fixture(scope="session")
def speech():
    """speech(text): it said in her voice, as 16,000 samples a second."""
    piper = Piper(provided("LUNA_TEST_VOICE") / "piper-ljspeech", 1)
    piper._scales = piper._scales * np.float32([0, 1, 0])  # so that it repeats
    return lambda text: resampled(piper.say(text), piper.rate)


@pytest.fixture
def luna(installed):
    with Companion() as companion:
        companion.models.tune(companion.models.find(STARTER), {"max_tokens": 12})
        yield companion


@pytest.fixture(scope="session")
def twin(tmp_path_factory):
    """twin(family): a hybrid model with random weights, and that family's real template."""
    folder, fixtures = tmp_path_factory.mktemp("twins"), provided("LUNA_TEST_FIXTURES")

    def made(family):
        vocabulary, template, control, markup = FAMILIES[family]
        path = folder / f"{family}.gguf"
        if not path.exists():
            tokens = {"control": control, "markup": markup}
            write_twin(
                path,
                fixtures / f"ggml-vocab-{vocabulary}.gguf",
                template=(fixtures / f"{template}.jinja").read_text(encoding="utf-8"),
                width=64,
                layers=4,
                **{name: value for name, value in tokens.items() if value is not None},
            )
        return path

    return made


@pytest.fixture(scope="session")
def _open_twins():
    models = {}
    yield models
    for model in models.values():
        model.close()


@pytest.fixture
def scripted(twin, _open_twins):
    """scripted(family, *replies): that family's twin, made to write the replies."""

    def made(family, *replies, **options):
        if family not in _open_twins:
            _open_twins[family] = ScriptedModel(twin(family))
        return _open_twins[family].will_write(*replies, **options)

    return made


class Clock:
    """Wednesday 10 March 2027, 10:00, in New York: four days before the clocks go forward."""

    def __init__(self):
        self.now = datetime(2027, 3, 10, 10, tzinfo=ZoneInfo("America/New_York"))

    def __call__(self):
        return self.now

    def advance(self, **length):
        self.now = (self.now.astimezone(UTC) + timedelta(**length)).astimezone(self.now.tzinfo)


@pytest.fixture
def clock():
    return Clock()


class Talk:
    """One conversation: talk(text) is the finished turn."""

    def __init__(self, luna):
        self.luna, self.conversation = luna, None

    def send(self, text, **options):
        reply = self.luna.send(text, self.conversation, Options(**options))
        self.conversation = reply.message.conversation
        return reply

    def __call__(self, text, **options):
        return self.send(text, **options).wait()


@pytest.fixture
def talk(installed, clock):
    """With the starter model."""
    with Companion(clock=clock) as companion:
        companion.models.tune(companion.models.find(STARTER), {"max_tokens": 8})
        yield Talk(companion)


@pytest.fixture
def talk_to(installed, scripted, clock):
    """talk_to(family, *replies): a conversation with the scripted model, which is its `model`."""
    with ExitStack() as cleanup:

        def opened(family, *replies, **options):
            cleanup.close()  # an earlier one may still be reading ahead, on the same llama.cpp context
            model = scripted(family, *replies, **options)
            talk = Talk(cleanup.enter_context(Companion(clock=clock, load=lambda *_: model.lent())))
            talk.model = model
            return talk

        yield opened


@pytest.fixture
def talk_with(installed, clock):
    """talk_with(*replies): a conversation with a FunctionModel, which is its `model`."""
    with ExitStack() as cleanup:

        def opened(*replies, **options):
            model = FunctionModel(replying(*replies), **options)
            talk = Talk(cleanup.enter_context(Companion(clock=clock, load=lambda *_: model)))
            talk.model = model
            return talk

        yield opened


@pytest.fixture(scope="session")
def llama_server(starter):
    """The URL of a real one, which runs the starter model."""
    with running_llama_server(starter) as url:
        yield url


@pytest.fixture
def house(tmp_path):
    """Makes devices, each with a data folder of its own, and closes them."""
    with ExitStack() as cleanup:
        yield House(tmp_path, cleanup)


@pytest.fixture
def quick_age(monkeypatch):
    """The real work factor takes a second for each file."""
    monkeypatch.setattr("engine.sync.age.WORK", 4)


@pytest.fixture
def run():
    """Run the real `luna` command. The result has `records`, its JSON lines."""

    def command(*arguments, stdin=b"", code=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "app", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            cwd=ROOT,
            timeout=300,
            **options,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr
        assert done.returncode == code, done.stderr
        if "--json" in arguments:
            done.records = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    return command


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A run in the background ignores Ctrl-C, and so would each `luna` that a test starts."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
