"""One turn: route the message, let code or the model answer it, and record the reply."""

from collections.abc import Callable
from contextlib import suppress
from typing import cast

from engine.clock import Clock
from engine.commands.route import Outcome, Route
from engine.commands.router import Router
from engine.errors import DiskFullError, LunaError, ModelError, StoreError
from engine.memory.conversations import Conversations
from engine.memory.history import History
from engine.turn.rounds import Rounds, Start
from engine.turn.second_look import SecondLook
from engine.turn.speaker import Speaker, capable
from engine.turn.work import Work
from engine.types import Kind, Message, Round, Turn

_DECLINED = (
    "I can't work that one out reliably with this model, and I'd rather not guess. "
    "Give it to me as a sum, or choose a larger model."
)


class TurnLoop:
    """Each turn has its own thread, so a command never waits for the model, nor the model for a user."""

    def __init__(
        self,
        router: Router,
        speaker: Speaker,
        rounds: Rounds,
        second_look: SecondLook,
        conversations: Conversations,
        history: History,
        clock: Clock,
        make_room: Callable[[], None],
    ) -> None:
        self._router = router
        self._speaker = speaker
        self._rounds = rounds
        self._second_look = second_look
        self._conversations = conversations
        self._history = history
        self._clock = clock
        self._make_room = make_room

    def route(self, text: str, parent: str | None) -> Route:
        return self._router.route(text, self._clock(), self._previous(parent))

    def run(self, work: Work) -> Turn:
        work.previous = self._previous(work.question.parent)
        route = self._router.route(work.question.text, self._clock(), work.previous)
        work.kind = route.kind
        outcome = self._by_code(work, route)
        if outcome and route.reworded and work.tools[-1].status == "done" and self._can_word(work):
            work.rounds, outcome = [Round("", use.name) for use in work.tools], None
        if outcome is None and route.kind == "reasoning" and not capable(self._speaker.abilities(work)):
            outcome = Outcome(_DECLINED)
        return self._record(work, outcome or self._by_model(work))

    def carry_on(self, work: Work, earlier: Turn, start: Start) -> Turn:
        """Write on from part of an earlier answer. Its tools are not run again."""
        work.kind, work.previous = cast(Kind, earlier.kind), self._previous(work.question.parent)
        work.rounds, work.tools, work.model = list(earlier.rounds[:-1]), list(earlier.tools), earlier.model
        self._rounds.carry_on(work, start)
        self._second_look.take(work, again=False)
        return self._record(work, None)

    def _previous(self, parent: str | None) -> Message | None:
        message = self._conversations.message(parent) if parent else None
        return message if message and message.role == "assistant" else None

    @staticmethod
    def _by_code(work: Work, route: Route) -> Outcome | None:
        try:
            return route.act(work) if route.act else None
        except StoreError:
            raise
        except LunaError as error:
            return Outcome(str(error))

    def _can_word(self, work: Work) -> bool:
        with suppress(ModelError):
            abilities = self._speaker.abilities(work)
            return abilities.calls_tools and capable(abilities)
        return False

    def _by_model(self, work: Work) -> Outcome | None:
        try:
            if (words := self._rounds.run(work)) is None:
                self._second_look.take(work)
        except LunaError as error:
            if not work.tools and not work.tokens:
                raise
            # The turn is kept, because its steps were taken or its answer was written.
            words = None if work.tokens else f"I could not finish. {error}"
        return Outcome(words) if words else None

    def _record(self, work: Work, outcome: Outcome | None) -> Turn:
        turn, context = work.turn(outcome.text if outcome else None), outcome.context if outcome else None
        try:
            return self._history.record(work.question, turn, context)
        except DiskFullError:
            self._make_room()
            return self._history.record(work.question, turn, context)
