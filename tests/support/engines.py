"""Debian's Firefox and WebKit. Playwright drives only its own builds, so these take WebDriver."""

import json
import os
import signal
import socket
import subprocess
from contextlib import ExitStack

import httpx2

from tests.support.servers import free_port, until

ENTER = "\ue007"
_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
_START_S = 120
# The panel is in a shadow root.
_FIND = """
    const roots = [document, ...[...document.querySelectorAll("*")].map((e) => e.shadowRoot)];
    const found = roots.flatMap((root) => [...(root?.querySelectorAll(arguments[0]) ?? [])]);
    return found.find((e) => e.getClientRects().length && e.textContent.includes(arguments[1]));
"""


class DriverError(Exception):
    pass


class Engine:
    """A browser with one tab. A subclass starts it, and carries commands to it."""

    def __init__(self, folder, script):
        self._folder = folder
        with ExitStack() as self._stack:
            self._start(script)
            self.close = self._stack.pop_all().close

    def go(self, url):
        self._send("Navigate", "url", url=url)

    def run(self, script, *args):
        return self._send("ExecuteScript", "execute/sync", script=script, args=args)

    def wait(self, script, *args):
        """The script's first result that is truthy."""

        def result():
            try:
                return self.run(script, *args)
            except DriverError:  # A page that is being left runs no script.
                return None

        return until(result)

    def find(self, selector, text=""):
        """The first visible match that has this text, once there is one."""
        return self.wait(_FIND, selector, text)

    def click(self, selector):
        element = self.find(selector)[_ELEMENT]
        self._send("ElementClick", f"element/{element}/click", id=element)

    def type(self, selector, text):
        element = self.find(selector)[_ELEMENT]
        self._send("ElementSendKeys", f"element/{element}/value", id=element, text=text)

    def _spawn(self, *command, stdout=subprocess.DEVNULL, **variables):
        environment = {"PATH": os.environ["PATH"], "HOME": str(self._folder)} | variables
        process = subprocess.Popen(command, env=environment, stdout=stdout, start_new_session=True)
        self._stack.enter_context(process)
        # The whole group, as a browser is many processes.
        self._stack.callback(os.killpg, process.pid, signal.SIGTERM)
        return process


class Firefox(Engine):
    """Debian has no geckodriver, so this speaks Marionette, which geckodriver translates to."""

    programs = ("firefox-esr",)

    def _start(self, script):
        port = free_port()
        preferences = {
            "marionette.port": port,
            "javascript.enabled": script,
            # Or Firefox would look for updates.
            "network.dns.disabled": True,
        }
        lines = (f'user_pref("{name}", {json.dumps(to)});\n' for name, to in preferences.items())
        (self._folder / "user.js").write_text("".join(lines))
        self._spawn("firefox-esr", "--headless", "--marionette", "--profile", self._folder)
        until(lambda: _is_listening(port), _START_S)
        connection = socket.create_connection(("127.0.0.1", port), _START_S)
        self._stream = self._stack.enter_context(
            self._stack.enter_context(connection).makefile("rwb")
        )
        self._receive()
        self._send("NewSession", "")
        self._send("SetWindowRect", "", width=1280, height=800)

    def _send(self, name, _path, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        if error:
            raise DriverError(error)
        return result.get("value")

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)).isdigit():
            length += byte
        return json.loads(self._stream.read(int(length)))


class WebKit(Engine):
    programs = ("WebKitWebDriver", "Xvfb")

    def _start(self, script):
        screen = ("-screen", "0", "1280x900x24")
        display = self._spawn("Xvfb", "-displayfd", "1", *screen, stdout=subprocess.PIPE)
        number, port = int(display.stdout.readline()), free_port()
        self._spawn("WebKitWebDriver", f"--port={port}", DISPLAY=f":{number}")
        until(lambda: _is_listening(port), _START_S)
        self._http = self._stack.enter_context(httpx2.Client(timeout=_START_S, trust_env=False))
        self._address = f"http://127.0.0.1:{port}"
        # The driver itself needs JavaScript, so only the page's own is turned off.
        markup = f"--enable-javascript-markup={json.dumps(script)}"
        options = {"args": ["--automation", markup]}
        wanted = {"alwaysMatch": {"webkitgtk:browserOptions": options}}
        session = self._send("NewSession", "session", capabilities=wanted)
        self._address += f"/session/{session['sessionId']}"

    def _send(self, _name, path, **parameters):
        response = self._http.post(f"{self._address}/{path}", json=parameters)
        if response.is_error:
            raise DriverError(response.text)
        return response.json()["value"]


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
