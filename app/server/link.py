"""The routes for paired devices. docs/protocol.md describes them."""

import asyncio
import json
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing
from dataclasses import asdict
from typing import Any

import msgpack
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import Route

from app.server.gate import caller_of
from app.server.refusals import described
from app.server.relay import relayed
from engine import InputError, LunaError
from engine.inference import seam
from engine.records import record
from engine.store.replica import BATCH, BUCKETS
from engine.sync import notes, stream, wire
from engine.sync.addresses import Address
from engine.sync.auto_sync import WAIT
from engine.sync.identity import plain_name
from engine.sync.reconcile import LISTED_AT_ONCE, MOST_IN_A_BATCH
from engine.voice.sound import from_pcm
from engine.voice.whisper import WINDOW
from engine.wiring import SyncServices

Sent = dict[str, Any]
_LOOK, _LOOK_AT_NOTES = 0.4, 3.0


async def _sent(request: Request) -> Sent:
    try:
        return dict(json.loads(await request.body()))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError("The request is not a JSON object.") from error


def _numbers(sent: Sent, most: int, below: int) -> list[int]:
    numbers = sent.get("numbers")
    if (
        not isinstance(numbers, list)
        or len(numbers) > most
        or not all(type(each) is int and 0 <= each < below for each in numbers)
    ):
        raise InputError(f"The request should list up to {most} numbers.")
    return numbers


def _request(sent: Sent) -> seam.Request:
    try:
        return record(seam.Request, sent["request"])
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            "The request for the model could not be read. Update Luna on both devices."
        ) from error


