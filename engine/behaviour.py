"""How the switches are set on this device."""

from engine.errors import InputError
from engine.settings import Settings
from engine.switches import SWITCHES, Switch


class Behaviour:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def get(self, name: str) -> str:
        switch, saved = _switch(name), self._settings.get(name, "")
        return saved if switch.allows(saved) else next(iter(switch.choices))

    def on(self, name: str) -> bool:
        return self.get(name) != "off"

    def set(self, name: str, choice: str) -> None:
        if not _switch(name).allows(choice):
            raise InputError(f"{name} can be {SWITCHES[name].options}, but not {choice!r}.")
        self._settings.set(name, choice)


def _switch(name: str) -> Switch:
    if name not in SWITCHES:
        raise InputError(f"There is no setting {name!r}. Choose from: {', '.join(SWITCHES)}.")
    return SWITCHES[name]
