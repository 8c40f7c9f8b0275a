"""One tab of a headless Chromium, driven over the DevTools protocol on a pair of pipes."""

import contextlib
import fcntl
import json
import os
import signal
import subprocess
from pathlib import Path

from harness.process import WAIT_SECONDS, Reader, spawn

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-smooth-scrolling",
]
KEY_CODES = {
    "Backspace": 8,
    "Tab": 9,
    "Enter": 13,
    "Escape": 27,
    " ": 32,
    "End": 35,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
}


class Chromium:
    def __init__(self, program, folder):
        """Keeps the browser's own files in `folder`."""
        self.events = []
        self._calls = 0
        self._session = {}
        their_orders, orders = os.pipe()
        self._answers, their_answers = os.pipe()
        self._orders = os.fdopen(orders, "wb")

        def place_pipes():
            # Out of the way first, since either may be 3 or 4 already.
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in their_ends]
            for number, end in enumerate(ends, 3):
                os.dup2(end, number)

        their_ends = (their_orders, their_answers)
        # Chromium refuses to start as root with its sandbox.
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        self._log = Path(folder, "chromium.log")
        with self._log.open("wb") as log:
            self._process = spawn(
                [program, *FLAGS, *sandbox, f"--user-data-dir={folder}/profile"],
                place_pipes,
                close_fds=False,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        for end in their_ends:
            os.close(end)
        self._reader = Reader(self._answers, self._process, "Chromium")
        try:
            tab = self.call("Target.createTarget", url="about:blank")
        except (AssertionError, BrokenPipeError) as error:
            raise AssertionError(f"Chromium did not start:\n{self._log.read_text()}") from error
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self._orders.close()  # which tells it to quit
        try:
            self._process.wait(WAIT_SECONDS)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)  # its children linger for a moment
            os.close(self._answers)

    def call(self, method, **params):
        self._calls += 1
        order = {"id": self._calls, "method": method, "params": params, **self._session}
        self._orders.write(json.dumps(order).encode() + b"\0")
        self._orders.flush()
        while (answer := self._receive()).get("id") != self._calls:
            pass
        assert "error" not in answer, (method, answer)
        return answer["result"]

    def _receive(self):
        message = json.loads(self._reader.until(b"\0")[0])
        if "method" in message:
            self.events.append(message)
        return message

    def seen(self, method):
        """The parameters of each such event since the page was opened."""
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, file):
        self.events.clear()
        loader = self.call("Page.navigate", url=Path(file).as_uri())["loaderId"]
        while not any(
            (event["name"], event["loaderId"]) == ("load", loader)
            for event in self.seen("Page.lifecycleEvent")
        ):
            self._receive()

    def evaluate(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def resize(self, width, height, scale=1):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=scale,
            mobile=False,
        )

    def prefer(self, scheme):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])

    def move(self, x, y):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def click(self, x, y):
        self.move(x, y)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, key):
        """Takes a character, or a name in KEY_CODES."""
        text = key if len(key) == 1 else "\r" if key == "Enter" else ""
        names = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
        self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **names)
        self.call("Input.dispatchKeyEvent", type="keyUp", **names)
