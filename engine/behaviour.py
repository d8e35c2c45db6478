"""How the switches are set on this device."""

from engine.errors import InputError
from engine.settings import Settings
from engine.switches import SWITCHES, Switch


class Behaviour:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def get(self, name: str) -> str:
        """As someone who edits the file would mean it: false is "off", and neither case nor quotes matter."""
        switch = _switch(name)
        usual = next(iter(switch.choices))
        saved = str(self._settings.any(name, usual)).strip().lower()
        if saved == "true":
            return next(each for each in ("on", *switch.choices) if each != "off" and switch.allows(each))
        if not switch.allows(meant := "off" if saved == "false" else saved):
            raise self._settings.refusal(name, f"one of: {switch.options}")
        return meant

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
