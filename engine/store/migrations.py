"""The schema, as numbered steps. A released step is never edited: add the next one.

After any step the tables are rebuilt from the changes, so a step only alters the schema, and kinds and
fields that arrived before this version knew them appear by themselves.
"""

APPLICATION_ID = 0x4C554E41  # "LUNA"

MIGRATIONS: list[str] = [
    *[""] * 5,  # never released
    # 6
    """
    CREATE TABLE change (
        seq INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, row TEXT NOT NULL, body BLOB NOT NULL,
        theirs INTEGER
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
        rounds TEXT, tools TEXT, usage TEXT, timing TEXT, context TEXT, flags TEXT, specifics TEXT,
        second_look TEXT, attempts TEXT, mark TEXT, answer_at TEXT, ref TEXT, imported INTEGER, facts TEXT,
        sources TEXT, device TEXT, persona TEXT, drafts TEXT, emphasis TEXT, told TEXT
    );
    CREATE INDEX message_position ON message (position);
    CREATE INDEX message_conversation ON message (conversation, position);
    CREATE INDEX message_parent ON message (parent, conversation);
    CREATE TABLE trace (id TEXT PRIMARY KEY, message TEXT);
    CREATE INDEX trace_message ON trace (message);
    CREATE TABLE reminder (
        id TEXT PRIMARY KEY, text TEXT, sort TEXT, created TEXT, start TEXT, repeat TEXT, seconds INTEGER,
        snoozed TEXT, dismissed TEXT, closed TEXT, closed_at INTEGER
    );
    CREATE INDEX reminder_closed ON reminder (closed, closed_at);
    CREATE TABLE action (
        id TEXT PRIMARY KEY, message TEXT, position INTEGER, text TEXT, how TEXT, undo TEXT, undone TEXT
    );
    CREATE INDEX action_message ON action (message);
    CREATE INDEX message_model ON message (model, kind, position);
    CREATE TABLE fact (
        id TEXT PRIMARY KEY, text TEXT, confidence REAL, pinned INTEGER, source TEXT, position INTEGER,
        since TEXT, until TEXT, successor TEXT, candidate INTEGER, asked TEXT, forgotten TEXT
    );
    CREATE INDEX fact_position ON fact (position);
    CREATE INDEX fact_text ON fact (text);
    CREATE INDEX fact_pinned ON fact (pinned, position);
    CREATE INDEX fact_candidate ON fact (candidate, position);
    CREATE INDEX fact_forgotten ON fact (forgotten) WHERE forgotten IS NOT NULL;
    CREATE INDEX fact_successor ON fact (successor);
    CREATE TABLE mention (id TEXT PRIMARY KEY, fact TEXT, message TEXT, stated INTEGER);
    CREATE INDEX mention_fact ON mention (fact);
    CREATE INDEX mention_message ON mention (message);
    CREATE TABLE project (
        id TEXT PRIMARY KEY, name TEXT, goal TEXT, next_step TEXT, status TEXT, created TEXT, position INTEGER
    );
    CREATE TABLE entry (
        id TEXT PRIMARY KEY, project TEXT, tried TEXT, found TEXT, time TEXT, position INTEGER, removed TEXT
    );
    CREATE INDEX entry_position ON entry (position);
    CREATE INDEX entry_project ON entry (project, position);
    CREATE TABLE summary (id TEXT PRIMARY KEY, conversation TEXT, upto TEXT, lines TEXT, tone TEXT);
    CREATE INDEX summary_conversation ON summary (conversation);
    CREATE TABLE held (id BLOB PRIMARY KEY, row TEXT NOT NULL, body BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE conflict (row TEXT NOT NULL, field TEXT NOT NULL, PRIMARY KEY (row, field)) WITHOUT ROWID;
    CREATE TABLE receipt (id TEXT PRIMARY KEY, reminder TEXT, name TEXT, start TEXT);
    CREATE INDEX receipt_reminder ON receipt (reminder);
    CREATE TABLE lesson (
        id TEXT PRIMARY KEY, text TEXT, messages TEXT, time TEXT, position INTEGER, paused INTEGER,
        persona TEXT, cause TEXT, turns TEXT
    );
    CREATE TABLE episode (
        id TEXT PRIMARY KEY, text TEXT, messages TEXT, time TEXT, position INTEGER, paused INTEGER,
        conversation TEXT, loose_end TEXT
    );
    CREATE INDEX episode_position ON episode (position);
    CREATE TABLE recipe (
        id TEXT PRIMARY KEY, text TEXT, messages TEXT, time TEXT, position INTEGER, paused INTEGER, steps TEXT
    );
    CREATE TABLE thought (
        id TEXT PRIMARY KEY, text TEXT, messages TEXT, time TEXT, position INTEGER, paused INTEGER,
        subject TEXT, held TEXT, sent TEXT
    );
    CREATE TABLE persona (id TEXT PRIMARY KEY, name TEXT, capsule TEXT, position INTEGER);
    CREATE TABLE trait (id TEXT PRIMARY KEY, name TEXT, value REAL, locked INTEGER, position INTEGER);
    """,
    # 7
    """
    ALTER TABLE message ADD COLUMN quotes TEXT;
    CREATE INDEX message_quotes ON message (quotes) WHERE quotes IS NOT NULL;
    ALTER TABLE fact ADD COLUMN twin TEXT;
    CREATE TABLE title (id TEXT PRIMARY KEY, conversation TEXT, text TEXT);
    CREATE INDEX title_conversation ON title (conversation);
    """,
    # 8
    """
    ALTER TABLE fact ADD COLUMN subject TEXT;
    ALTER TABLE fact ADD COLUMN attribute TEXT;
    ALTER TABLE fact ADD COLUMN value TEXT;
    ALTER TABLE fact ADD COLUMN rival TEXT;
    ALTER TABLE fact ADD COLUMN weighed TEXT;
    ALTER TABLE summary ADD COLUMN text TEXT;
    ALTER TABLE summary ADD COLUMN messages TEXT;
    ALTER TABLE project ADD COLUMN twin TEXT;
    """,
    # 9
    """
    ALTER TABLE message ADD COLUMN claims TEXT;
    ALTER TABLE message ADD COLUMN factual INTEGER;
    ALTER TABLE message ADD COLUMN fit TEXT;
    CREATE INDEX message_mark ON message (position) WHERE mark IS NOT NULL;
    """,
    # 10
    """
    CREATE TABLE attachment (
        id TEXT PRIMARY KEY, conversation TEXT, message TEXT, name TEXT, remark TEXT, position INTEGER
    );
    CREATE INDEX attachment_conversation ON attachment (conversation, position);
    """,
]
