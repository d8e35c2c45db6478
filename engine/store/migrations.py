"""The schema, as numbered steps. A released step is never edited: add the next one.

After any step the tables are rebuilt from the changes, so a step only alters the schema, and kinds and
fields that arrived before this version knew them appear by themselves.
"""

APPLICATION_ID = 0x4C554E41  # "LUNA"

MIGRATIONS: list[str] = [
    # 1
    """
    CREATE TABLE change (
        seq INTEGER PRIMARY KEY,
        id BLOB NOT NULL UNIQUE,
        row TEXT NOT NULL,
        body BLOB NOT NULL
    );
    CREATE INDEX change_row ON change (row);
    CREATE TABLE derivation (source TEXT NOT NULL, row TEXT NOT NULL, PRIMARY KEY (source, row))
        WITHOUT ROWID;
    CREATE TABLE erased (row TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE local (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

    CREATE TABLE conversation (
        id TEXT PRIMARY KEY, title TEXT, created TEXT, binned TEXT, shown TEXT, shown_at INTEGER
    );
    CREATE INDEX conversation_shown_at ON conversation (shown_at);
    CREATE TABLE message (
        id TEXT PRIMARY KEY, conversation TEXT, parent TEXT, position INTEGER,
        role TEXT, text TEXT, time TEXT,
        finish TEXT, model TEXT, mood TEXT, kind TEXT, confidence REAL, risk REAL, hedged INTEGER,
        rounds TEXT, tools TEXT, usage TEXT, timing TEXT
    );
    CREATE INDEX message_position ON message (position);
    CREATE INDEX message_conversation ON message (conversation, position);
    CREATE INDEX message_parent ON message (parent, conversation);
    CREATE TABLE trace (id TEXT PRIMARY KEY, message TEXT);
    CREATE INDEX trace_message ON trace (message);
    """,
    # 2
    """
    ALTER TABLE message ADD COLUMN context TEXT;
    CREATE TABLE reminder (
        id TEXT PRIMARY KEY, text TEXT, sort TEXT, created TEXT, start TEXT, repeat TEXT, seconds INTEGER,
        snoozed TEXT, dismissed TEXT, closed TEXT, closed_at INTEGER
    );
    CREATE INDEX reminder_closed ON reminder (closed, closed_at);
    CREATE TABLE action (
        id TEXT PRIMARY KEY, message TEXT, position INTEGER, text TEXT, how TEXT, undo TEXT, undone TEXT
    );
    CREATE INDEX action_message ON action (message);
    """,
    # 3
    """
    ALTER TABLE message ADD COLUMN answer TEXT;
    ALTER TABLE message ADD COLUMN flags TEXT;
    ALTER TABLE message ADD COLUMN specifics TEXT;
    ALTER TABLE message ADD COLUMN second_look TEXT;
    ALTER TABLE message ADD COLUMN attempts TEXT;
    ALTER TABLE message ADD COLUMN mark TEXT;
    CREATE INDEX message_model ON message (model, kind, position);
    """,
]