class LinkRoutes:
    def __init__(
        self, links: SyncServices, addresses: Callable[[], Sequence[Address]], closing: threading.Event
    ) -> None:
        self._links = links
        self._addresses = addresses
        self._closing = closing

    def routes(self) -> list[Route]:
        links, devices, replica = self._links, self._links.devices, self._links.replica
        plain: dict[str, Callable[[str, Sent], Any]] = {
            "pair": lambda _, sent: devices.begin(sent),
            "pair/prove": lambda _, sent: {"proof": devices.prove(sent.get("proof"))},
            "pair/conclude": lambda _, sent: {
                "done": devices.conclude(sent.get("proof"), sent.get("accept") is True)
            },
            "hello": self._hello,
            "leave": lambda device, _: {"name": devices.revoke(device).name},
            "sync/root": lambda *_: Response(replica.root()),
            "sync/digests": lambda *_: Response(replica.digests()),
            "sync/listing": lambda _, sent: Response(
                msgpack.packb(replica.listing(_numbers(sent, LISTED_AT_ONCE, BUCKETS)))
            ),
            "sync/batch": self._batch,
            "sync/finish": lambda *_: {"finished": replica.finish()},
            "sync/done": self._done,
            "notes": lambda *_: {"names": list(links.shared_notes.paths())},
            "notes/read": lambda _, sent: {
                "notes": links.shared_notes.read(list(map(str, sent.get("names") or ())))
            },
            "models": lambda *_: {"models": links.model_host.shelf()},
            "models/checksum": lambda _, sent: links.model_host.checksum(str(sent.get("model"))),
            "model/warm": lambda device, sent: links.model_host.warm(
                device, str(sent.get("model")), _request(sent)
            ),
            "model/forget": lambda device, _: links.model_host.forget(device),
        }
        own = {"sync/take": self._take, "sync/wait": self._wait, "model/{doing}": self._model}
        own["voice/hear"] = self._hear
        endpoints = {path: _endpoint(answer) for path, answer in plain.items()} | own
        return [
            *(Route(f"/link/{path}", endpoint, methods=["POST"]) for path, endpoint in endpoints.items()),
            Route("/link/models/file", self._file),
        ]

    def _hello(self, device: str, sent: Sent) -> Sent:
        """It touches no database, so that a busy desktop is not taken for an absent one."""
        links = self._links
        links.devices.note(device, name=plain_name(sent.get("name", "")) or "A device")
        if (
            isinstance(erasures := sent.get("erasures"), int)
            and erasures
            and links.devices.note(device, erasures=erasures)
        ):
            links.model_host.forget(device)
        greeting = {"name": links.me.name, "addresses": list(map(str, self._addresses()))}
        greeting["folder_key"] = links.devices.folder_key(device)
        try:
            return greeting | {"model": links.model_host.offer(str(sent.get("model") or ""))}
        except LunaError as error:
            return greeting | {"model": None, "problem": str(error)}

    def _batch(self, _: str, sent: Sent) -> Response:
        bodies, covered = self._links.replica.batch(_numbers(sent, BATCH, 2**63))
        return Response(b"".join(stream.packed(bodies, 1)), headers={"Luna-Covered": str(covered)})

    def _done(self, device: str, _: Sent) -> Sent:
        self._links.devices.synced(device)
        return {"notes": self._notes()}

    def _notes(self) -> str:
        return notes.digest(self._links.shared_notes.paths())

    async def _take(self, request: Request) -> Response:
        bodies = stream.unpacked([await request.body()], MOST_IN_A_BATCH)
        return _json({"added": await run_in_threadpool(self._links.replica.take, bodies)})

    async def _hear(self, request: Request) -> Response:
        if len(speech := from_pcm(await request.body())) > WINDOW:
            raise InputError("Send 30 seconds of sound at a time.")
        heard = await run_in_threadpool(self._links.voice_models.transcribe, speech)
        return _json({"words": [(each.text, each.p) for each in heard.words], "language": heard.language})

    async def _wait(self, request: Request) -> Response:
        """Answers once this side differs from what the device says that it has."""
        have, replica, start = await _sent(request), self._links.replica, time.monotonic()
        seen, notes_due = -1, start

        def news() -> bool:
            nonlocal seen, notes_due
            if time.monotonic() >= notes_due:
                notes_due = time.monotonic() + _LOOK_AT_NOTES
                if self._notes() != have.get("notes"):
                    return True
            before, seen = seen, replica.store.head
            return seen != before and replica.root().hex() != have.get("root")

        while (
            time.monotonic() < start + WAIT
            and not self._closing.is_set()
            and not await request.is_disconnected()
        ):
            if not self._links.devices.knows(caller_of(request).id) or await run_in_threadpool(news):
                return _json({"news": True})
            await asyncio.sleep(_LOOK)
        return _json({"news": False})

    async def _model(self, request: Request) -> Response:
        sent, model_host, doing = await _sent(request), self._links.model_host, request.path_params["doing"]
        device, name = caller_of(request).id, str(sent.get("model"))

        def job(stop: threading.Event, emit: Callable[[Any], None]) -> None:
            match doing:
                case "generate":
                    model_host.generate(device, name, _request(sent), stop, emit)
                case "count":
                    emit(model_host.count(name, _request(sent), stop))
                case "abilities":
                    emit(asdict(model_host.abilities(name, stop)))
                case _:
                    raise InputError("This Luna cannot do that. Update her.")

        def frame(batch: list[Any]) -> Sent:
            if doing == "generate":
                return {"events": list(map(wire.event_to, batch))}
            return {"result": batch[0]} if batch else {}

        async def lines() -> AsyncIterator[str]:
            try:
                async with aclosing(relayed(job)) as batches:
                    async for batch in batches:
                        if self._closing.is_set():  # cut off, so that the device falls back
                            return
                        yield json.dumps(frame(batch)) + "\n"
            except Exception as error:
                yield json.dumps({"error": described(error)}) + "\n"

        return StreamingResponse(lines(), media_type="application/x-ndjson")

    def _file(self, request: Request) -> Response:
        response = FileResponse(self._links.model_host.file(request.query_params.get("model", "")))
        response.chunk_size = 1 << 20
        return response


def _json(answer: Any) -> Response:
    return Response(json.dumps(answer), media_type="application/json")


def _endpoint(answer: Callable[[str, Sent], Any]) -> Callable[[Request], Any]:
    async def endpoint(request: Request) -> Response:
        made = await run_in_threadpool(answer, caller_of(request).id, await _sent(request))
        return made if isinstance(made, Response) else _json(made)

    return endpoint
