"""The list of commands. Each one's module is imported only when it is run, so that help is instant."""

from difflib import get_close_matches
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from app.cli.terminal import command_group

SECTIONS: dict[str, dict[str, tuple[str, str]]] = {
    # heading: {name: (its function or group in app.cli, its line in the help)}
    "Talking": {
        "ui": ("ui.ui", "Open the app."),
        "chat": ("chat.chat", "Talk in the terminal."),
        "ask": ("ask.ask", "Send one message, and print her reply."),
        "transcribe": ("voice.transcribe", "Print what was said in a recording."),
        "say": ("voice.say_", "Speak a text in her voice."),
        "guest": ("privacy.guest", "Let somebody else talk to her."),
    },
    "What she remembers": {
        "facts": ("facts.commands", "What she knows about you."),
        "projects": ("projects.commands", "What you are working on."),
        "reminders": ("reminders.commands", "Reminders, alarms and timers."),
        "notes": ("notes.commands", "Folders of your own notes."),
        "history": ("history.commands", "Read, search, import and export past turns."),
        "export": ("syncing.export", "Back everything up to an encrypted file."),
        "import": ("syncing.import_", "Merge such a file."),
        "recover": ("recover.recover", "Check her memory's file, and restore it if it is damaged."),
        "erase": ("privacy.erase", "Erase everything that she remembers."),
    },
    "Her character": {
        "personas": ("personas.commands", "Who answers: Luna, another character, or a plain task."),
        "personality": ("personas.personality", "Show or set her traits."),
        "reflect": ("learning.reflect", "Have her go over the chats now."),
        "ping": ("learning.ping", "Have her consider whether to write to you."),
        "lessons": ("learning.lessons", "What she has learned from her bad replies."),
        "episodes": ("learning.episodes", "Her notes on past chats."),
        "recipes": ("learning.recipes", "Steps with tools that worked."),
        "thoughts": ("learning.thoughts", "Each time that she considered writing first."),
    },
    "Devices": {
        "serve": ("serve.serve", "Serve paired devices and the API, with no window."),
        "pair": ("syncing.pair", "Pair this device with a desktop."),
        "sync": ("syncing.sync", "Exchange what is new."),
        "devices": ("devices.commands", "Pairing, sharing, and where she thinks."),
        "conflicts": ("syncing.conflicts", "What two devices edited apart."),
        "tokens": ("devices.tokens", "Bearer tokens for the API."),
    },
    "Setting up": {
        "models": ("models.commands", "Fetch, choose, tune and remove models."),
        "calibrate": ("calibrate.calibrate", "Fit how likely she is to be wrong to a model."),
        "settings": ("settings.settings", "Show or change how she behaves on this device."),
        "tools": ("tools.commands", "Web search, folders, plugins and approvals."),
        "background": ("background.background", "Ring, sync and serve, with no window."),
        "startup": ("background.startup", "Whether that starts when you log in."),
        "doctor": ("doctor.doctor", "Say what is wrong, and how to mend it."),
    },
    "Looking inside": {
        "route": ("route.route", "Say what kind of message it is."),
        "review": ("review.review", "Print the flags that a turn raises."),
        "lab": ("lab.commands", "Experiments on a local model."),
        "bench": ("bench.bench", "Measure her speed on this machine."),
    },
}
_PLACES = {name: place for section in SECTIONS.values() for name, (place, _) in section.items()}


class Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(_PLACES)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _PLACES:
            near = get_close_matches(cmd_name, _PLACES, 1)
            ctx.fail(f"No such command {cmd_name!r}." + "".join(f" Did you mean {each!r}?" for each in near))
        module, _, name = _PLACES[cmd_name].partition(".")
        found, holder = getattr(import_module(f"app.cli.{module}"), name), command_group()
        if isinstance(found, typer.Typer):
            holder.add_typer(found, name=cmd_name)
        else:
            holder.command(cmd_name)(found)
        return typer.main.get_group(holder).commands[cmd_name]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, section in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:11}", line) for name, (_, line) in section.items()])
