"""The HTTP plumbing, with or without TLS, under the three transports that use it."""

import json
import select
import socket
import socketserver
import ssl
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler

import over_http
import over_rest
import over_sse

TRANSPORTS = {"http": over_http, "sse": over_sse, "rest": over_rest}


class Exchange(BaseHTTPRequestHandler):
    """One HTTP request, and the channel on which it is answered."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def dispatch(self):
        self.script = self.server.script
        self.extra_headers, self.is_streaming, self.is_answered = {}, False, False
        self.lock = threading.RLock()
        length = int(self.headers.get("Content-Length", 0))
        if length > 65536 and (steps := self.script.fault("body")):
            self.rfile.read(1024)
            return self.perform(steps)
        self.body = self.rfile.read(length).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.script.record("received", raw=self.body, verb=self.command, path=self.path, headers=headers)
        if (steps := self.script.fault(self.command)) is None:
            TRANSPORTS[self.script.get("transport")].serve(self)
        self.perform(steps or [])
        self.end()

    do_GET = do_POST = do_DELETE = dispatch

    def perform(self, steps):
        for name, *arguments in steps:
            getattr(self, name)(*arguments)

    def log_message(self, *arguments):
        pass

    def start(self, code, headers):
        self.is_answered = True
        self.send_response(code)
        for name, value in (self.extra_headers | headers).items():
            self.send_header(name, value)
        self.end_headers()

    def status(self, code, headers=None, body=""):
        data = body.encode(errors="surrogateescape")
        self.start(code, {"Content-Type": "application/json", "Content-Length": len(data)} | (headers or {}))
        self.wfile.write(data)

    def stream(self, content_type="text/event-stream"):
        if not self.is_streaming:
            self.is_streaming = True
            self.start(200, {"Content-Type": content_type, "Transfer-Encoding": "chunked"})

    def write(self, text, times=1):
        data = text.encode(errors="surrogateescape")
        with self.lock:
            self.stream()
            for _ in range(times):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def end(self):
        if self.is_streaming:
            self.is_streaming = False
            self.wfile.write(b"0\r\n\r\n")
        elif not self.is_answered:
            self.close_connection = True

    def send(self, text):
        self.write(f"event: message\ndata: {text}\n\n")

    def reply(self, text):
        if self.is_streaming or self.script.get("streams"):
            return self.send(text)
        code = json.loads(text).get("error", {}).get("code") if '"error":{' in text[:80] else None
        headers = {"Content-Type": self.script.get("content_type", "application/json")}
        self.status(400 if code in (-32020, -32021, -32022) else 200, headers, text)

    def half(self, text):
        if self.is_streaming or self.script.get("streams"):
            return self.write(f"data: {text[: len(text) // 2]}")
        self.start(200, {"Content-Type": "application/json", "Content-Length": len(text)})
        self.wfile.write(text[: len(text) // 2].encode())
        self.close_connection = True

    def postpone(self, session, text, retry_ms):
        """Ends the stream, and keeps the reply for a GET that resumes it."""
        session.postponed = text
        self.write(f"id: before-reply\nretry: {retry_ms}\ndata:\n\n")

    def reset(self):
        self.is_streaming, self.close_connection = False, True
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()

    def forget(self):
        """Ends every session, as a restart would."""
        self.server.sessions.clear()

    def hang(self):
        while not self.is_closed():
            time.sleep(0.05)

    def is_closed(self):
        # A client sends nothing while it waits for an answer, so anything to read is the end.
        return self.connection.fileno() < 0 or bool(select.select([self.connection], [], [], 0)[0])


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 256


def tls_context(settings):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(settings["certificate"])
    if settings.get("only_1_3"):
        context.minimum_version = ssl.TLSVersion.TLSv1_3
    if "client_ca" in settings:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(settings["client_ca"])
    return context


def serve(script):
    port_file = script.directory / "port"
    server = Server(("127.0.0.1", int(port_file.read_text()) if port_file.exists() else 0), Exchange)
    server.script, server.sessions = script, {}
    if script.get("tls"):
        server.socket = tls_context(script.get("tls")).wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
    port = server.server_address[1]
    port_file.write_text(str(port))
    print(f"listening on {'https' if script.get('tls') else 'http'}://127.0.0.1:{port}/mcp", flush=True)
    server.serve_forever()
