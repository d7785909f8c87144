"""How one tool is shown: its signature, its first sentence, its description and its example."""

import pytest

from support import real, tool

STRING = {"type": "string"}
NODE = {
    "type": "object",
    "properties": {"label": STRING, "children": {"type": "array", "items": {"$ref": "#/$defs/node"}}},
    "required": ["label", "children"],
}


def listed(mcall, tools):
    mcall.scripted(tools=tools)
    return [line for line in mcall("s").ok().stdout.splitlines() if line.startswith("s/")]


def example(mcall, *words):
    """The command that a description ends with."""
    return mcall(*words).ok().stdout.rpartition("Example: ")[2]


def test_a_signature_puts_required_parameters_first(mcall):
    method = {"type": "string", "enum": ["merge", "squash", "rebase"]}
    merge = tool("merge", "Merge it. Then rest.", ["owner", "number"], method=method, owner="string", number="number")
    assert listed(mcall, [merge]) == ["s/merge(owner, number:number, method?:merge|squash|rebase) - Merge it."]


def test_types(mcall):
    types = [
        (":integer", {"anyOf": [{"type": "integer"}, {"type": "null"}]}),
        ("", {"type": ["string", "null"]}),
        (":string|number", {"type": ["number", "integer", "string"]}),
        (":string[]", {"type": "array", "items": STRING}),
        (":(a|b)[]", {"type": "array", "items": {"enum": ["a", "b"]}}),
        (":array", {"type": "array"}),
        (":a|b", {"oneOf": [{"const": "a", "title": "A"}, {"const": "b"}]}),
        (':"a b"|"string"|1', {"enum": ["a b", "string", 1, None]}),
        (":{x:number, y?}", {"properties": {"y": STRING, "x": {"type": "number"}}, "required": ["x"]}),
        (":object", {"properties": {f"member_{number}": STRING for number in range(9)}}),
        (":any", True),
        (":any", {"$ref": "#/nowhere"}),
        (":boolean", {"$ref": "#/properties/a/x", "x": {"type": "boolean"}}),
    ]
    tools = [tool(f"t{index}", a=schema) for index, (_, schema) in enumerate(types)]
    assert listed(mcall, tools) == [f"s/t{index}(a?{shown})" for index, (shown, _) in enumerate(types)]


def test_an_object_that_holds_itself_under_an_empty_name_ends(mcall):
    [line] = listed(mcall, [tool("t", a={"properties": {"": {"$ref": "#/properties/a"}}})])
    assert line.startswith('s/t(a?:{""?:') and len(line) < 90
    assert "as in a" in mcall("s", "t").ok().stdout


def test_a_long_list_of_choices_is_cut_only_in_the_signature(mcall):
    [line] = listed(mcall, [tool("t", zone={"enum": [f"zone{number}" for number in range(100)]})])
    assert line.endswith("|…)") and len(line) < 90
    assert "zone98|zone99" in mcall("s", "t").ok().stdout


def test_first_sentences(mcall):
    sentences = {
        "Read a file, e.g. notes.txt. Slowly.": "Read a file, e.g. notes.txt.",
        "Run it (once. Only once). More.": "Run it (once. Only once).",
        "\n    Get a key\n\n    Args:\n        key: its name.": "Get a key",
        "Find the rows that\nmatch a filter. More.": "Find the rows that match a filter.",
        "Warning:\n  1. It deletes.\n\nPurpose:\n  1. Empties the bin.": "Empties the bin.",
        "查询余票。支持中转。": "查询余票。",
        "word " * 100: "word " * 31 + "word…",
    }
    tools = [tool(f"t{index}", text) for index, text in enumerate(sentences)]
    assert [line.split(" - ")[1] for line in listed(mcall, tools)] == list(sentences.values())


def test_a_description_holds_everything(mcall):
    def step(kind, **properties):
        return {"properties": {"kind": {"const": kind}, "note": STRING} | properties, "required": ["kind", *properties]}

    definition = tool(
        "plan",
        "Make a plan.\n\n    It replaces the last one:\n      - for good",
        ["tree", "dueDate"],
        tree={"$ref": "#/$defs/node", "description": "The\n  outline"},
        dueDate={"type": "string", "format": "date"},
        limit={"type": "integer", "default": 10, "minimum": 1, "maximum": 9007199254740991},
        steps={"type": "array", "items": {"oneOf": [step("wait", seconds={"type": "number"}), step("stop")]}},
        weights={"type": "object", "additionalProperties": {"type": "number"}},
    )
    definition["inputSchema"]["$defs"] = {"node": NODE}
    definition["outputSchema"] = {"properties": {"id": {"type": "integer"}, "url": STRING}, "required": ["id"]}
    server = mcall.scripted(tools=[definition | {"annotations": {"destructiveHint": True}}])
    mcall("s", "plan").prints(
        """s/plan (destructive)
Make a plan.
It replaces the last one:
  - for good
Parameters:
  tree:object - The outline
    label
    children:object[]
      as in tree
  dueDate (format date)
  limit?:integer (default 10, min 1)
  steps?:object[]
    note?
    either
      kind:wait
      seconds:number
    or
      kind:stop
  weights?:object
    *:number
Returns: {id:integer, url?}
Example: mcall s plan 'tree={"label":"LABEL","children":[]}' dueDate=2025-01-31
"""
    )
    assert server.executions == []


@pytest.mark.parametrize(
    ("properties", "sent"),
    [
        ({}, {}),
        ({"pullNumber": STRING}, {"pullNumber": "PULL_NUMBER"}),
        ({"a": {"enum": ["it's $(touch pwned)"]}}, {"a": "it's $(touch pwned)"}),
        ({"a": {"enum": ["two\nlines"]}}, {"a": "two\nlines"}),
        ({"a": {"type": ["string", "integer"], "default": 5}}, {"a": 5}),
        ({"a": {"type": "integer", "exclusiveMinimum": 9}, "timeout": "boolean"}, {"a": 10, "timeout": True}),
        ({"a": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}}, {"a": 0.5}),
        ({"a": {"type": "array", "items": {"type": "integer"}, "minItems": 2}}, {"a": [1, 1]}),
        ({"a=b": "integer", "-c": "integer"}, {"a=b": 1, "-c": 1}),
    ],
    ids=str,
)
def test_an_example_runs_as_it_stands(mcall, properties, sent):
    server = mcall.scripted("my server", tools=[tool("go", required=properties, **properties)])
    assert mcall.shell(example(mcall, "my server", "go")).ok().json == sent
    assert len(server.executions) == 1 and not (mcall.cwd / "pwned").exists()


def test_an_example_reaches_a_server_that_is_named_like_a_verb(mcall):
    mcall.scripted("list", tools=[tool("go", required=["a"], a="integer")])
    assert mcall.shell(example(mcall, "info", "list", "go")).ok().json == {"a": 1}


def test_the_examples_of_real_servers_pass_validation(mcall):
    mcall.configure(everything=real.everything(), files=real.filesystem(mcall.cwd), fast=real.fastmcp())
    tools = mcall("tools", "-f", "json").ok().json
    assert len(tools) > 25
    for each in tools:
        command = example(mcall, each["server"], each["name"]).replace("mcall ", "mcall --dry-run ", 1)
        assert isinstance(mcall.shell(command).ok().json, dict)
