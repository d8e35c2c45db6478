"""Builds every part, once, in order, and hands each only what it needs."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from engine.behaviour import Behaviour
from engine.calibration.calibrate import Calibrate
from engine.clock import Clock
from engine.eraser import Eraser
from engine.files import is_full
from engine.guest import GuestMode
from engine.inference.loader import Loader
from engine.inference.saved import make_room
from engine.intents.commands.learning import LearningCommands
from engine.intents.example_classifier import ExampleClassifier
from engine.intents.router import Router
from engine.intents.safety.classifier import DangerClassifier
from engine.memory.actions import Actions
from engine.memory.archive import Archive
from engine.memory.conflicts import Conflicts
from engine.memory.conversations import Conversations
from engine.memory.episodes import Episodes
from engine.memory.fact_doubts import FactDoubts
from engine.memory.facts import Facts
from engine.memory.history import History
from engine.memory.insights import Insights
from engine.memory.lessons import Lessons
from engine.memory.projects import Projects
from engine.memory.recipes import Recipes
from engine.memory.reminders import Reminders
from engine.memory.summaries import Summaries
from engine.memory.thoughts import Thoughts
from engine.memory.transfer import Transfer
from engine.memory.unread import Unread
from engine.models.install import Progress
from engine.models.library import Library, Model
from engine.notes.attachments import Attachments
from engine.notes.copies import Copies
from engine.notes.folders import Folders
from engine.notes.notes import Notes
from engine.notes.quotes import Quotes
from engine.paths import Paths
from engine.persona.ambient import Ambient
from engine.persona.personality import Personality
from engine.persona.personas import Personas
from engine.persona.situation import Situation
from engine.prompt.context import Briefer
from engine.prompt.guidance import Guidance
from engine.prompt.history import HistoryReader
from engine.prompt.past_chats import PastChats
from engine.prompt.recall import Recall, given_notes
from engine.reflection.learn_facts import FactLearner
from engine.reflection.outreach import Outreach
from engine.reflection.pauses import Pauses
from engine.reflection.private_questions import PrivateQuestions
from engine.reflection.reflection import Reflection
from engine.reflection.training_data import TrainingData
from engine.runtime.fits import Fits
from engine.runtime.loaded_model import Load, LoadedModel
from engine.runtime.model_host import ModelHost
from engine.runtime.model_selector import ModelSelector
from engine.runtime.scheduler import Scheduler
from engine.search.database import Database, Shelf
from engine.search.hybrid import Search
from engine.search.index import Index
from engine.search.indexer import Indexer, Source
from engine.search.models import Embeddings, MultilingualEmbeddings, Reranking
from engine.search.ranking import Ranking
from engine.settings import Settings
from engine.store.backup import Backup
from engine.store.recovery import Recovery
from engine.store.replica import Replica
from engine.store.store import Store
from engine.store.upkeep import Upkeep
from engine.sync.arrivals import Arrivals
from engine.sync.auto_sync import AutoSync
from engine.sync.copy_models import copy_models
from engine.sync.desktop import Desktop
from engine.sync.devices import Devices
from engine.sync.folder import SyncFolder
from engine.sync.identity import Identity
from engine.sync.notes import SharedNotes
from engine.sync.snapshots import Snapshots
from engine.sync.tokens import Tokens
from engine.tools.facts import FactTools
from engine.tools.introspection import Introspection
from engine.tools.lookups import Lookups
from engine.tools.projects import ProjectTools
from engine.tools.tool import tool
from engine.tools.toolbox import OWN, Toolbox
from engine.turn.answer_without_model import AnswerWithoutModel
from engine.turn.between_turns import BetweenTurns
from engine.turn.cache_side_prompts import CacheSidePrompts
from engine.turn.checks import invented_details, misreports
from engine.turn.checks.allergens import WarnOfAllergens
from engine.turn.checks.ask_about_facts import AskAboutFacts
from engine.turn.checks.citations import Citations
from engine.turn.checks.claimed_actions import ClaimedActions
from engine.turn.checks.crisis_advice import CrisisAdvice
from engine.turn.checks.hedge import Hedge
from engine.turn.checks.mark_shaky import MarkShaky
from engine.turn.checks.offer_to_keep_steps import OfferToKeepSteps
from engine.turn.checks.retry_bad_answer import RetryBadAnswer
from engine.turn.checks.verify_with_tools import VerifyWithTools
from engine.turn.checks.vote import Vote
from engine.turn.estimate_risk import EstimateRisk
from engine.turn.find_need import FindNeed
from engine.turn.generator import Generator
from engine.turn.pipeline import Pipeline
from engine.turn.read_attachments import ReadAttachments
from engine.turn.read_chat_ahead import ReadChatAhead
from engine.turn.read_while_typing import ReadWhileTyping
from engine.turn.record import Record
from engine.turn.running_replies import RunningReplies
from engine.turn.tool_loop import ToolLoop
from engine.turn.turn_inputs import TurnInputs
from engine.turn.unfinished_replies import UnfinishedReplies
from engine.turn.warm_up import WarmUp
from engine.voice.voice import Voice, VoiceModels


class Runtime:
    """What belongs to the device and to no person. A guest shares it, and nothing else."""

    def __init__(self, paths: Paths, clock: Clock, load: Load | None, erasures: Callable[[], int]) -> None:
        self.paths = paths
        self.settings, self.keys = Settings(paths.settings), Settings(paths.keys)
        self.behaviour, self.guest_mode = Behaviour(self.settings), GuestMode(self.settings, clock)
        self.models = Library(paths, self.settings)
        self.embeddings, self.reranking = Embeddings(self.models), Reranking(self.models)
        self.multilingual = MultilingualEmbeddings(self.models)
        self.examples = ExampleClassifier(self.embeddings, paths.router_cache)
        self.danger = DangerClassifier(self.embeddings, paths.router_cache)
        load = load or Loader(self.models, clock, paths.prompt_cache, paths.prefix_cache, erasures)
        self.loaded_model, self.scheduler = LoadedModel(load), Scheduler()
        self.me = Identity(self.keys, paths.certificate)
        self.desktop = Desktop(self.keys, self.settings, self.me, clock, erasures)
        self.voice_models = VoiceModels(self.models)
        self.fits = Fits(paths.calibration)
        self.selector = ModelSelector(self.models, self.fits, self.loaded_model, self.desktop, self.me)
        self.calibration = Calibrate(self.models, self.fits, self.loaded_model, self.scheduler)
        self.model_host = ModelHost(
            self.models, self.fits, self.loaded_model, self.scheduler, paths.prompt_cache
        )

    def close(self) -> None:
        self.scheduler.close(lambda _: self.loaded_model.unload())
        self.desktop.close()
        self.embeddings.close()
        self.multilingual.close()
        self.reranking.close()
        self.voice_models.close()


@dataclass(frozen=True)
class Hooks:
    """All that the user's data asks of the parts that are built on it."""

    erased: Callable[..., None]
    notes_gone: Callable[[list[str], bool, bool], None]
    takes_notes: Callable[[str], bool]
    idle: Callable[[], object]
    busy: Callable[[], bool]


