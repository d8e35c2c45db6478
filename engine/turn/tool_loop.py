"""The model's side of a turn: think, call a tool, read its result, and in the end answer."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from engine.errors import InputError, LunaError, StoreError
from engine.inference.seam import ToolCall
from engine.intents.intent import Outcome
from engine.language.detect import TRANSLATED
from engine.language.phrases import phrase
from engine.language.words import plainly_english, shortened
from engine.memory.actions import Actions
from engine.prompt.guidance import Guidance
from engine.prompt.needs import both_ends, need_from
from engine.prompt.recall import Recall, worded
from engine.prompt.steps import TurnStep, as_messages
from engine.prompt.texts import prompts
from engine.prompt.tool_call import call_request, with_given
from engine.review.promises import announced_step
from engine.runtime.generation import Generation
from engine.tools.tool import ASK
from engine.tools.toolbox import ACTING, CHAINED, Toolbox
from engine.turn.draft import Draft
from engine.turn.generator import Generator
from engine.turn.picked_item import no_more_than_asked, picking, with_named_item
from engine.turn.stream import Stream
from engine.turn.tool_context import ToolContext
from engine.types import Kind, Step

MAX_ROUNDS = 6
"""Runs of the model that may call tools. One more has to answer."""
_MOST_CALLS = 4  # in one run
_ASKED, _EXCHANGE, _SHORT_REQUEST = 1000, 200, 160  # characters
_READING = ("get_datetime", "calculate", "list_reminders", "read_file", "search_history", "search_notes")
_ASKING = ("set_reminder", "change_reminder", "update_project")
"""Those whose questions are in the user's language."""
_NOT_FOR_CODE = ("web_search", "set_reminder", "change_reminder")


@dataclass(frozen=True)
class ToolLoop:
    _tools: Toolbox
    _actions: Actions
    _recall: Recall
    _guidance: Guidance

    def run_command(self, draft: Draft, stream: Stream) -> Draft:
        """If code answers the message, the draft gains its outcome."""
        caller = ToolContext(draft, stream, self._tools, self._actions)
        try:
            outcome = draft.intent.act(caller) if draft.intent.act else None
        except StoreError:
            raise
        except LunaError as error:
            outcome = Outcome(str(error))
        return replace(caller.draft, outcome=outcome)

    def run(self, draft: Draft, model: Generator, begun: Generation | None = None) -> Draft:
        """It ends with an answer, an outcome or an error. `begun` is a first run that is already written."""
        if model.policy.tools == "all":
            return self._with_every_tool(model.briefed(draft), model, begun)
        if model.policy.tools == "needed" and draft.need.tools:
            draft = self._call_apart(draft, model)
            if draft.error or (report := _own_report(draft)):
                return draft if draft.error else replace(draft, outcome=Outcome(report))
        draft = model.briefed(draft)
        for note in (None, ""):  # with no tool in view, a call is dropped
            written = model.write(draft, note=note, may_call=False)
            if not written.calls or written.text.strip() or written.error:
                return replace(draft, answer=written, error=written.error)
        return replace(draft, outcome=Outcome(phrase("no_answer", draft.turn.language)))

    def check_with_tools(self, draft: Draft, model: Generator, begun: Generation | None = None) -> Draft:
        """Go round again. Unless a tool gave a result and she then answered, her first answer stands."""
        model.stream.keep_on_show(f"{draft.annotations.lost}{draft.text.rstrip()}\n\n")
        model.stream.emit(Step("check"))
        again = self.run(replace(draft, answer=None), model, begun)
        if again.text and not again.error and any(use.status == "done" for use in again.uses):
            return again.annotated(shaky=False)
        return replace(again, answer=draft.answer, outcome=None, error=None)

    def _call_apart(self, draft: Draft, model: Generator, ruled_out: tuple[str, ...] = ()) -> Draft:
        """Call the tools that the message needs, from prompts that hold nothing else."""
        names, turn = draft.need.tools, draft.turn
        specs = [tool.spec for name, tool in self._tools.offered().items() if name in names]
        text = with_given(self._background(draft), both_ends(turn.text, _ASKED))
        chained = any(name in CHAINED or self._tools.is_plugin(name) for name in names)
        for number in range(MAX_ROUNDS if chained else 2):
            model.stream.emit(Step(names[0] if len(names) == 1 and not number else "choosing"))
            made: tuple[ToolCall, ...] = (ToolCall(names[0], {}),)
            try:
                if len(specs) != 1 or specs[0].parameters.get("properties") or number:
                    made = model.aside(
                        call_request(specs, text, list(as_messages(draft.steps if number else ())))
                    ).calls
            except LunaError as error:
                return replace(draft, error=error)
            if not made or model.stream.stop.is_set():
                break
            made = tuple(no_more_than_asked(call, draft) for call in made)
            checked = (with_named_item(call, self._tools, draft, model) for call in made)
            if not (calls := tuple(filter(None, checked))):
                ruled_out += names
                need = need_from(draft.need.odds, self._tools.offered(turn.persona.memory), ruled_out)
                if need.tools or not (draft.need.sure and made[0].name == "change_reminder"):
                    draft = replace(draft, need=need)
                    return self._call_apart(draft, model, ruled_out) if need.tools else draft
                calls = (picking(made[0], turn.text),)  # the tool then asks which one is meant
            draft = self._use(draft, model, Generation(calls=calls), names)
            # Told that an action's details are missing, a small model makes them up.
            mendable = draft.uses[-1].status == "failed" and not ACTING & set(names)
            if draft.uses[-1].status == "refused" or not (chained or mendable):
                break
        return draft

    def _background(self, draft: Draft) -> str:
        """What such a prompt holds besides the message."""
        names, turn, context = draft.need.tools, draft.turn, draft.context
        lines = [
            f"{'I just said' if each.role == 'user' else 'You said'}: {shortened(each.text, _EXCHANGE)}"
            for each in self._recall.last_exchange(turn)
        ]
        lines += [part.text for part in self._guidance.recipes(turn, names)]
        if not ACTING & set(names):  # a note may hold a sum's figures, but must never steer an action
            lines.append(
                worded(
                    [each.text for each in context.facts],
                    context.passages if "calculate" in names else [],
                    "",
                ).strip()
            )
        return "\n".join(filter(None, [*lines, *(self._tools.choices(name, turn.text) for name in names)]))

    def _with_every_tool(self, draft: Draft, model: Generator, begun: Generation | None) -> Draft:
        must_call, shown = "", draft.briefing.shown_tools if draft.briefing else ()
        for number in range(MAX_ROUNDS + 1):
            may_call = draft.intent.kind != "small_talk" and number < MAX_ROUNDS
            written = begun or model.write(draft, may_call=may_call, must_call=must_call)
            begun, must_call, ended = None, "", written.error or written.end.reason == "stopped"
            if written.calls and not ended and not _needless(draft, written, shown):
                draft = self._use(draft, model, written, shown, may_call=may_call)
            elif may_call and not ended and (must_call := _untaken(draft, written, shown)):
                nudge = TurnStep(None, written.thinking, written.text, prompts()["nudge"])
                draft = replace(draft, steps=(*draft.steps, nudge))
                model.stream.emit(Step("nudge"))
            else:
                return replace(draft, answer=written, error=written.error)
        return replace(draft, outcome=Outcome(phrase("no_answer", draft.turn.language)))

    def _use(
        self,
        draft: Draft,
        model: Generator,
        written: Generation,
        shown: tuple[str, ...],
        *,
        may_call: bool = True,
    ) -> Draft:
        caller = ToolContext(draft, model.stream, self._tools, self._actions)
        for index, call in enumerate(written.calls[:_MOST_CALLS]):
            allowed = may_call and (model.policy.tools != "all" or permitted(draft.intent.kind, call.name))
            step = TurnStep() if index else TurnStep(None, written.thinking, written.text.strip())
            with suppress(LunaError):  # it is in the step, which she reads next
                run = partial(self._call, caller, call, shown, allowed)
                caller.use(call.name or "unreadable", call.arguments, run, step)
        return caller.draft

    def _call(self, caller: ToolContext, call: ToolCall, shown: tuple[str, ...], allowed: bool) -> str:
        tool = self._tools.offered().get(call.name) if call.name in shown else None
        if call.error or tool is None:
            raise InputError(
                call.error or f"There is no tool {call.name!r}. The tools are: {', '.join(shown)}."
            )
        if caller.stop.is_set() or not allowed:
            raise InputError("That tool is not for this message. Answer without it.")
        made = [(use.name, use.arguments) for use in caller.draft.uses if use.status != "failed"]
        if call.name in caller.draft.spent or (
            call.name not in _READING and (call.name, call.arguments) in made
        ):
            raise InputError("You have already made that call, and its result is above. Answer the user now.")
        return tool.run(caller, call.arguments)


