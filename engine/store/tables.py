"""peewee's view of the tables that migrations.py makes.

The models are bound to no database, because one process may open several stores: queries go through
`Store.read`.
"""

import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from peewee import BlobField, BooleanField, CompositeKey, FloatField, IntegerField, Model, TextField

from engine.errors import StoreError


class JsonField(TextField):
    def db_value(self, value: Any) -> str | None:
        return None if value is None else json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    def python_value(self, value: str | None) -> Any:
        return None if value is None else json.loads(value)


class Table(Model):
    class Meta:
        @staticmethod
        def table_function(model: type) -> str:
            return model.__name__.removesuffix("Row").lower()


class ChangeRow(Table):
    seq = IntegerField(primary_key=True)
    id = BlobField()
    row = TextField()
    body = BlobField()
    theirs = BooleanField()
    """It was made on another device."""


class ConflictRow(Table):
    """A field that two devices changed apart, to different values."""

    row = TextField()
    field = TextField()

    class Meta:
        primary_key = CompositeKey("row", "field")


class DerivationRow(Table):
    source = TextField()
    row = TextField()

    class Meta:
        primary_key = CompositeKey("source", "row")


class ErasedRow(Table):
    row = TextField(primary_key=True)


class LocalRow(Table):
    """This device's notes about the data. Not made from changes, so never synced."""

    key = TextField(primary_key=True)
    value = JsonField()


class ConversationRow(Table):
    id = TextField(primary_key=True)
    title = TextField()
    created = TextField()
    binned = TextField()
    shown = TextField()
    shown_at = IntegerField()


class TitleRow(Table):
    """The name that another program gave a chat, from its first words."""

    id = TextField(primary_key=True)
    conversation = TextField()
    text = TextField()


class MessageRow(Table):
    id = TextField(primary_key=True)
    conversation = TextField()
    parent = TextField()
    position = IntegerField()
    role = TextField()
    text = TextField()
    time = TextField()
    # The rest describes how a reply was made.
    finish = TextField()
    model = TextField()
    device = TextField()
    mood = TextField()
    kind = TextField()
    confidence = FloatField()
    risk = FloatField()
    hedged = BooleanField()
    rounds = JsonField()
    tools = JsonField()
    usage = JsonField()
    timing = JsonField()
    context = JsonField()
    answer_at = JsonField()
    flags = JsonField()
    specifics = JsonField()
    second_look = TextField()
    attempts = JsonField()
    mark = TextField()
    facts = JsonField()
    sources = JsonField()
    persona = TextField()
    drafts = JsonField()
    emphasis = JsonField()
    told = JsonField()
    quotes = JsonField()
    """The rows whose words it repeats. It is erased with any of them, and keeps its place."""
    claims = JsonField()
    factual = BooleanField()
    fit = TextField()
    # These came with an import.
    ref = JsonField()
    imported = BooleanField()


class TraceRow(Table):
    """Finds a reply's tokens. The packed bytes have no column: they are kept once, in the change."""

    id = TextField(primary_key=True)
    message = TextField()


class AttachmentRow(Table):
    """A file that came with a message. Its `passages` have no column: they are kept once, in the change."""

    id = TextField(primary_key=True)
    conversation = TextField()
    message = TextField()
    name = TextField()
    remark = TextField()
    position = IntegerField()


class ReminderRow(Table):
    id = TextField(primary_key=True)
    text = TextField()
    sort = TextField()
    created = TextField()
    start = TextField()
    repeat = JsonField()
    seconds = IntegerField()
    snoozed = TextField()
    dismissed = TextField()
    closed = TextField()
    closed_at = IntegerField()


class ReceiptRow(Table):
    """A device's word that it has a reminder, set for that `start`."""

    id = TextField(primary_key=True)
    reminder = TextField()
    name = TextField()
    start = TextField()


class ActionRow(Table):
    id = TextField(primary_key=True)
    message = TextField()
    position = IntegerField()
    text = TextField()
    how = TextField()
    undo = JsonField()
    undone = TextField()


class FactRow(Table):
    id = TextField(primary_key=True)
    text = TextField()
    confidence = FloatField()
    pinned = BooleanField()
    source = TextField()
    position = IntegerField()
    since = TextField()
    until = TextField()
    successor = TextField()
    candidate = BooleanField()
    asked = TextField()
    forgotten = TextField()
    twin = TextField()
    """It was retired because its successor says the same: "exact", or "reworded"."""
    subject = TextField()
    attribute = TextField()
    value = TextField()
    rival = TextField()
    """A later fact or message that may have made it untrue."""
    weighed = JsonField()
    """The later facts and messages that it has been judged against."""


