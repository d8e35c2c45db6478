"""All that runs for as long as Luna is open, with a screen or without."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from app.calibrating import Calibrating
from app.device.attendant import Attendant
from app.device.bell import Bell
from app.device.current import this_system
from app.device.plugins import Plugins
from app.device.senses import sense_for
from app.device.system import System
from app.downloads import Downloads
from app.lab_runner import LabRunner
from app.server.sharing import Sharing
from engine import Companion
from engine.clock import default_clock
from engine.paths import Paths
from engine.store.recovery import set_aside_if_damaged


@dataclass(frozen=True)
class Services:
    luna: Companion
    system: System
    downloads: Downloads
    calibrating: Calibrating
    plugins: Plugins | None
    sharing: Sharing | None
    lab: LabRunner | None
    """A phone has none of those three, and only a phone has the next."""
    attendant: Attendant | None

    def leaving(self) -> None:
        """A phone may end the process at any time after this."""
        if self.attendant:
            self.attendant.attend()
            self.luna.save_cache()
        self.luna.links.sync.soon()

    def returning(self) -> None:
        self.luna.links.sync.soon()
        self.downloads.resume(self.luna, metered=self.system.metered())


@contextmanager
def running(paths: Paths) -> Iterator[Services]:
    system = this_system()
    set_aside_if_damaged(paths, default_clock())
    with ExitStack() as cleanup:
        luna = cleanup.enter_context(Companion(paths.home, paths.models))
        luna.index.resting = lambda: bool((battery := system.battery()) and battery.low)
        luna.desktop.hearing = system.hearing_mdns
        if name := system.name():
            luna.links.me.suggest(name)
        downloads = cleanup.enter_context(closing(Downloads(luna.settings)))
        calibrating = cleanup.enter_context(closing(Calibrating(luna, system)))
        cleanup.callback(system.speak, "")
        cleanup.callback(Bell(luna).close)
        plugins = sharing = lab = attendant = None
        if system.phone:
            attendant = cleanup.enter_context(
                closing(Attendant(luna, system, lambda: downloads.running, lambda: calibrating.working))
            )
        else:
            plugins = cleanup.enter_context(closing(Plugins(luna)))
            sharing = cleanup.enter_context(closing(Sharing(luna)))
            lab = cleanup.enter_context(closing(LabRunner(luna)))
        sense_for(luna, system, plugins.running if plugins else tuple)
        luna.reflection.outreach.on_message = lambda message: system.announce(message.text)
        luna.links.sync.keep_up()
        services = Services(luna, system, downloads, calibrating, plugins, sharing, lab, attendant)
        services.returning()
        calibrating.resume()
        yield services
