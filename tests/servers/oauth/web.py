"""A small web server on a thread of the test, which keeps every request."""

import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    verb: str
    path: str
    headers: Message
    query: dict
    body: bytes

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(address.query, keep_blank_values=True))
        request = Request(self.command, address.path, self.headers, query, body)
        self.server.site.requests.append(request)
        status, content, *headers = self.server.site.answer(request)
        content = content.encode() if isinstance(content, str) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in dict(*headers, **{"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = do_CONNECT = serve

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


class Site:
    """A subclass's `answer(request)` returns a status, a body and perhaps headers. Keywords set attributes."""

    tls = None

    def __init__(self, **settings):
        self.set(**settings)
        self.requests = []
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.site = self
        if self.tls:
            self.server.socket = self.tls.wrap_socket(self.server.socket, server_side=True)
        self.origin = f"{'https' if self.tls else 'http'}://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def set(self, **settings):
        for name, value in settings.items():
            assert hasattr(self, name), f"{name} is no setting"
            setattr(self, name, value)

    def received(self, path):
        return [request for request in self.requests if request.path == path]

    def stop(self):
        self.server.shutdown()
        self.server.server_close()