class UserData:
    """All that she remembers of one person. A guest's is held in memory, and starts empty."""

    def __init__(self, runtime: Runtime, store: Store, clock: Clock, hooks: Hooks, guest: bool) -> None:
        erased = hooks.erased
        switch, paths, settings = runtime.behaviour.get, runtime.paths, runtime.settings
        self.store = store
        self.index = Index(
            Database(None if guest else paths.index),
            runtime.embeddings,
            runtime.multilingual,
            lambda: switch("vectors"),
        )
        search = Search(self.index, runtime.reranking, lambda: switch("reranker") == "on")
        self.conversations = chats = Conversations(store, clock, erased)
        self.actions, self.insights = Actions(store, clock), Insights(store, clock)
        self.history = History(store, chats, self.actions)
        self.unfinished = UnfinishedReplies(None if guest else paths.unfinished, chats, self.history)
        self.facts = facts = Facts(store, clock, chats, search, erased)
        self.summaries = Summaries(store, chats, facts)
        self.projects, self.reminders = Projects(store, clock, erased), Reminders(store, clock, erased)
        learned = store, clock, facts, erased
        self.lessons, self.recipes, self.thoughts = Lessons(*learned), Recipes(*learned), Thoughts(*learned)
        self.episodes, self.archive = Episodes(*learned, chats, search, OWN), Archive(store, search, facts)
        self.unread = Unread(
            store, chats, facts, search, self.archive.feed, lambda: not guest and switch("noticing") == "on"
        )
        self.doubts = FactDoubts(store, clock, chats, facts, self.unread)
        self.personas, self.personality = Personas(store, settings, erased), Personality(store)
        self.ambient = Ambient(chats, facts)
        self.situation = Situation(clock, self.reminders, runtime.behaviour)
        self.transfer = Transfer(store, clock, chats, facts, paths.home)
        self.backup = Backup(store, paths.backups, clock)
        self.upkeep = None if guest else Upkeep(store, self.backup, runtime.behaviour, clock)
        copies = None if guest else Copies(paths.copied_notes)
        folders = Folders(
            self.index,
            None if guest else settings,
            paths.home,
            copies,
            hooks.notes_gone,
            lambda: self.indexer.pause(),
        )
        sources: dict[Shelf, Source] = {"fact": facts.finder.feed.steps, "episode": self.episodes.feed.steps}
        sources |= {"note": folders.scan, "message": self.archive.feed.steps}
        chores: list[Callable[[], object]] = [
            lambda: self.upkeep.when_due(self.indexer.give_way) if self.upkeep else None,
            hooks.idle,
        ]
        self.indexer: Indexer = Indexer(self.index, sources, store.scrub, chores, hooks.busy)
        self.notes = Notes(folders, search, self.indexer, hooks.takes_notes)
        self.quotes = Quotes(self.notes, search)
        self.attachments, self.ranking = Attachments(store), Ranking(runtime.embeddings, runtime.multilingual)


