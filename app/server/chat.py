"""The OpenAI-compatible routes."""

import json
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response, StreamingResponse

from app.server.chat_answers import Answers, Choice, joined
from app.server.chat_request import ChatRequest
from app.server.chat_writers import LUNA, PLAIN, Writers
from app.server.gate import caller_of
from app.server.refusals import described, refusal
from app.server.relay import relayed
from engine import Companion, NotFoundError
from engine.inference.seam import ModelEvent


def chat_routes(luna: Companion) -> APIRouter:
    router, writers = APIRouter(prefix="/v1", tags=["OpenAI-compatible"]), Writers(luna)

    @router.get("/models")
    def list_models() -> dict[str, Any]:
        """`luna` is Luna in persona, and `plain` the bare model that she is using."""
        names = [LUNA, PLAIN, *(model.name for model in luna.models.chat_models())]
        return {
            "object": "list",
            "data": [{"id": name, "object": "model", "created": 0, "owned_by": "luna"} for name in names],
        }

    @router.get("/models/{name:path}")
    def get_model(name: str) -> dict[str, Any]:
        for model in list_models()["data"]:
            if model["id"] == name:
                return dict(model)
        raise NotFoundError(f"There is no model {name!r}.")

    @router.post("/chat/completions")
    async def complete(asked: ChatRequest, request: Request) -> Response:
        """With `stream`, server-sent events.

        Logprobs are the model's raw ones, and code's words have none.
        """
        answers = Answers(asked)

        def job(stop: threading.Event, emit: Callable[[Choice], None]) -> None:
            def feed(event: ModelEvent) -> None:
                for choice in answers.feed(event):
                    emit(choice)
                if answers.ended and asked.stops:
                    stop.set()

            writers.write(caller_of(request), asked, stop, feed)

        batches, choices = relayed(job), list[Choice]()
        # Nothing is sent before her first word, so that a refusal can still have its status.
        async for batch in batches:
            choices += batch
            if await request.is_disconnected() or not luna.links.tokens.knows(caller_of(request).id):
                await batches.aclose()
                return refusal(401, "The token has been revoked.")
            if asked.stream and choices:
                break
        if not asked.stream:
            whole = {
                "object": "chat.completion",
                "choices": joined(choices, asked.n or 1),
                "usage": answers.usage,
            }
            return Response(json.dumps(answers.heading | whole), media_type="application/json")

        def chunk(**parts: Any) -> str:
            return f"data: {json.dumps(answers.heading | {'object': 'chat.completion.chunk'} | parts)}\n\n"

        async def events() -> AsyncIterator[str]:
            try:
                async with aclosing(batches):
                    yield "".join(chunk(choices=[each]) for each in [*answers.opening(), *choices])
                    async for batch in batches:
                        yield "".join(chunk(choices=[each]) for each in batch)
                if asked.stream_options and asked.stream_options.include_usage:
                    yield chunk(choices=[], usage=answers.usage)
                yield "data: [DONE]\n\n"
            except Exception as error:
                yield f"data: {json.dumps({'error': described(error)})}\n\n"

        return StreamingResponse(events(), media_type="text/event-stream")

    return router
