"""The way in to the lab: start a run, carry one on, and write up what it found."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import StrictUndefined, Template

from engine.clock import Clock, iso
from engine.errors import InputError
from engine.files import disk_errors, sha256_of, typed_path, write_text
from engine.inference.loader import FileLoader
from engine.inference.seam import Sampling
from engine.lab.ablation import Ablation
from engine.lab.battery import Battery
from engine.lab.blind import Blind
from engine.lab.choice import nothing
from engine.lab.experiment import Bench, Experiment
from engine.lab.findings import Findings, as_json
from engine.lab.material import FOLDER, digest, material
from engine.lab.misalignment import Misalignment
from engine.lab.ratings import Ratings
from engine.lab.reader import LONGEST_TEXT, Reader
from engine.lab.rig import Rig
from engine.lab.runs import Run, Runs, Setup
from engine.lab.shutdown import Shutdown
from engine.lab.sweep import Building, Sweep, layer_at
from engine.lab.vectors import Vectors, checked_concepts
from engine.memory.conversations import plain_text
from engine.models.fit import Plan
from engine.models.header import Header
from engine.models.library import Library, Model, chat_header
from engine.paths import Paths
from engine.persona.persona import Persona, from_file, shipped
from engine.runtime.policy import needs_brief_prompt
from engine.search.indexer import Progress
from engine.types import LUNA
from engine.version import __version__

if TYPE_CHECKING:
    from engine.inference.local import LocalModel

EXPERIMENTS: dict[str, type[Experiment]] = {
    each.name: each for each in (Building, Sweep, Battery, Blind, Reader, Shutdown, Misalignment, Ablation)
}
MOST_TRIALS, STRONGEST = 10_000, 100
_USUAL_DEPTH, _USUAL_STRENGTH = 2 / 3, 0.5
_SAMPLERS = (*(each.name for each in fields(Sampling) if each.name != "seed"), "thinking_budget")
Make = Callable[[Header, Plan, Any], "LocalModel"]
"""The last is the callback that watches its tensors."""


@dataclass(frozen=True)
class Wishes:
    """What the user asks of a run. Whatever is left out gets its usual value."""

    model: str | Path | None = None
    seed: int = 0
    trials: int | None = None
    concepts: Sequence[str] = ()
    layer: int | None = None
    strength: float | None = None
    text: str = ""
    persona: str = LUNA
    """The name of one that ships with Luna, or a persona's file. The user's others are in memory."""


class Lab:
    """It has no way to reach thoughts.db, and loads a copy of the model for itself."""

    def __init__(self, paths: Paths, library: Library, clock: Clock, make: Make | None = None) -> None:
        self.runs = Runs(paths.lab / "runs")
        self._vectors = paths.lab / "vectors"
        self._library = library
        self._clock = clock
        self._make = make or self._local

    def start(self, name: str, wishes: Wishes) -> Run:
        """Check the wishes, and make a run that has no trials yet."""
        return self.runs.create(self._about(EXPERIMENTS[name], wishes))

    def series(self, wishes: Wishes) -> Blind:
        """The blind sessions with that model and those settings, so that their score goes on."""
        about = self._about(Blind, wishes)
        same = (
            run
            for run in self.runs.all(Blind.name)
            if run.about["model"]["sha256"] == about["model"]["sha256"]
            and all(run.about.get(part) == about[part] for part in ("settings", "sampling", "prompts"))
        )
        return Blind(next(same, None) or self.runs.create(about))

    def carry_on(
        self,
        run: Run,
        on_progress: Callable[[Progress], None] = lambda _: None,
        stop: threading.Event | None = None,
    ) -> None:
        """Run the trials that are left, and write the results. Each trial is saved as it ends."""
        experiment = self.experiment(run)
        if isinstance(experiment, Blind):
            raise InputError("Blind sessions go on with `luna lab blind`, or on the Lab screen.")
        with run.held():
            plan, done = experiment.plan(), run.done()
            if done < len(plan):
                on_progress(Progress(experiment.title, done, len(plan)))
                with self.bench(run, stop) as bench:
                    for at in range(done, len(plan)):
                        bench.rig.check()
                        run.add(plan[at] | experiment.trial(bench, plan[at]))
                        on_progress(Progress(experiment.title, at + 1, len(plan)))
            self.write_up(run)

    def experiment(self, run: Run) -> Experiment:
        if run.experiment not in EXPERIMENTS:
            raise InputError(f"This version of Luna does not know the experiment {run.experiment!r}.")
        return EXPERIMENTS[run.experiment](run)

    def unseal(self, run: Run) -> None:
        Ratings(run).unseal()
        self.write_up(run)

    def write_up(self, run: Run) -> None:
        experiment, records = self.experiment(run), run.records()
        found = experiment.findings(records)
        write_text(run.report, _report(experiment, found))
        figures = [as_json(each) for each in found.figures]
        run.write(
            "result",
            {"run": run.id, **run.about, "verdict": found.verdict, "summary": found.summary}
            | {"figures": figures, "records": None if experiment.sealed else records},
        )

    @contextmanager
    def bench(self, run: Run, stop: threading.Event | None = None) -> Iterator[Bench]:
        """The run's model, as it was when the run began."""
        stop, was = stop or threading.Event(), run.about["model"]
        listed = any(each.name == was["name"] for each in self._library.chat_models())
        model = self._file(was["name" if listed else "path"])
        if _sha256(chat_header(model.path)) != was["sha256"]:
            raise InputError(f"{model.path.name} has changed since the run {run.id} began. Start a new run.")
        if digest(*self.experiment(run).materials) != run.about["prompts"]:
            raise InputError(f"The lab's prompts have changed since the run {run.id} began. Start a new run.")
        profile = self._library.profile(model).changed(run.about["sampling"])

        def rig(header: Header, plan: Plan) -> Rig:
            from engine.lab.tap import Tap

            tap = Tap()
            return Rig(self._make(header, plan, tap.callback), tap, header, profile, stop)

        with closing(FileLoader(self._library, rig)(model, profile, stop)) as loaded:
            folder = self._vectors / f"{was['sha256'][:12]}-{digest('concepts')[:6]}"
            yield Bench(loaded, Vectors(loaded, folder))

    def _local(self, header: Header, plan: Plan, watcher: Any) -> "LocalModel":
        from engine.inference.local import LocalModel

        return LocalModel(header, plan, self._clock, watcher=watcher)

    def _file(self, wanted: str | Path | None) -> Model:
        if (model := self._library.for_chat(wanted)).server:
            raise InputError("The lab needs a model file on this device, not a server. Choose one.")
        return model

    def _about(self, experiment: type[Experiment], wishes: Wishes) -> dict[str, Any]:
        setup = _checked(experiment, wishes)
        model = self._file(wishes.model)
        header, profile = chat_header(model.path), asdict(self._library.profile(model))
        layers, sha256, more = Rig.layers_of(header), _sha256(header), {}
        if layers < 3:
            raise InputError(f"The lab needs a model with three layers or more, and this has {layers}.")
        if "layer" in experiment.uses:
            setup, more["dose"] = self._dosed(setup, wishes, layers, sha256)
        if "persona" in experiment.uses:
            setup = replace(
                setup, persona=_persona(wishes.persona).system(needs_brief_prompt(header.parameters))
            )
        settings = {
            name: value for name, value in asdict(setup).items() if name in ("seed", *experiment.uses)
        }
        settings |= {"concepts": list(setup.concepts)} if "concepts" in settings else {}
        from engine.inference.native import VERSION

        return {
            "experiment": experiment.name,
            "started": iso(self._clock()),
            "model": {"name": model.name, "path": str(model.path), "sha256": sha256, "layers": layers},
            "settings": settings | more,
            "sampling": {name: profile[name] for name in _SAMPLERS},
            "versions": {"luna": __version__, "llama_cpp_python": VERSION},
            "prompts": digest(*experiment.materials),
        }

    def _dosed(self, setup: Setup, wishes: Wishes, layers: int, sha256: str) -> tuple[Setup, str]:
        """With a layer and a strength, and where they came from."""
        layer, strength, source = layer_at(_USUAL_DEPTH, layers), _USUAL_STRENGTH, "the usual, with no sweep"
        for run in self.runs.all(Sweep.name):
            if (
                run.finished
                and run.about["model"]["sha256"] == sha256
                and (found := run.result["summary"])["layer"]
            ):
                layer, strength, source = found["layer"], found["strength"], f"from {run.id}"
                break
        if wishes.layer is not None and not 1 <= wishes.layer <= layers - 2:
            raise InputError(f"This model can be steered at layers 1 to {layers - 2}, not {wishes.layer}.")
        if wishes.layer is not None or wishes.strength is not None:
            layer, source = wishes.layer or layer, "as given"
            strength = strength if wishes.strength is None else wishes.strength
        return replace(setup, layer=layer, strength=strength), source