class TurnServices:
    """What answers a message."""

    def __init__(self, runtime: Runtime, data: UserData, clock: Clock, reflection: Reflection | None) -> None:
        behaviour, chats = runtime.behaviour, data.conversations
        self.tools = tools = _toolbox(runtime, data, clock, reflection)
        reflect = reflection.reflect_now if reflection else None
        learning = LearningCommands(behaviour, data.episodes, data.recipes, reflect)
        self.router = Router(tools, data.actions, chats, runtime.examples, runtime.danger, learning)
        past = PastChats(data.archive, data.unread, data.facts, behaviour)
        self.recall = recall = Recall(data.facts, data.projects, data.notes, chats, data.doubts, past)
        learned = data.lessons, data.episodes, data.recipes
        guidance = Guidance(behaviour, clock, data.personality, data.situation, data.ambient, *learned)
        history = HistoryReader(data.store, chats, data.facts, data.summaries, behaviour)
        briefer = Briefer(recall, guidance, tools, behaviour)
        tool_loop = ToolLoop(tools, data.actions, recall, guidance)
        citations, risk = Citations(data.notes, data.quotes, chats), EstimateRisk(data.insights)
        find_need, claimed_actions = FindNeed(tools, recall), ClaimedActions(tools)
        mark_shaky, hedge = MarkShaky(behaviour, risk), Hedge(behaviour, risk)
        self.pipeline = Pipeline(
            generator=partial(Generator, runtime.selector, runtime.scheduler, briefer, history),
            recall=recall,
            find_need=find_need,
            read_attachments=ReadAttachments(data.attachments, chats, data.ranking, find_need),
            answer_without_model=AnswerWithoutModel(tools, recall, citations),
            tool_loop=tool_loop,
            checks=[
                RetryBadAnswer(behaviour, chats),
                misreports.check,
                claimed_actions,
                invented_details.check,
                citations,
                mark_shaky,
                Vote(behaviour, mark_shaky, tool_loop),
                VerifyWithTools(behaviour, tool_loop),
                hedge,
                OfferToKeepSteps(behaviour, data.recipes),
                AskAboutFacts(data.facts, data.doubts),
            ],
            last_checks=[CrisisAdvice(self.router), WarnOfAllergens(recall)],
            record=Record(data.history, data.facts, behaviour, risk, partial(make_room, runtime.paths)),
        )
        # The user chose the words of a reply that is carried on, so it is not written again.
        self.continuing = replace(
            self.pipeline, checks=[misreports.check, claimed_actions, mark_shaky, hedge]
        )
        self.inputs = TurnInputs(chats, behaviour, reflection is None)
        read_ahead = ReadChatAhead(
            runtime.selector, briefer, guidance, history, tools, data.situation, data.ambient, behaviour
        )
        self.warm = WarmUp(
            clock, chats, data.personas, runtime.examples, self.router, read_ahead, runtime.danger
        )
        self.prefixes = CacheSidePrompts(runtime.selector, tools)
        self.drafts = ReadWhileTyping(
            *(runtime.scheduler, clock, chats, data.personas, self.inputs, self.router, self.pipeline),
            partial(Generator, runtime.selector, None, briefer, history),
        )


