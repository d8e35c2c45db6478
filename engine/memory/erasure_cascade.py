"""Following an erasure into the records that cannot simply go with their source.

A row that derives from another is removed by the store. But a message has to keep its place in its chat,
and a suggestion may be confirmed. Each names its sources, so one that arrives after the erasure goes too.
"""

from engine.memory.conversations import Conversations
from engine.memory.fact_records import HEARD
from engine.store.store import Store

_TWICE = 0.75  # format 6's confidence in what was said twice in passing
_ALIVE = "SELECT 1 FROM message WHERE id = {} AND text IS NOT NULL"
_FACTS = (
    # Heard in passing, never confirmed, and all that said it has gone.
    f"""SELECT id FROM fact WHERE source IS NOT NULL AND (confidence = {HEARD}
    OR (NOT coalesce(pinned, 0) AND (confidence = {_TWICE} OR (candidate AND confidence < {_TWICE}))))
    AND NOT EXISTS ({_ALIVE.format("fact.source")})
    AND NOT EXISTS (SELECT 1 FROM mention WHERE mention.fact = fact.id AND stated)""",
    "SELECT id FROM fact WHERE twin IS NOT NULL AND successor IN erased",
)
_MESSAGES = (
    "SELECT message.id FROM message, json_each(quotes) WHERE quotes IS NOT NULL AND value IN erased",
    "SELECT message FROM mention WHERE fact IN erased AND stated",
    """SELECT id FROM message WHERE role = 'assistant'
    AND (parent IN (SELECT message FROM mention WHERE fact IN erased)
    OR id IN (SELECT message FROM mention WHERE fact IN erased))""",
    """SELECT reply.id FROM erased CROSS JOIN message AS asked ON asked.id = erased.row
    CROSS JOIN message AS reply ON reply.parent = asked.id
    WHERE asked.role = 'user' AND reply.role = 'assistant'""",
    # Format 6 kept the sources of her unprompted messages in their context.
    f"""SELECT hers.id FROM message AS hers, json_each(hers.context, '$.quotes') AS quoted
    WHERE hers.parent IS NULL AND hers.context LIKE '%takes_up%'
    AND NOT EXISTS ({_ALIVE.format("quoted.value")})""",
)


def follow_erasures(store: Store, conversations: Conversations) -> set[str]:
    """Returns the conversations that lost a message."""
    touched: set[str] = set()
    count = 0
    while count != (count := store.erasures):
        with store.transaction():
            for fact in {id_ for query in _FACTS for (id_,) in store.sql(query)}:
                store.erase("fact", fact)
            for (twin,) in store.sql("SELECT id FROM project WHERE twin IN erased"):
                store.erase("project", twin)
            touched |= conversations.blank({id_ for query in _MESSAGES for (id_,) in store.sql(query)})
    return touched
