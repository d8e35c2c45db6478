"""One turn: route the message, let code or the model answer it, and record the reply."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

from engine.behaviour import Behaviour
from engine.clock import Clock
from engine.commands.route import Outcome, Route
from engine.commands.router import Router, sure_caution
from engine.errors import DiskFullError, LinkError, LunaError, ModelError, StoreError
from engine.inference.seam import capable
from engine.language.person import to_you
from engine.memory.conversations import Conversations
from engine.memory.gleaning import Gleaning
from engine.memory.history import History
from engine.memory.quotations import her_words
from engine.memory.recipes import Recipes
from engine.persona.capsule import Capsule
from engine.persona.emphasis import emphasis
from engine.turn.citing import Citing
from engine.turn.grading import Grading
from engine.turn.honesty import Honesty
from engine.turn.recall import Recall
from engine.turn.rounds import Rounds, Start
from engine.turn.safety import advice
from engine.turn.second_look import SecondLook
from engine.turn.speaker import Speaker
from engine.turn.work import Work
from engine.types import Kind, Message, Round, Turn

_DECLINED = (
    "I can't work that one out reliably with this model, and I'd rather not guess. "
    "Give it to me as a sum, or choose a larger model."
)
_GREETING = 4  # words


def _greets(work: Work) -> bool:
    """A few words of small talk need nothing, unless they answer a question of hers."""
    asked = work.previous and work.previous.answer.rstrip().endswith("?")
    return work.kind == "small_talk" and len(work.question.text.split()) <= _GREETING and not asked


class TurnLoop:
    """Each turn has its own thread, so a command never waits for the model, nor the model for a user."""

    def __init__(
        self,
        router: Router,
        speaker: Speaker,
        rounds: Rounds,
        second_look: SecondLook,
        recall: Recall,
        citing: Citing,
        gleaning: Gleaning,
        recipes: Recipes,
        behaviour: Behaviour,
        conversations: Conversations,
        history: History,
        clock: Clock,
        make_room: Callable[[], None],
    ) -> None:
        self._router = router
        self._speaker = speaker
        self._rounds = rounds
        self._second_look = second_look
        self._recall = recall
        self._citing = citing
        self._gleaning = gleaning
        self._recipes = recipes
        self._behaviour = behaviour
        self._grading = Grading(rounds, behaviour, conversations)
        self._honesty = Honesty(speaker)
        self._conversations = conversations
        self._history = history
        self._clock = clock
        self._make_room = make_room

    def route(self, text: str, previous: Message | None, capsule: Capsule) -> Route:
        """`previous` is her reply just before."""
        if capsule.task:
            return Route("skill", factual=False, caution=sure_caution(text, self._clock()))
        return self._router.route(text, self._clock(), previous, capsule.memory)

    def run(self, work: Work, before: Callable[[Route], None] = lambda _: None) -> Turn:
        """`before` sees the route before anything is done."""
        work.previous = self.reply_at(work.question.parent)
        route = self.route(work.question.text, work.previous, work.capsule)
        work.kind, work.factual, work.caution = route.kind, route.factual, route.caution
        if self._behaviour.on("mood") and not work.capsule.task:
            work.mood = work.tone
        before(route)
        outcome = self._by_code(work, route)
        if outcome and not self._goes_on(work, route, outcome):
            return self._record(work, outcome)
        context = outcome.context if outcome else {}
        work.rounds = [Round("", use.name) for use in work.tools]
        self._recall.gather(work)
        if (words := self._in_words(work, route)) is None:
            context = context or self._offer_recipe(work) or self._suggest(work)
        work.caution = advice(self._speaker, work, self._router.caution(work.question.text, route))
        return self._record(work, words, context)

    def carry_on(self, work: Work, earlier: Turn, start: Start) -> Turn:
        """Write on from part of an earlier answer. Its tools are not run again."""
        work.kind, work.previous = cast(Kind, earlier.kind), self.reply_at(work.question.parent)
        work.rounds, work.tools, work.model = list(earlier.rounds[:-1]), list(earlier.tools), earlier.model
        route = self.route(work.question.text, work.previous, work.capsule)
        work.factual, work.mood = route.factual, earlier.mood
        self._recall.gather(work)
        work.device = earlier.device

        def write_on() -> None:
            self._speaker.decide(work, ask=bool(earlier.sources))
            self._recall.widen(work)
            self._rounds.carry_on(work, start)

        self._speaker.anywhere(work, write_on)
        words = self._honesty.check(work)
        self._second_look.take(work, again=False)
        work.caution = advice(self._speaker, work, self._router.caution(work.question.text, route))
        return self._record(work, words)

    def keep_words(self, work: Work) -> None:
        """After a failure: what the user has seen is saved, marked as interrupted."""
        with suppress(LunaError):
            saved = work.id in [each.id for each in self._conversations.replies(work.question.id)]
            if not saved and work.cut_short():
                self._record(work, None)

    def reply_at(self, parent: str | None) -> Message | None:
        """That message, if it is hers."""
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

    def _goes_on(self, work: Work, route: Route, outcome: Outcome) -> bool:
        """Whether the model takes over from what code has done."""
        if (
            (route.reworded or route.partly)
            and not outcome.final
            and work.tools
            and work.tools[-1].status == "done"
        ):
            with suppress(ModelError, LinkError):
                abilities = self._speaker.abilities(work)
                return route.partly or (abilities.calls_tools and capable(abilities))
        return False

    def _instead_of_a_guess(self, work: Work, route: Route) -> Outcome | None:
        """What code says where the model would only make something up."""
        if not (route.kind == "reasoning" or work.passages or route.unknown):
            return None
        if work.abilities and capable(work.abilities):
            told = work.passages or (route.kind == "memory" and work.bearing)
            may_know = told or work.will_see(route.unless) or (work.tool_mode == "needed" and work.need.tools)
            return None if may_know else self._owning_up(work, route)
        if route.kind == "reasoning":
            return Outcome(_DECLINED)
        if work.passages and (quoted := self._citing.quote(work, or_closest=not route.unknown)):
            return quoted
        return self._owning_up(work, route)

    def _owning_up(self, work: Work, route: Route) -> Outcome | None:
        if not route.unknown or self._recall.in_view(work):
            return None
        work.sources = []
        return Outcome(route.unknown)

    def _in_words(self, work: Work, route: Route) -> Outcome | None:
        """None if the model's answer stands."""
        try:
            return self._speaker.anywhere(work, lambda: self._by_model(work, route))
        except LunaError as error:
            if not (work.tools or work.answer or self._router.caution(work.question.text, route)):
                raise
            # The turn is kept, because its steps were taken, its answer was written or it needs advice.
            if work.answer:
                return None
            work.closing = f"I could not finish. {error}"
            return None if work.cut_short() else Outcome(work.closing)

    def _by_model(self, work: Work, route: Route) -> Outcome | None:
        self._speaker.decide(work, ask=not (_greets(work) or (work.tools and not route.partly)))
        self._recall.widen(work)
        if instead := self._instead_of_a_guess(work, route):
            return instead
        if words := self._rounds.run(work):
            return Outcome(words)
        self._grading.check(work)
        if instead := self._honesty.check(work) or self._citing.check(work):
            return instead
        self._second_look.take(work)
        return None

    def _offer_recipe(self, work: Work) -> dict[str, str]:
        wanted = self._behaviour.on("recipes") and "lessons" in work.capsule.memory and not work.for_guest
        if wanted and work.tools and work.finish == "complete" and not work.hedge and not work.closing:
            with suppress(DiskFullError):
                if recipe := self._recipes.offer(work.question, work.tools):
                    work.closing = (
                        "Shall I keep these steps for the next time that you ask something like this?"
                    )
                    return {"recipe": recipe.id}
        return {}

    def _suggest(self, work: Work) -> dict[str, str]:
        """After a plain reply that asks nothing itself, she may ask whether to remember something."""
        plain = (
            work.kind in ("open", "small_talk") and work.finish == "complete" and "?" not in work.answer[-80:]
        )
        plain = plain and "facts" in work.capsule.memory
        if not plain or work.hedge or work.closing or not (fact := self._gleaning.to_ask(work.question.id)):
            return {}
        work.closing = f"By the way, shall I remember that {to_you(fact.text)}?"
        return {"suggested": fact.id}

    def _record(self, work: Work, outcome: Outcome | None, context: Mapping[str, Any] | None = None) -> Turn:
        if not outcome:
            self._recall.caution(work)
        turn, facts = work.turn(outcome.text if outcome else None), [fact.id for fact in work.facts]
        context = outcome.context if outcome else context
        if turn.model and not work.capsule.task and self._behaviour.on("emphasis"):
            start, marks = len(work.lost + work.opening), emphasis(work.answer, work.tone)
            turn = replace(
                turn,
                emphasis=tuple(
                    replace(each, start=start + each.start, end=start + each.end) for each in marks
                ),
            )
        background = "\n".join([work.tail[1], work.standing[1]]) if work.tail and work.standing else ""
        record = partial(
            self._history.record,
            work.question,
            turn,
            context,
            facts,
            work.unmeasured,
            work.quoted,
            background,
        )
        try:
            saved = record()
        except DiskFullError:
            self._make_room()
            saved = record()
        if work.facts:
            with suppress(DiskFullError):  # the reply is saved, and forgetting a fact looks for quotes again
                self._recall.link(work, her_words(saved))
        return saved
