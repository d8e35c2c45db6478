"""The parts that answer a message and reflect afterwards, wired together."""

from collections.abc import Callable

from engine.clock import Clock
from engine.commands.learning import Learning
from engine.commands.router import Router
from engine.machine import Machine
from engine.mind import Mind
from engine.reflection.asking import Asking
from engine.reflection.outreach import Outreach
from engine.reflection.reflection import Reflection
from engine.tools.facts import FactTools
from engine.tools.lookups import Lookups
from engine.tools.mirror import Mirror
from engine.tools.projects import ProjectTools
from engine.tools.tool import tool
from engine.tools.toolbox import OWN, Toolbox
from engine.turn.call_background import Background
from engine.turn.citing import Citing
from engine.turn.loop import TurnLoop
from engine.turn.recall import Recall
from engine.turn.rounds import Rounds
from engine.turn.second_look import SecondLook
from engine.turn.speaker import Speaker
from engine.turn.tail import Tail
from engine.turn.window import Window


class Workings:
    def __init__(
        self,
        machine: Machine,
        mind: Mind,
        clock: Clock,
        make_room: Callable[[], None],
        warm_again: Callable[[], None],
        *,
        guest: bool,
    ) -> None:
        behaviour, conversations = machine.behaviour, mind.conversations
        self.tools = tools = _toolbox(machine, mind, clock, guest)
        self.asking = Asking(machine.places, machine.worker, machine.slot, warm_again)
        self.reflection = None if guest else _reflection(machine, mind, clock, self.asking)
        reflect = self.reflection.reflect_now if self.reflection else None
        if self.reflection:
            offered = [tool(self.reflection.reflect_now)]
            tools.provide(lambda: offered)
            mind.indexer.chores.append(self.reflection.when_due)
        mind.episodes.own_tools = OWN
        learning = Learning(behaviour, mind.episodes, mind.recipes, reflect)
        self.router = Router(tools, mind.actions, conversations, machine.bank, machine.urgency, learning)
        self.window = Window(mind.store, conversations, mind.facts, mind.summaries, behaviour)
        self.recall = Recall(mind.facts, mind.projects, mind.notes, conversations)
        tail = Tail(mind.character, clock, mind.lessons, mind.episodes, mind.recipes)
        self.speaker = Speaker(machine.places, machine.worker, self.window, tools, self.recall, tail)
        rounds = Rounds(self.speaker, tools, Background(tools, self.recall, tail))
        self.loop = TurnLoop(
            self.router,
            self.speaker,
            rounds,
            SecondLook(rounds, behaviour, mind.insights),
            self.recall,
            Citing(mind.notes, mind.quotes, conversations),
            mind.gleaning,
            mind.recipes,
            behaviour,
            conversations,
            mind.history,
            clock,
            make_room,
        )


def _toolbox(machine: Machine, mind: Mind, clock: Clock, guest: bool) -> Toolbox:
    mirror = Mirror(mind.conversations, mind.history, mind.insights)
    mirror.model = lambda: machine.places.last
    mirror.counts = {
        "fact": mind.facts.count,
        "open project": lambda: sum(each.status != "done" for each in mind.projects.all()),
        "reminder": lambda: len(mind.reminders.open()),
        "lesson": lambda: sum(each.on for each in mind.lessons.all()),
    }
    return Toolbox(
        *(machine.paths, machine.settings, clock, mind.reminders, mind.actions, mirror),
        FactTools(mind.facts, mind.gleaning),
        ProjectTools(mind.projects),
        Lookups(mind.archive, mind.notes, mind.quotes),
        guest=guest,
    )


def _reflection(machine: Machine, mind: Mind, clock: Clock, asking: Asking) -> Reflection:
    outreach = Outreach(
        *(mind.store, clock, machine.behaviour, machine.guest_mode),
        *(mind.conversations, mind.episodes, mind.projects, mind.thoughts),
    )
    return Reflection(
        mind.store,
        clock,
        machine.paths.reflecting,
        machine.behaviour,
        lambda: bool(machine.desktop.paired),
        asking,
        mind.facts,
        mind.lessons,
        mind.episodes,
        mind.character.personality,
        outreach,
    )
