"""Results, reached as mcpsh's users reach them, from real servers."""

import base64
import json
import pickle

import pytest

import mcall as api
from support import real, text_result, tool

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def test_the_example_needs_no_config(mode):
    assert api.list_servers() == ["example"]
    assert api.call_tool("example", "add", {"a": 5, "b": 3}).content[0].text == "8"
    assert api.call_tool("example", "add", {"a": 5, "b": 3}).data == 8
    assert api.call_tool("example", "multiply", {"a": 2**62 + 1, "b": 99}, parse_json=True) == (2**62 + 1) * 99
    assert [tool.name for tool in api.list_tools("example")] == ["greet", "add", "multiply"]
    assert [resource.uri for resource in api.list_resources("example")] == ["data://example/info"]
    assert "apple" in api.read_resource("example", "data://example/apple")[0].text
    assert [prompt.name for prompt in api.list_prompts("example")] == ["analyze_data"]
    assert api.search("multiply numbers")[0].signature == "example/multiply(a:number, b:number)"


def test_the_keywords_and_positions_of_mcpsh(mcall):
    config = mcall.write("mine.json", {"mcpServers": {"s": mcall.scripted(None).entry}})
    assert api.list_servers(config) == api.list_servers(config="mine.json") == ["s"]
    assert api.call_tool("s", "echo", {"message": "[1]"}, config, True) == [1]
    result = api.call_tool(server_name="s", tool_name="echo", arguments={"message": "hi"}, config=config)
    assert (result.content[0].type, result.text, result.is_error, result.data) == ("text", "hi", False, None)
    with api.MCPClient(server_name="s", config=config) as client:
        assert client.call_tool(tool_name="count", parse_json=True) == 1
    with pytest.raises(ValueError, match="absent"):
        api.MCPClient("absent", config)


def test_results_of_fastmcp(mcall):
    mcall.configure(demo=real.fastmcp())
    with api.MCPClient("demo") as client:
        added = client.call_tool("add", {"a": 2**70, "b": 1})
        assert (added.data, added.structured_content) == (2**70 + 1, {"result": 2**70 + 1})
        assert client.call_tool("echo", {"message": '{"a":1}'}).data == '{"a":1}'
        assert client.call_tool("echo", {"message": '{"a":1}'}, parse_json=True) == {"a": 1}
        forecast = client.call_tool("forecast", {"city": "Oslo"})
        assert (forecast.data.city, forecast.data["degrees"]) == ("Oslo", 21.5)
        assert repr(forecast) == "CallToolResult(data={'city': 'Oslo', 'degrees': 21.5})"

        picture = client.call_tool("picture").content[0]
        assert picture.bytes == bytes(picture) == base64.b64decode(picture.data) == PNG
        assert (picture.mimeType, picture.mime_type, hasattr(picture, "text")) == ("image/png", "image/png", False)
        assert repr(picture) == "Block(type='image', mimeType='image/png', 264 bytes)"

        add = client.list_tools()[0]
        assert (add.name, add.description, add.inputSchema["required"]) == ("add", "Add two integers.", ["a", "b"])
        assert repr(add) == "<Tool add(a:integer, b:integer)>"
        assert client.list_resource_templates()[0].uriTemplate == "demo://notes/{topic}"
        note = client.read_resource("demo://notes/tea")[0]
        assert (note.uri, note.text) == ("demo://notes/tea", "A note on tea")
        assert client.list_prompts()[0].arguments[0].required is True
        message = client.get_prompt("review", {"code": "x"}).messages[0]
        assert (message.role, message.content.text) == ("user", "Review x")


def test_a_url_and_an_entry_are_servers(everything_http, everything_sse):
    for server in (everything_http, {"url": everything_sse, "type": "sse"}, real.everything()):
        assert api.call_tool(server, "echo", {"message": "hi"}).text == "Echo: hi"


def test_every_kind_of_block(mcall):
    blocks = [
        {"type": "text", "text": "plain", "annotations": {"priority": 1}},
        {"type": "resource", "resource": {"uri": "a://b", "text": "inner"}},
        {"type": "resource", "resource": {"uri": "a://c", "blob": "AAE="}},
        {"type": "resource_link", "uri": "a://d", "name": "d"},
        {"type": "hologram", "depth": 3},
        "bare",
        7,
    ]
    mcall.scripted(tools=[tool("t")], results={"t": {"content": blocks, "_meta": {"n": 1}}})
    result = api.call_tool("s", "t")
    for each in (result, pickle.loads(pickle.dumps(result))):
        plain, text, blob, link, unknown, bare, number = each.content
        assert (plain.text, plain.annotations) == ("plain", {"priority": 1})
        assert (text.resource.text, hasattr(text, "text"), blob.resource.bytes) == ("inner", False, b"\0\1")
        assert (link.uri, unknown.depth, bare.text, number.value) == ("a://d", 3, "bare", 7)
        assert (each.meta, each.text) == ({"n": 1}, "plain\nbare")
    assert pickle.loads(pickle.dumps(result.content)) == result.content
    assert [block.model_dump() for block in result.content[:5]] == blocks[:5]


@pytest.mark.parametrize(
    "result",
    [
        text_result("123456789012345678901234567890"),
        text_result("words"),
        text_result("1", "two"),
        text_result(),
        text_result("5", structuredContent={"result": 5}),
        '{"content":[{"type":"text","text":"cut \\ud83d"}]}',
    ],
)
def test_parse_json_is_what_the_command_prints(mcall, result):
    mcall.scripted(tools=[tool("t")], results={"t": result})
    assert api.call_tool("s", "t", parse_json=True) == mcall("call", "s", "t", "-f", "json").ok().json


def test_a_result_that_python_cannot_parse_is_not_lost(mcall):
    digits = "9" * 5000
    mcall.scripted(tools=[tool("t")], results={"t": text_result(digits)})
    with pytest.raises(api.OutputError) as raised:
        api.call_tool("s", "t", parse_json=True)
    assert raised.value.details["json"] == digits


def test_a_large_result_has_a_short_repr(mcall):
    mcall.scripted()
    result = api.call_tool("s", "big", {"size": 5_000_000})
    assert len(result.text) == len(json.loads(result.raw)["content"][0]["text"]) == 5_000_000
    assert len(repr(result)) < 150