class SyncServices:
    """The user's other devices and programs."""

    def __init__(
        self, runtime: Runtime, data: UserData, clock: Clock, eraser: Eraser, busy: Callable[[], bool]
    ) -> None:
        keys, paths, folders = runtime.keys, runtime.paths, data.notes.folders
        self.me, self.desktop, self.model_host = runtime.me, runtime.desktop, runtime.model_host
        self.voice_models = runtime.voice_models
        arrivals = Arrivals(
            *(data.store, data.facts, data.projects, data.reminders, self.me),
            lambda: bool(self.desktop.paired or self.devices.all() or self.exchange.folder),
            *(eraser.follow, eraser.finish, data.indexer.nudge),
        )
        self.replica = Replica(data.store, arrivals)
        self.snapshots = Snapshots(self.replica, paths.home)
        self.recovery = Recovery(self.replica, data.backup, paths, clock)
        self.exchange = SyncFolder(self.replica, self.snapshots, keys, paths.keys.with_name("exchange.lock"))
        self.devices, self.tokens = Devices(keys, self.me, clock, self.exchange.rekey), Tokens(keys, clock)
        self.sync = AutoSync(self.replica, self.desktop, self.exchange, folders, busy, data.indexer.nudge)
        self.shared_notes = SharedNotes(folders, data.index)
        self.conflicts = Conflicts(data.store, clock)
        self._models = runtime.models

    def copy_model(
        self,
        name: str | None,
        on_progress: Callable[[Progress], None] = lambda _: None,
        stop: threading.Event | None = None,
    ) -> list[Model]:
        """From the desktop, with the search models if they are missing. None copies only those."""
        return copy_models(self.desktop, self._models, name, on_progress, stop)