def permitted(kind: Kind, tool: str) -> bool:
    """The whole list never changes, so what a kind of message rules out is refused instead."""
    if kind in ("small_talk", "reasoning"):
        return kind == "reasoning" and tool == "calculate"
    return kind != "code" or tool not in _NOT_FOR_CODE


def _own_report(draft: Draft) -> str:
    """A tool's own words are quick and true. They are in six languages, and leave a question unanswered."""
    text, acted = draft.turn.text, any(use.name in ACTING for use in draft.uses)
    translated = draft.turn.language in TRANSLATED
    asking = _ASKING if translated else ("change_reminder", "update_project") * plainly_english(text)
    if [use.status for use in draft.uses] == ["failed"] and draft.uses[0].name in asking:
        # A model would ask it in English, or speak as if it had made the change.
        return draft.uses[0].result.partition(f". {ASK}")[2].strip()
    if not all(use.status == "done" and use.name in (*ACTING, "list_reminders") for use in draft.uses):
        return ""
    fits = draft.turn.language_is_known and len(text) <= _SHORT_REQUEST and not (acted and "?" in text)
    return "\n".join(use.result for use in draft.uses) if fits else ""


def _needless(draft: Draft, written: Generation, shown: tuple[str, ...]) -> bool:
    """Whether she has answered, and then gone on to calls that the message has no use for."""
    if not written.text.strip() or announced_step(written.text, shown):
        return False
    useful = (call.name in shown and permitted(draft.intent.kind, call.name) for call in written.calls)
    return draft.need.plain or not any(useful)


def _untaken(draft: Draft, written: Generation, shown: tuple[str, ...]) -> str:
    """The tool of a step that she ended by announcing. She is told once, and acts only if asked to."""
    if written.end.reason != "complete" or any(
        not each.use or each.use.status == "refused" for each in draft.steps
    ):
        return ""
    done = [use.name for use in draft.uses if use.status == "done"]
    open_to_her = [
        name
        for name in shown
        if permitted(draft.intent.kind, name)
        and name not in done
        and (name in _READING or name in draft.need.tools)
    ]
    return announced_step(written.text, open_to_her) or ""
