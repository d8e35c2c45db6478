"""Android, through pyjnius and Luna's own Java, which is in build/plugin."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, TypeVar

from app.device.system import Battery, Ring, Shared, System

log = logging.getLogger(__name__)
T = TypeVar("T")
BRIDGE = "app.luna.bridge.Bridge"


class Android(System):
    phone = True

    def __init__(self) -> None:
        # pyjnius never detaches a thread from Java under Flet, and one that ends attached aborts the app.
        self._thread = ThreadPoolExecutor(1, "luna-java")
        self._failed: set[str] = set()

    def schedule(self, rings: Sequence[Ring], waiting: Sequence[str]) -> None:
        self._call("schedule", None, json.dumps(list(map(asdict, rings))), " ".join(waiting))

    def announce(self, text: str) -> None:
        self._call("announce", None, text)

    def may_notify(self) -> bool:
        return self._call("mayNotify", True)

    def ask_to_notify(self, *, insist: bool) -> None:
        self._call("askToNotify", None, insist)

    def working(self, doing: str) -> bool:
        return self._call("working", True, doing)

    def speak(self, text: str, language: str = "") -> bool:
        return self._call("speak", "", text, language) is None

    def speaking(self) -> bool:
        return self._call("speaking", False)

    def battery(self) -> Battery | None:
        if not 0 < (percent := self._call("battery", 0)) <= 100:
            return None
        return Battery(percent, self._call("charging", False), self._call("savingPower", False))

    def metered(self) -> bool:
        return self._call("metered", False)

    def name(self) -> str | None:
        return self._call("deviceName", "") or None

    @contextmanager
    def hearing_mdns(self) -> Iterator[None]:
        self._call("multicast", None, True)
        try:
            yield
        finally:
            self._call("multicast", None, False)

    def scan(self) -> None:
        self._call("scan", None)

    def scanned(self) -> str | None:
        return self._call("scanned", "")

    def leave(self) -> None:
        self._call("leave", None)

    def shared(self) -> list[Shared]:
        return [Shared(**each) for each in json.loads(self._call("shared", "") or "[]")]

    def short_of_memory(self) -> bool:
        return self._call("shortOfMemory", False)

    def self_test_wanted(self) -> bool:
        return self._call("selfTestWanted", False)

    def report(self, text: str) -> None:
        self._call("report", None, text)

    def _call(self, method: str, otherwise: T, *arguments: object) -> T:
        def call() -> Any:
            from jnius import autoclass

            # It is asked for each time, because Android can replace the activity and keep the process.
            activity = autoclass(os.environ["MAIN_ACTIVITY_HOST_CLASS_NAME"]).mActivity
            return getattr(autoclass(BRIDGE), method)(activity, *arguments)

        if os.environ.get("FLET_JNI_READY") != "1":  # importing jnius would then crash, not raise
            return otherwise
        try:
            answer: T = self._thread.submit(call).result()
        except Exception as error:
            if method not in self._failed:
                self._failed.add(method)
                log.warning(
                    "Android's %s failed (%s).", method, getattr(error, "classname", type(error).__name__)
                )
            return otherwise
        return answer
