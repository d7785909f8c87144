"""mcall serve: every server behind three tools, for real clients and for a host that the test plays."""

import asyncio
import base64
import json
import select
import signal
import subprocess

import mcp
import pytest
from mcp_types import ElicitResult

from support import fault, real, tool, wait_until
from support.paths import PYTHON_BIN
from support.processes import PATIENCE

META = "io.modelcontextprotocol/"
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


class Host:
    def __init__(self, mcall, era, *flags, capabilities=None, **options):
        self.process = mcall.start("serve", *flags, stdin=subprocess.PIPE, bufsize=0, **options)
        self.era, self.capabilities, self.last_id = era, capabilities or {}, 0
        if era == "legacy":
            self.greeting = self.request("initialize", protocolVersion="2025-06-18", capabilities=self.capabilities)
            self.write(method="notifications/initialized")
        else:
            self.greeting = self.request("server/discover")

    def write(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")

    def read(self):
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "no message came"
        self.line = self.process.stdout.readline().decode()
        return json.loads(self.line)

    def send(self, method, meta=None, **params):
        modern = {META + "protocolVersion": "2026-07-28", META + "clientCapabilities": self.capabilities}
        self.last_id += 1
        meta = (modern if self.era == "modern" else {}) | (meta or {})
        self.write(id=self.last_id, method=method, params=params | {"_meta": meta})
        return self.last_id

    def request(self, method, **params):
        id = self.send(method, **params)
        reply = self.read()
        assert reply["id"] == id
        return reply["result"]

    def use(self, name, **arguments):
        return self.request("tools/call", name=name, arguments=arguments)

    def call(self, tool, **arguments):
        return self.request("tools/call", **call(tool, **arguments))

    def converse(self, responses, **arguments):
        """Calls `ask`, and gives each question the next response. Returns the questions and the result."""
        questions = []
        self.send("tools/call", **call("ask", **arguments))
        for response in responses:
            message = self.read()
            if self.era == "legacy":
                question = message
                self.write(id=message["id"], result=response)
            else:
                assert message["result"]["resultType"] == "input_required"
                [(key, question)] = message["result"]["inputRequests"].items()
                self.retry = {"requestState": message["result"]["requestState"], "inputResponses": {key: response}}
                self.send("tools/call", **call("ask", **arguments), **self.retry)
            assert question["method"] == "elicitation/create"
            questions.append(question["params"])
        return questions, self.read()["result"]


def call(tool, **arguments):
    return {"name": "call", "arguments": {"server": "s", "tool": tool, "arguments": arguments}}


def text(result):
    assert not result.get("isError"), result
    return result["content"][0]["text"]


def failure(result):
    assert result["isError"], result
    return result["content"][0]["text"]


@pytest.mark.parametrize(("sdk_mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_official_sdk_finds_and_calls(mcall, sdk_mode, version):
    mcall.configure(demo=real.fastmcp(), node=real.everything())
    gateway = mcp.StdioServerParameters(command=str(mcall.binary), args=["serve"], env=mcall.env, cwd=mcall.cwd)
    progress = []

    async def answer(context, question):
        assert question.message == "Who are you?"
        return ElicitResult(action="accept", content={"name": "Ann"})

    async def note(done, total, message):
        progress.append((done, total))

    async def session():
        async with mcp.Client(gateway, mode=sdk_mode, elicitation_callback=answer) as client:

            async def run(tool, server="demo", **arguments):
                arguments = {"server": server, "tool": tool, "arguments": arguments}
                return await client.call_tool("call", arguments, progress_callback=note)

            assert client.protocol_version == version
            assert [tool.name for tool in (await client.list_tools()).tools] == ["search", "describe", "call"]
            found = await client.call_tool("search", {"query": "add two integers"})
            assert "demo/add(a:integer, b:integer)" in found.content[0].text
            assert (await run("add", a=2**70, b=1)).structured_content == {"result": 2**70 + 1}
            assert base64.b64decode((await run("picture")).content[0].data) == PICTURE
            assert (await run("greet")).content[0].text == "Hello, Ann"
            assert (await run("echo", "node", message="hi")).content[0].text == "Echo: hi"
            assert (await run("work", steps=2)).content[0].text == "finished"
            assert (await run("nothing")).is_error

    asyncio.run(asyncio.wait_for(session(), 4 * PATIENCE))
    assert progress == [(1, 2), (2, 2)]


def test_the_fastmcp_command_finds_and_calls(mcall):
    mcall.configure(demo=real.fastmcp())
    # The client passes on few variables by itself.
    host = mcall.write("host.json", {"mcpServers": {"m": {"command": "mcall", "args": ["serve"], "env": mcall.env}}})

    def fastmcp(*words, **options):
        env = {"FASTMCP_CHECK_FOR_UPDATES": "off"}
        return mcall("call", host, *words, program=PYTHON_BIN / "fastmcp", env=env, **options).ok()

    assert "demo/picture()" in fastmcp("search", "query=image").stdout
    picture = fastmcp("call", "server=demo", "tool=picture", "--json").json
    assert base64.b64decode(picture["content"][0]["data"]) == PICTURE
    assert "Hello, Ann" in fastmcp("call", "server=demo", "tool=greet", input="Ann\n").stdout


def test_it_stays_small_with_many_servers(mcall, era):
    mcall.configure({f"server-{number}": {"command": "false"} for number in range(200)})
    host = Host(mcall, era)
    prompt = json.dumps(host.request("tools/list")["tools"], separators=(",", ":")) + host.greeting["instructions"]
    assert "server-1" in prompt
    # JSON takes over three bytes a token.
    assert len(prompt) < 1500


def test_search_and_describe(mcall, era):
    server = mcall.scripted(entry={"disabledTools": ["write"]})
    mcall.configure(broken={"command": "false"})
    host = Host(mcall, era)
    found = text(host.use("search", query="return the message"))
    assert found.startswith("s/echo(message) - Return the message") and "broken" in found
    assert "No tool fits" in text(host.use("search", query="zzzz"))
    assert "message" in text(host.use("describe", server="s", tool="echo"))
    listing = text(host.use("describe", server="s"))
    assert "echo(message)" in listing and "write(" not in listing
    assert "tool_not_allowed" in failure(host.use("describe", server="s", tool="write"))
    assert "tool_not_allowed" in failure(host.call("write", id="1"))
    assert server.executions == []


@pytest.mark.parametrize("server_era", ["legacy", "modern"])
def test_results_and_arguments_pass_byte_for_byte(mcall, era, server_era):
    members = r'"z": 1.10,"content":[{"type":"novel","x":"\ud83d"}],"structuredContent":{"n":12345678901234567890123}}'
    complete = '{"resultType":"complete",'
    server = mcall.scripted(
        era=server_era, tools=[tool("t")], results={"t": (complete if server_era == "modern" else "{") + members}
    )
    host = Host(mcall, era)
    host.call("t", n=10**30)
    start = complete if "modern" in (era, server_era) else "{"
    assert host.line == f'{{"jsonrpc":"2.0","id":2,"result":{start}{members}}}\n'
    assert server.executions[0]["arguments"] == {"n": 10**30}


def test_a_result_that_the_host_would_refuse_is_wrapped(mcall):
    mcall.scripted(results={"count": '{"content":[],"structuredContent":[1]}', "whoami": '{"answer":42}'})
    host = Host(mcall, "legacy")
    assert host.call("count")["structuredContent"] == {"result": [1]}
    assert json.loads(text(host.call("whoami"))) == {"answer": 42}


def test_calls_overlap_and_can_be_cancelled(mcall, era, mode):
    server = mcall.scripted()
    host = Host(mcall, era)
    slow = host.send("tools/call", **call("sleep", seconds=600))
    assert text(host.call("echo", message="first")) == "first"
    wait_until(lambda: len(server.executions) == 2)
    host.write(method="notifications/cancelled", params={"requestId": slow})
    wait_until(lambda: server.cancellations)
    host.process.finish().prints("")


def test_progress_carries_the_hosts_token(mcall, era):
    mcall.scripted()
    host = Host(mcall, era)
    host.send("tools/call", meta={"progressToken": "mine"}, **call("sleep", seconds=0.02, steps=1))
    assert host.read()["params"] == {"progressToken": "mine", "progress": 1, "total": 1, "message": "step 1"}
    assert text(host.read()["result"]) == "awake"
    assert text(host.call("sleep", seconds=0.02, steps=1)) == "awake"


@pytest.mark.parametrize("server_era", ["legacy", "modern"])
def test_questions_cross_the_eras_and_the_call_runs_once(mcall, era, server_era, mode):
    server = mcall.scripted(era=server_era)
    responses = [{"action": "accept", "content": {"name": "Ann", "age": 3}}, {"action": "decline"}]
    questions, result = Host(mcall, era, capabilities={"elicitation": {}}).converse(responses, rounds=2)
    assert [question["requestedSchema"]["required"] for question in questions] == [["name"], ["name"]]
    assert (json.loads(text(result)), len(server.executions)) == (responses, 1)


def test_a_url_question_needs_a_host_that_shows_urls(mcall, era):
    mcall.scripted(era="modern")
    request = json.dumps({"mode": "url", "message": "Pay", "url": "http://127.0.0.1/pay"})
    host = Host(mcall, era, capabilities={"elicitation": {"url": {}}})
    [question], result = host.converse([{"action": "accept"}], request=request)
    assert (question["url"], "elicitationId" in question) == ("http://127.0.0.1/pay", era == "legacy")
    assert json.loads(text(result)) == [{"action": "accept"}]
    _, result = Host(mcall, era, capabilities={"elicitation": {}}).converse([], request=request)
    assert json.loads(text(result)) == [{"action": "cancel"}]
    assert "http://127.0.0.1/pay" in result["content"][1]["text"]


@pytest.mark.parametrize(
    ("capabilities", "responses"), [({}, []), ({"elicitation": {}}, [{"action": "accept", "content": {}}])]
)
def test_a_question_without_a_usable_answer_is_cancelled_and_reported(mcall, era, capabilities, responses):
    mcall.scripted()
    _, result = Host(mcall, era, capabilities=capabilities).converse(responses)
    assert json.loads(text(result)) == [{"action": "cancel"}]
    assert "Who are you?" in result["content"][1]["text"]


def test_a_request_state_is_good_once_and_only_if_it_is_the_gateways(mcall):
    server = mcall.scripted()
    host = Host(mcall, "modern", capabilities={"elicitation": {}})
    host.converse([{"action": "decline"}])
    others = mcall("call", "s", "ask", "-f", "json").fails(6).error["details"]["id"]
    for retry in (host.retry, host.retry | {"requestState": others}):
        assert "unknown_question" in failure(host.request("tools/call", **call("ask"), **retry))
    assert len(server.executions) == 2
    mcall("answer", others, "--decline").ok()


def test_cancelling_a_call_withdraws_its_question(mcall):
    mcall.scripted()
    host = Host(mcall, "legacy", capabilities={"elicitation": {}})
    id = host.send("tools/call", **call("ask"))
    question = host.read()
    host.write(method="notifications/cancelled", params={"requestId": id})
    assert host.read()["params"] == {"requestId": question["id"]}
    host.process.finish().prints("")


def test_errors_are_results_in_the_gateways_own_terms(mcall, era):
    server = mcall.scripted(faults=[fault("tools/call", "run", "exit", times=1)])
    host = Host(mcall, era)
    cases = [
        (host.call("write", id="1"), "no_answer", "may have run"),
        (host.call("ecko"), "unknown_tool", "echo"),
        (host.call("echo"), "missing_argument", "s/echo(message)"),
        (host.use("call", server="s", tool="count", message="hi"), "unknown_argument", "arguments"),
        (host.use("call", server="ss", tool="count"), "unknown_server", "search"),
        (host.use("search"), "missing_argument", "query"),
    ]
    for result, code, fact in cases:
        assert f"error[{code}]" in failure(result) and fact in failure(result) and "mcall " not in failure(result)
    assert len(server.executions) == 1
    assert text(host.use("call", server="s", tool="echo", arguments='{"message":"as text"}')) == "as text"


def test_only_configured_and_trusted_servers_are_reached(mcall):
    remote, project = mcall.scripted(None, transport="http"), mcall.scripted(None)
    mcall.write(".mcall.json", {"mcpServers": {"s": project.entry}})
    host = Host(mcall, "modern")
    assert "unknown_server" in failure(host.use("call", server=remote.url, tool="count"))
    assert "mcall trust" in failure(host.call("count"))
    assert (remote.received(), project.pids) == ([], [])


def test_it_leaves_itself_out(mcall, mode):
    mcall.scripted()
    script = mcall.write("gateway.sh", "exec mcall serve\n")
    mcall.configure(
        itself={"command": str(mcall.binary), "args": ["--read-only", "serve"]},
        shell={"command": "sh", "args": ["-c", "touch started; mcall serve"]},
        hidden={"command": "sh", "args": [str(script)]},
    )
    host = Host(mcall, "modern")
    assert "itself" not in host.greeting["instructions"]
    found = text(host.use("search", query="find search describe call tools return message"))
    assert "s/echo" in found and "/search" not in found
    assert "gateway" in failure(host.use("call", server="itself", tool="search", arguments={"query": "x"}))
    assert "nested_gateway" in failure(host.use("describe", server="hidden"))
    assert not (mcall.cwd / "started").exists()


def test_bad_messages_get_protocol_errors(mcall):
    old = {"_meta": {META + "protocolVersion": "1900-01-01"}}
    messages = [
        "{broken",
        '{"id":7}',
        json.dumps({"id": "a", "method": "resources/list"}),
        json.dumps({"id": 2, "method": "tools/call", "params": {"name": "other"}}),
        json.dumps({"id": 3, "method": "tools/list", "params": old}),
        json.dumps({"id": 4, "method": "ping"}),
    ]
    replies = mcall("serve", input="\ufeff" + "\r\n\r\n".join(messages)).ok().events
    codes = [(reply["id"], reply.get("error", {}).get("code")) for reply in replies]
    assert codes == [(None, -32700), (7, -32600), ("a", -32601), (2, -32602), (3, -32022), (4, None)]


def test_the_end_of_input_lets_a_short_call_finish(mcall):
    mcall.scripted()
    request = {"id": 1, "method": "tools/call", "params": call("sleep", seconds=0.1)}
    assert text(mcall("serve", input=json.dumps(request)).ok().json["result"]) == "awake"


@pytest.mark.parametrize("is_signalled", [False, True])
def test_leaving_cancels_what_runs(mcall, is_signalled):
    server = mcall.scripted()
    host = Host(mcall, "modern")
    host.send("tools/call", **call("sleep", seconds=600))
    wait_until(lambda: server.executions)
    if is_signalled:
        host.process.send_signal(signal.SIGTERM)
    assert "may have run" in failure(host.process.finish().ok().json["result"])
    wait_until(lambda: server.cancellations)
