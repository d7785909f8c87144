"""One client's conversation, whatever the transport.

A transport hands each message to `Session.receive` with a channel for the answer. A channel has
`send(text)` for what comes before the reply, `reply(text)`, `is_closed()`, and a method for each fault step
that only its transport knows.
"""

import json
import os
import queue
import threading
import time

import methods
from messages import META, MODERN, RpcError, compact, failure, notification, reply


class Cancelled(Exception):
    pass


def in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


class Session:
    def __init__(self, script):
        self.script = script
        self.era = None
        self.capabilities = {}
        self.subscriptions = set()
        self.running = {}
        self.asked = {}
        self.postponed = None

    def receive(self, message, channel):
        if "method" not in message:
            if waiter := self.asked.get(message.get("id")):
                waiter.put(message)
        elif "id" in message:
            Request(self, message, channel).perform()
        elif message["method"] == "notifications/cancelled" and message["params"]["requestId"] in self.running:
            self.running[message["params"]["requestId"]].cancel()

    def check_era(self, request):
        """A dual server keeps the era of its first request, as the Python SDK's do."""
        era = self.era or self.script.get("era", "dual")
        if era == "legacy" and request.method == "server/discover":
            raise RpcError(-32601, "Method not found")
        if era == "legacy" and request.is_modern:
            raise RpcError(-32600, "this connection needs initialize")
        asked = request.meta.get(META + "protocolVersion")
        if (era == "modern" or request.is_modern) and asked != MODERN:
            versions = {"supported": [MODERN], "requested": asked or request.params.get("protocolVersion", "")}
            raise RpcError(-32022, "Unsupported protocol version", versions)
        if not (self.era or request.is_modern or request.method == "initialize"):
            raise RpcError(-32600, "not initialized")
        self.era = "modern" if request.is_modern else "legacy"

    def published(self, is_over):
        """Yields the notifications that the test publishes from now on."""
        with open(self.script.directory / "published.jsonl", "a+") as file:
            self.script.record("listeners")
            while not is_over():
                if line := file.readline():
                    yield json.loads(line)
                else:
                    time.sleep(0.02)

    def forward_published(self, channel):
        """The old era's way: no request asks for notifications, but resources need a subscription."""
        for message in self.published(channel.is_closed):
            uri = message["params"].get("uri")
            if uri is None or uri in self.subscriptions:
                channel.send(notification(**message))


class Request:
    def __init__(self, session, message, channel):
        self.session, self.script, self.channel = session, session.script, channel
        self.id, self.method = message["id"], message["method"]
        self.params = message.get("params") or {}
        self.meta = self.params.get("_meta", {})
        self.is_modern = META + "protocolVersion" in self.meta
        self.capabilities = self.meta.get(META + "clientCapabilities", session.capabilities)
        self.cancelled = threading.Event()
        self.answer = None

    def perform(self, otherwise=(["run"], ["reply"])):
        self.session.running[self.id] = self
        try:
            steps = self.script.fault(self.method)
            for name, *arguments in otherwise if steps is None else steps:
                step = getattr(self, f"step_{name}", None) or getattr(self.channel, name)
                step(*(each.replace("$ID", compact(self.id)) if isinstance(each, str) else each for each in arguments))
        except (Cancelled, ConnectionError):
            pass
        finally:
            self.session.running.pop(self.id, None)

    def cancel(self):
        self.script.record("cancellations", method=self.method, params=self.params)
        self.cancelled.set()

    def wait(self, seconds):
        deadline = time.monotonic() + seconds
        while not self.cancelled.wait(min(0.05, max(0, deadline - time.monotonic()))):
            if self.is_modern and self.channel.is_closed():
                self.cancel()
            elif time.monotonic() >= deadline:
                return
        raise Cancelled

    def ask(self, method, params):
        """Sends a request to the client, as only the old era may, and returns the whole response."""
        question_id = f"question-{os.urandom(4).hex()}"
        waiter = self.session.asked[question_id] = queue.SimpleQueue()
        self.channel.send(compact({"jsonrpc": "2.0", "id": question_id, "method": method, "params": params}))
        while waiter.empty():
            self.wait(0.01)
        return waiter.get()

    def step_run(self):
        try:
            self.session.check_era(self)
            result = methods.run(self)
            if self.is_modern and isinstance(result, dict):
                result = {"resultType": "complete"} | result
            self.answer = reply(self.id, result)
        except RpcError as error:
            self.answer = failure(self.id, error)

    def step_reply(self):
        self.channel.reply(self.answer)

    def step_half(self):
        self.channel.half(self.answer)

    def step_batch(self):
        self.channel.reply(f"[{notification('notifications/tools/list_changed')},{self.answer}]")

    def step_postpone(self, retry_ms):
        self.channel.postpone(self.session, self.answer, retry_ms)

    def step_result(self, result):
        self.channel.reply(reply(self.id, result))

    def step_error(self, code, message, data=None):
        self.channel.reply(failure(self.id, RpcError(code, message, data)))

    def step_notify(self, method, params=None):
        self.channel.send(notification(method, params))

    def step_ask(self, method, params=None):
        self.ask(method, params or {})

    def step_sleep(self, seconds):
        self.wait(seconds)

    def step_stall(self, seconds):
        time.sleep(seconds)

    def step_hang(self):
        self.wait(float("inf"))

    def step_exit(self, status=1):
        os._exit(status)

    def step_stderr(self, text, times=1):
        with open(2, "w", closefd=False) as stderr:
            stderr.writelines(text for _ in range(times))
