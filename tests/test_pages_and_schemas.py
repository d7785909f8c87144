"""Tool lists that are long, endless or malformed."""

import pytest

from support import fault, tool

pytestmark = pytest.mark.usefixtures("mode")


def test_a_tool_on_page_three_is_listed_found_and_called(mcall, era):
    tools = [tool(f"filler_{number}") for number in range(4)] + [tool("launch_rocket", "Launch a rocket.", n="integer")]
    mcall.scripted(era=era, tools=tools, page_size=2)
    assert len(mcall("tools", "s", "-f", "json").ok().json) == 5
    assert "launch_rocket" in mcall("search", "rocket").ok().stdout
    assert mcall("s", "launch_rocket", "n=3").ok().json == {"n": 3}


def test_resources_come_in_pages_too(mcall):
    mcall.scripted(page_size=1)
    listing = mcall("resources", "s").ok().stdout
    assert "test://text" in listing and "test://binary" in listing


def test_a_repeated_cursor_ends_the_list_with_a_warning(mcall):
    server = mcall.scripted(faults=[fault("tools/list", ("result", {"tools": [tool("only")], "nextCursor": "again"}))])
    result = mcall("tools", "s", "-f", "json").ok()
    assert [each["name"] for each in result.json] == ["only"] and "cursor" in result.stderr
    assert len(server.received("tools/list")) == 2


def test_a_null_cursor_is_the_end(mcall):
    server = mcall.scripted(faults=[fault("tools/list", ("result", {"tools": [tool("only")], "nextCursor": None}))])
    assert mcall("s").ok().stderr == ""
    assert len(server.received("tools/list")) == 1


def test_odd_schemas_leave_every_tool_usable(mcall):
    schemas = {
        "dangling": {"type": "object", "properties": {"a": {"$ref": "#/$defs/absent"}}},
        "circular": {"type": "object", "properties": {"a": {"$ref": "#/properties/a"}}},
        "boolean": {"type": "object", "properties": {"a": True, "b": False}},
        "null_required": {"type": "object", "properties": {"a": {"type": "string"}}, "required": None},
        "any_of": {"anyOf": [{"type": "object", "properties": {"a": {"type": "string"}}}, {"type": "object"}]},
        "no_schema": None,
    }
    mcall.scripted(
        tools=[{"name": name, "description": None, "inputSchema": schema} for name, schema in schemas.items()]
    )
    listing = mcall("s").ok().stdout
    for name in schemas:
        assert name in listing and name in mcall("s", name).ok().stdout
        assert mcall("s", name, "a=x").ok().json == {"a": "x"}


def test_a_remote_reference_is_never_fetched(mcall):
    elsewhere = mcall.scripted(None, transport="http")
    mcall.scripted(tools=[tool("put", a={"$ref": elsewhere.url})])
    assert mcall("s", "put", "a=x").ok().json == {"a": "x"}
    assert elsewhere.received() == []


def test_a_malformed_tool_hides_no_other(mcall):
    mcall.scripted(tools=[{"description": "no name"}, 7, {"name": 7}, tool("good", "Cut \ud83d")])
    assert [each["name"] for each in mcall("tools", "s", "-f", "json").ok().json] == ["good"]
    assert mcall("call", "s", "good").ok().json == {}


def test_a_server_without_tools_still_serves_resources(mcall):
    mcall.scripted(capabilities={"resources": {}}, faults=[fault("tools/list", ("error", -32601, "Method not found"))])
    assert mcall("tools", "s", "-f", "json").ok().json == []
    mcall("read", "s", "test://text").ok()