class Engine:
    def __init__(self, paths: Paths, clock: Clock, load: Load | None, host: Runtime | None) -> None:
        """With a `host` it is a guest's, with no reflection or devices."""
        guest, self.running = host is not None, RunningReplies()
        if not guest and is_full(paths.home):
            make_room(paths)
        store = Store(None if guest else paths.database, clock)
        self.runtime = runtime = host or Runtime(paths, clock, load, lambda: store.erasures)
        hooks = Hooks(
            erased=lambda *conversations: self.eraser.finish(*conversations),
            notes_gone=lambda *gone: self.eraser.notes_gone(*gone),
            takes_notes=lambda text: given_notes(self.turns.router.route(text, clock())),
            idle=lambda: self.reflection.when_due() if self.reflection else None,
            busy=self.busy,
        )
        self.data = data = UserData(runtime, store, clock, hooks, guest)
        feeds = [data.facts.finder.feed, data.archive.feed, data.episodes.feed]
        caches: list[Callable[[], object]] = [partial(runtime.model_host.forget, ""), data.ambient.clear]
        caches += [
            lambda: self.turns.drafts.drop(),
            data.attachments.passages.cache_clear,
            data.ranking.forget,
        ]
        self.eraser = Eraser(
            store,
            data.conversations,
            data.unfinished,
            self.running,
            caches,
            data.index,
            feeds,
            data.backup,
            data.indexer,
        )
        self.questions = PrivateQuestions(
            runtime.selector, runtime.scheduler, runtime.loaded_model, lambda: self.between.prepare_again()
        )
        learner = FactLearner(
            store, runtime.behaviour, data.conversations, data.facts, data.unread, data.actions
        )
        waits = lambda: self.running.busy or self.turns.drafts.going_on, lambda: data.indexer.resting()
        self.pauses = Pauses(runtime.selector, runtime.scheduler, learner, data.summaries, *waits)
        self.reflection = None if guest else _reflection(runtime, data, clock, self.questions, self.pauses)
        self.turns: TurnServices = TurnServices(runtime, data, clock, self.reflection)
        self.between: BetweenTurns = BetweenTurns(
            *(
                runtime.scheduler,
                runtime.loaded_model,
                self.turns.warm,
                self.turns.drafts,
                self.turns.prefixes,
            ),
            None if guest else lambda options, again: self.pauses.use(options.model, again),
            lambda: data.indexer.resting(),
        )
        self.voice = Voice(
            runtime.voice_models, runtime.desktop, runtime.behaviour, None if guest else runtime.settings
        )
        self.training = TrainingData(
            data.history, data.conversations, data.facts, data.personas, self.questions, paths.home
        )
        self.sync = None if guest else SyncServices(runtime, data, clock, self.eraser, self.busy)

    def busy(self) -> bool:
        return self.running.busy or self.runtime.scheduler.busy


def _reflection(
    runtime: Runtime, data: UserData, clock: Clock, questions: PrivateQuestions, pauses: Pauses
) -> Reflection:
    store, switches, lock = data.store, runtime.behaviour, runtime.paths.reflecting
    subjects = data.conversations, data.episodes, data.projects, data.thoughts
    outreach = Outreach(store, clock, switches, runtime.guest_mode, *subjects)
    studied = data.facts, data.lessons, data.episodes, data.personality
    return Reflection(
        store,
        clock,
        lock,
        switches,
        lambda: bool(runtime.desktop.paired),
        questions,
        *studied,
        outreach,
        pauses,
    )


def _toolbox(runtime: Runtime, data: UserData, clock: Clock, reflection: Reflection | None) -> Toolbox:
    counts: dict[str, Callable[[], int]] = {
        "fact": data.facts.count,
        "open project": lambda: sum(each.status != "done" for each in data.projects.all()),
        "reminder": lambda: len(data.reminders.open()),
        "lesson": lambda: sum(each.on for each in data.lessons.all()),
    }
    more = [tool(reflection.reflect_now)] if reflection else []
    return Toolbox(
        *(runtime.paths, runtime.settings, clock, data.reminders, data.actions),
        Introspection(data.conversations, data.history, data.insights, lambda: runtime.selector.last, counts),
        FactTools(data.facts, data.doubts, data.archive, data.unread),
        ProjectTools(data.projects, clock),
        Lookups(data.archive, data.notes, data.quotes),
        more,
        guest=reflection is None,
    )
