"""The REST API: facts, projects and turns."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from engine import Companion, Fact, NotFoundError, Options, Project, Turn
from engine.memory import fact_records, projects
from engine.memory.conversations import plain_text
from engine.memory.projects import Trial

Limit = Annotated[int, Query(ge=1, le=1000)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NewFact(Body):
    content: str = Field(description=f"Up to {fact_records.MAX_FACT} characters.")
    confidence: float = Field(1.0, ge=0, le=1)


class FactChange(Body):
    content: str | None = None
    pinned: bool | None = None


class FactOut(BaseModel):
    id: str
    content: str
    text: str = Field(description="The same as `content`, as the command line names it.")
    confidence: float
    status: fact_records.Status
    pinned: bool
    since: str
    until: str | None
    source: str | None
    successor: str | None


class Search(Body):
    query: str
    limit: int = Field(10, ge=1, le=100)
    within: Literal["facts", "history", "notes"] = "facts"


class Hits(BaseModel):
    query: str
    hits: list[dict[str, Any]] = Field(description="Best first. Each has `content`.")


class NewProject(Body):
    name: str
    goal: str = ""
    next_step: str = ""


class ProjectChange(Body):
    name: str | None = None
    goal: str | None = None
    next_step: str | None = None
    status: projects.Status | None = None


class NewNote(Body):
    tried: str = ""
    found: str = ""


class ProjectOut(BaseModel):
    id: str
    name: str
    goal: str
    next_step: str
    status: str
    created: str
    notes: list[Trial]


class NewTurn(Body):
    content: str
    conversation: str | None = Field(None, description="Left out, it begins a new one.")
    seed: int | None = None
    temperature: float | None = None
    max_tokens: int | None = None


class Erased(BaseModel):
    id: str
    erased: bool = True


def _fact(fact: Fact) -> FactOut:
    return FactOut(content=fact.text, **asdict(fact))


def _whole(found: str, wanted: str) -> str:
    """The command line takes the start of an id. A program's mistake should not find another row."""
    if found != wanted:
        raise NotFoundError(f"Nothing has the id {wanted!r}.")
    return found


def fact_routes(luna: Companion) -> APIRouter:
    router, facts = APIRouter(prefix="/api/memory", tags=["Facts"]), luna.facts

    @router.get("/facts")
    def list_facts(status: fact_records.Status | Literal["all"] = "active") -> list[FactOut]:
        """Oldest first."""
        return [_fact(each) for each in reversed(facts.all(None if status == "all" else status))]

    @router.post("/facts")
    def add_fact(body: NewFact) -> FactOut:
        """A repeat returns the fact that she had. One that it outdates is retired."""
        made = facts.add(body.content, body.confidence)
        luna.index.wait(["fact"])
        return _fact(made)

    @router.get("/facts/{id}")
    def get_fact(id: str) -> FactOut:
        return _fact(facts.get(_whole(facts.get(id).id, id)))

    @router.patch("/facts/{id}")
    def change_fact(id: str, body: FactChange) -> FactOut:
        """Mend its wording, or pin it."""
        _whole(facts.get(id).id, id)
        if body.content is not None:
            facts.edit(id, body.content)
        return _fact(facts.get(id) if body.pinned is None else facts.pin(id, body.pinned))

    @router.delete("/facts/{id}")
    def delete_fact(id: str, erase: bool = False) -> FactOut | Erased:
        """She forgets it, which the app can undo. With `erase`, it and the turns that hold it go for good."""
        _whole(facts.get(id).id, id)
        if not erase:
            return _fact(facts.forget(id))
        facts.erase(id, turns=True)
        return Erased(id=id)

    @router.post("/search")
    def search(body: Search) -> Hits:
        """By words and by meaning. It may find nothing."""
        if body.within == "facts":
            luna.index.wait(["fact"])
        shelves: dict[str, Any] = {
            "facts": facts.search,
            "history": luna.archive.search,
            "notes": luna.notes.search,
        }
        found = shelves[body.within](body.query, body.limit)
        return Hits(
            query=plain_text(body.query), hits=[asdict(each) | {"content": each.text} for each in found]
        )

    return router


def project_routes(luna: Companion) -> APIRouter:
    router, store = APIRouter(prefix="/api/memory/projects", tags=["Projects"]), luna.projects

    def shown(project: Project) -> ProjectOut:
        return ProjectOut(**asdict(project), notes=store.trials(project.id))

    def known(id: str) -> str:
        return _whole(store.get(id).id, id)

    @router.get("")
    def list_projects() -> list[ProjectOut]:
        """The last changed first."""
        return list(map(shown, store.all()))

    @router.post("")
    def add_project(body: NewProject) -> ProjectOut:
        return shown(store.add(body.name, body.goal, body.next_step))

    @router.get("/{id}")
    def get_project(id: str) -> ProjectOut:
        return shown(store.get(known(id)))

    @router.put("/{id}")
    @router.patch("/{id}")
    def change_project(id: str, body: ProjectChange) -> ProjectOut:
        """A field that is left out stays as it is."""
        return shown(store.change(known(id), **body.model_dump()))

    @router.post("/{id}/notes")
    def add_note(id: str, body: NewNote) -> ProjectOut:
        """What was tried, what was found, or both."""
        store.note(known(id), body.tried, body.found)
        return shown(store.get(id))

    @router.delete("/{id}")
    def erase_project(id: str) -> Erased:
        """For good. To put one away instead, set its status to done."""
        store.erase(known(id))
        return Erased(id=id)

    return router


def turn_routes(luna: Companion) -> APIRouter:
    router = APIRouter(prefix="/api/memory/turns", tags=["Turns"])

    @router.get("")
    def list_turns(
        conversation: str | None = None, before: str | None = None, limit: Limit = 50
    ) -> list[Turn]:
        """The latest, oldest first. For earlier ones, pass the first one's id as `before`."""
        return luna.history.latest(limit, conversation, before)

    @router.post("")
    def take_turn(body: NewTurn) -> Turn:
        """Send a message, and wait for her reply. A tool that needs approval is refused."""
        options = Options(seed=body.seed, temperature=body.temperature, max_tokens=body.max_tokens)
        return luna.send(body.content, body.conversation, options).wait()

    @router.get("/{id}")
    def get_turn(id: str) -> Turn:
        return luna.history.turn(id)

    @router.delete("/{id}")
    def erase_turn(id: str) -> Erased:
        """The message and every reply to it go for good."""
        found = luna.conversations.message(luna.history.turn(id).id)
        asked = found.parent if found.role == "assistant" and found.parent else found.id
        replies = [each.id for each in luna.conversations.replies(asked) if each.role == "assistant"]
        luna.conversations.erase_messages([asked, *replies])
        return Erased(id=id)

    return router