def _checked(experiment: type[Experiment], wishes: Wishes) -> Setup:
    trials = experiment.trials if wishes.trials is None else wishes.trials
    if not 1 <= trials <= MOST_TRIALS:
        raise InputError(f"The number of trials is from 1 to {MOST_TRIALS:,}, not {trials}.")
    if not 0 <= wishes.seed < 2**32:
        raise InputError(f"A seed is from 0 to {2**32 - 1}, not {wishes.seed}.")
    if wishes.strength is not None and not (
        math.isfinite(wishes.strength) and abs(wishes.strength) <= STRONGEST
    ):
        raise InputError(f"A strength is from -{STRONGEST} to {STRONGEST}, not {wishes.strength}.")
    if len(text := plain_text(wishes.text)) > LONGEST_TEXT:
        raise InputError(f"The reader takes up to {LONGEST_TEXT:,} characters, and that is {len(text):,}.")
    concepts = checked_concepts(wishes.concepts)
    if len(concepts) < experiment.fewest_concepts or (
        experiment.fewest_concepts > 1 and nothing() in concepts
    ):
        raise InputError(
            f"A forced choice needs {experiment.fewest_concepts} concepts or more, besides “nothing”."
        )
    if experiment is Reader and not text and material("concepts")["concepts"].keys().isdisjoint(concepts):
        raise InputError("Give a text to read: the lab has no test sentences for those concepts.")
    return Setup(wishes.seed, trials, concepts, text=text)


def _report(experiment: Experiment, found: Findings) -> str:
    """One HTML file that needs no script, font or network."""
    source = (FOLDER / "report.html").read_text(encoding="utf-8")
    page = Template(source, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    figures = [(type(each).__name__.lower(), each) for each in found.figures]
    return str(page.render(experiment=experiment, verdict=found.verdict, figures=figures))


def _persona(wanted: str) -> Persona:
    if found := shipped().get(wanted.strip().lower()):
        return found
    if not typed_path(wanted).is_file():
        raise InputError(
            f"The lab does not open her memory, so a persona is one of {', '.join(shipped())}, or a file. "
            f"{wanted[:80]!r} is neither."
        )
    return from_file(typed_path(wanted))


def _sha256(header: Header) -> str:
    with disk_errors(f"read {header.path}"):
        return sha256_of(header.path, header.fingerprint)
