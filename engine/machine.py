"""What belongs to the device and to no person: the models, and the thread that runs them.

A guest's Companion shares this with the user's, and nothing else.
"""

from collections.abc import Callable

from engine.behaviour import Behaviour
from engine.clock import Clock
from engine.commands.bank import Bank
from engine.commands.urgency import Urgency
from engine.guest import GuestMode
from engine.inference.loader import Loader
from engine.link.desktop import Desktop
from engine.link.identity import Identity
from engine.models.library import Library
from engine.paths import Paths
from engine.search.models import Embeddings, Reranking
from engine.settings import Settings
from engine.turn.lending import Lending
from engine.turn.places import Places
from engine.turn.slot import Load, ModelSlot
from engine.turn.worker import Worker


class Machine:
    def __init__(self, paths: Paths, clock: Clock, load: Load | None, erasures: Callable[[], int]) -> None:
        self.paths = paths
        self.settings = Settings(paths.settings)
        self.behaviour = Behaviour(self.settings)
        self.guest_mode = GuestMode(self.settings, clock)
        self.models = Library(paths, self.settings)
        self.embeddings, self.reranking = Embeddings(self.models), Reranking(self.models)
        self.bank = Bank(self.embeddings, paths.router_cache)
        self.urgency = Urgency(self.embeddings, paths.router_cache)
        self.slot = ModelSlot(
            load or Loader(self.models, clock, paths.prompt_cache, paths.prefix_cache, erasures)
        )
        self.worker = Worker()
        self.keys = Settings(paths.keys)
        self.me = Identity(self.keys, paths.certificate)
        self.desktop = Desktop(self.keys, self.settings, self.me, clock, erasures)
        self.places = Places(self.models, self.slot, self.desktop, self.me)
        self.lending = Lending(self.models, self.slot, self.worker, paths.prompt_cache)

    def close(self) -> None:
        self.worker.close(lambda _: self.slot.unload())
        self.desktop.close()
        self.embeddings.close()
        self.reranking.close()
