"""An HTTP proxy for which every host is 127.0.0.1, so that a test can name far hosts and reach none."""

import contextlib
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit


class Handler(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        head = b"".join(iter(lambda: self.rfile.readline() or b"\r\n", b"\r\n")).decode()
        self.server.heads.append(head)
        verb, target, _ = head.split(" ", 2)
        address = urlsplit(f"//{target}" if verb == "CONNECT" else target)
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", address.port)) as upstream:
            if verb == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            else:
                upstream.sendall(f"{head}\r\n".encode())
            self.relay(upstream)

    def relay(self, upstream):
        other = {self.connection: upstream, upstream: self.connection}
        while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
            other[source].sendall(data)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.heads = []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
