"""One message a line, on standard input and output."""

import json
import os
import sys
import threading

from session import Request, Session, in_background

# These run in the order in which they came, since the first of them fixes the era.
HANDSHAKES = ("server/discover", "initialize")


class Channel:
    def __init__(self):
        self.lock = threading.Lock()

    def write(self, text, times=1):
        data = text.encode(errors="surrogateescape")
        with self.lock:
            for _ in range(times):
                sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()

    def send(self, text):
        self.write(text + "\n")

    reply = send

    def half(self, text):
        self.write(text[: len(text) // 2])

    def reset(self):
        os.close(1)

    def is_closed(self):
        return False


def strike(session, channel, occasion):
    Request(session, {"id": None, "method": occasion}, channel).perform(otherwise=[])


def serve(script):
    session, channel = Session(script), Channel()
    strike(session, channel, "start")
    while line := sys.stdin.buffer.readline(65536):
        if not line.endswith(b"\n"):
            strike(session, channel, "body")
            line += sys.stdin.buffer.readline()
        script.record("received", raw=line.decode())
        message = json.loads(line)
        if message.get("method") == "notifications/initialized" and script.get("publishes"):
            in_background(session.forward_published, channel)
        if message.get("method") in HANDSHAKES or "id" not in message:
            session.receive(message, channel)
        else:
            in_background(session.receive, message, channel)
    os._exit(0)
