"""The smallest useful MCP server, so that a benchmark measures the client.

echo_server.py [TOOLS.json]    on stdio, with these tools or its own two
echo_server.py --http          on a loopback port, which it prints
"""

import json
import sys


def tool(name, description, **types):
    properties = {parameter: {"type": kind} for parameter, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(types)[:1]}
    return {"name": name, "description": description, "inputSchema": schema}


TOOLS = [
    tool("echo", "Return the message.", message="string"),
    tool("generate", "Return this many bytes of text, rows or an image.", size="integer", kind="string"),
]
LINE = 'A line of text, with "quotes" and a tab\tto escape, as a file or a page would have.\n'


def text(content):
    return {"content": [{"type": "text", "text": content}]}


def rows(size):
    value = {"result": [{"id": number, "title": "A row", "done": False} for number in range(size // 110)]}
    return text(json.dumps(value["result"])) | {"structuredContent": value}


RESULTS = {
    "text": lambda size: text((LINE * (size // len(LINE) + 1))[:size]),
    "rows": rows,
    "image": lambda size: {"content": [{"type": "image", "mimeType": "image/png", "data": "QUJD" * (size // 4)}]},
}


def answer(request):
    method, params = request["method"], request.get("params", {})
    if method == "tools/call":
        arguments = params["arguments"]
        size = int(arguments.get("size", 0))
        body = {"result": RESULTS[arguments.get("kind", "text")](size) if size else text(arguments["message"])}
    elif method == "initialize":
        about = {"name": "echo", "version": "1"}
        body = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    elif method == "tools/list":
        body = {"result": {"tools": TOOLS}}
    else:
        body = {"error": {"code": -32601, "message": "unknown method"}}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}).encode()


def serve_stdio():
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" in request:
            sys.stdout.buffer.write(answer(request) + b"\n")
            sys.stdout.buffer.flush()


def serve_http():
    import socketserver

    class Handler(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self):
            while first := self.rfile.readline():
                length = 0
                while (header := self.rfile.readline().lower()).strip():
                    if header.startswith(b"content-length:"):
                        length = int(header[15:])
                request = json.loads(self.rfile.read(length) or "{}")
                body = answer(request) if "id" in request else b""
                status = b"200 OK" if body else b"202 Accepted" if first.startswith(b"POST") else b"405 Not Allowed"
                head = b"HTTP/1.1 %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
                self.wfile.write(head % (status, len(body)) + body)

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    print(server.server_address[1], flush=True)
    server.serve_forever()


if sys.argv[1:] == ["--http"]:
    serve_http()
else:
    if sys.argv[1:]:
        with open(sys.argv[1], encoding="utf-8") as file:
            TOOLS = json.load(file)
    serve_stdio()