class MentionRow(Table):
    """A message of the user's that stated a fact, or whose reply holds it."""

    id = TextField(primary_key=True)
    fact = TextField()
    message = TextField()
    stated = BooleanField()


class ProjectRow(Table):
    id = TextField(primary_key=True)
    name = TextField()
    goal = TextField()
    next_step = TextField()
    status = TextField()
    created = TextField()
    position = IntegerField()
    twin = TextField()
    """The project of the same name, from another device, into which it was merged."""


class EntryRow(Table):
    """Something tried or found. Each has a row, so that two devices can both add to a project."""

    id = TextField(primary_key=True)
    project = TextField()
    tried = TextField()
    found = TextField()
    time = TextField()
    position = IntegerField()
    removed = TextField()


class SummaryRow(Table):
    id = TextField(primary_key=True)
    conversation = TextField()
    upto = TextField()
    lines = JsonField()
    tone = TextField()
    text = TextField()
    """The model's own summary of these `messages`, in a row that has no lines. Empty if it was refused."""
    messages = JsonField()


class LearnedRow(Table):
    """What the next four have in common. It has no table."""

    id = TextField(primary_key=True)
    text = TextField()
    messages = JsonField()
    """The user's messages that it came from."""
    time = TextField()
    position = IntegerField()
    paused = BooleanField()


class LessonRow(LearnedRow):
    persona = TextField()
    cause = TextField()
    turns = JsonField()


class EpisodeRow(LearnedRow):
    conversation = TextField()
    loose_end = TextField()


class RecipeRow(LearnedRow):
    steps = JsonField()


class ThoughtRow(LearnedRow):
    subject = TextField()
    held = TextField()
    sent = TextField()


class PersonaRow(Table):
    id = TextField(primary_key=True)
    name = TextField()
    capsule = JsonField()
    position = IntegerField()


class TraitRow(Table):
    id = TextField(primary_key=True)
    name = TextField()
    value = FloatField()
    locked = BooleanField()
    position = IntegerField()


_HOLDS: dict[type, Any] = {TextField: str, IntegerField: int, FloatField: int | float, BooleanField: int}
KINDS: dict[str, type[Table]] = {
    "conversation": ConversationRow,
    "title": TitleRow,
    "message": MessageRow,
    "trace": TraceRow,
    "attachment": AttachmentRow,
    "reminder": ReminderRow,
    "receipt": ReceiptRow,
    "action": ActionRow,
    "fact": FactRow,
    "mention": MentionRow,
    "project": ProjectRow,
    "entry": EntryRow,
    "summary": SummaryRow,
    "lesson": LessonRow,
    "episode": EpisodeRow,
    "recipe": RecipeRow,
    "thought": ThoughtRow,
    "persona": PersonaRow,
    "trait": TraitRow,
}


@cache
def layout(kind: str) -> tuple[list[str], str, list[tuple[str, Callable[[Any], Any]]]]:
    """A kind's columns: their names, their list in SQL, and a reader for each that SQLite holds in another
    type.
    """
    fields = KINDS[kind]._meta.fields
    readers: list[tuple[str, Callable[[Any], Any]]] = [
        (name, json.loads if isinstance(field, JsonField) else bool)
        for name, field in fields.items()
        if isinstance(field, JsonField | BooleanField)
    ]
    return list(fields), ", ".join(f'{kind}."{name}"' for name in fields), readers


def columns(kind: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """What a kind's table holds of those fields, as SQLite takes them."""
    known = KINDS[kind]._meta.fields if kind in KINDS else {}
    try:
        values = {name: known[name].db_value(value) for name, value in fields.items() if name in known}
    except (TypeError, ValueError, OverflowError) as error:
        raise StoreError(f"A change to a {kind} is malformed ({type(error).__name__}).") from error
    for name, value in values.items():
        given, column = fields[name], known[name]
        suits = given is None or isinstance(given, _HOLDS.get(type(column), object))
        if not suits or (isinstance(value, int) and abs(value) >= 2**63):
            raise StoreError(f"A change to a {kind} is malformed: its {name} is not of the right type.")
    return values
