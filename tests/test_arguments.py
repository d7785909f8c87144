"""Words become a JSON object by the tool's schema, and wrong ones are refused before anything is sent."""

import shlex

import pytest

from support import tool

PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer"}, "boss": {"$ref": "#/$defs/A%20person"}},
    "required": ["name"],
}


def figure(kind, **properties):
    return {"properties": {"kind": {"const": kind}} | properties, "required": ["kind", *properties]}


def array(items):
    return {"type": "array", "items": items}


PUT = tool(
    "put",
    text="string",
    count="integer",
    ratio="number",
    dry="boolean",
    page_size="integer",
    userId="string",
    user_id="string",
    untyped={},
    either={"type": ["integer", "string"]},
    maybe={"anyOf": [{"type": "integer"}, {"type": "null"}]},
    zod={"anyOf": [{"anyOf": [{"not": {}}, {"type": "number"}]}, {"const": None}]},
    size={"oneOf": [{"const": "auto"}, {"type": "integer"}]},
    state={"type": "string", "enum": ["open", "closed"]},
    level={"enum": [1, 2]},
    tags=array({"type": "string"}),
    ids=array({"type": "integer"}),
    grid=array(array({"type": "integer"})),
    owner={"allOf": [{"$ref": "#/$defs/A%20person"}]},
    people=array({"$ref": "#/$defs/A%20person"}),
    labels={"type": "object", "additionalProperties": {"type": "string"}},
    free="object",
    figure={"oneOf": [figure("circle", size={"type": "number"}), figure("text", size={"type": "string"})]},
    **{"a.b": "integer"},
)
PUT["inputSchema"]["$defs"] = {"A person": PERSON}
LOOKUP = tool("lookup", id="integer", email="string")
LOOKUP["inputSchema"]["anyOf"] = [{"required": ["id"]}, {"required": ["email"]}]
OPEN = tool("open", count="integer")
OPEN["inputSchema"]["additionalProperties"] = {"type": "boolean"}
TOOLS = [
    PUT,
    LOOKUP,
    OPEN,
    tool("bare"),
    tool("need", required=["id"], id="integer", note="string"),
    tool("run", timeout="integer", args=array({"type": "string"}), command="string"),
]

# The words after the server's name, and the exact JSON that the server gets.
SENT = {
    "put text=01234": '{"text":"01234"}',
    "put text=1700000000.120000 untyped=5 either=5": '{"text":"1700000000.120000","untyped":"5","either":"5"}',
    "put text= tags=": '{"text":"","tags":[""]}',
    "put text=null maybe=null": '{"text":"null","maybe":null}',
    "put text=@alice": '{"text":"@alice"}',
    "put text=a:=b@c": '{"text":"a:=b@c"}',
    "put --text --x": '{"text":"--x"}',
    "put --count -5 --ratio=1.10": '{"count":-5,"ratio":1.10}',
    "put count=123456789012345678901234567890": '{"count":123456789012345678901234567890}',
    "put count=007 ratio=-.5 maybe=+5": '{"count":7,"ratio":-0.5,"maybe":5}',
    "put --dry": '{"dry":true}',
    "put --dry --count 1": '{"dry":true,"count":1}',
    "put --no-dry": '{"dry":false}',
    "put dry=False": '{"dry":false}',
    "put --page-size 5": '{"page_size":5}',
    "put pageSize=5 userId=a": '{"page_size":5,"userId":"a"}',
    "put size=auto level=2 state=open": '{"size":"auto","level":2,"state":"open"}',
    "put size=5 zod=5": '{"size":5,"zod":5}',
    "put tags=a,b": '{"tags":["a,b"]}',
    "put tags=a ids=1 tags=b ids=2": '{"tags":["a","b"],"ids":[1,2]}',
    """put --tags '["a", "b"]'""": '{"tags":["a", "b"]}',
    """put tags='["a"]' tags='[draft]'""": '{"tags":["a","[draft]"]}',
    "put grid=[1,2] grid=[3]": '{"grid":[[1,2],[3]]}',
    "put grid=[[1],[2]]": '{"grid":[[1],[2]]}',
    "put owner.name=Ann owner.age=5 owner.boss.name=7": '{"owner":{"name":"Ann","age":5,"boss":{"name":"7"}}}',
    """put people='{"name":"A"}' people='{"name":"B"}'""": '{"people":[{"name":"A"},{"name":"B"}]}',
    "put a.b=1": '{"a.b":1}',
    "put labels.app.example.com/tier=1": '{"labels":{"app.example.com/tier":"1"}}',
    "put free.a.b=1": '{"free":{"a":{"b":"1"}}}',
    "put figure.size=2 figure.kind=circle": '{"figure":{"size":2,"kind":"circle"}}',
    "put figure.size=2 figure.kind=text": '{"figure":{"size":"2","kind":"text"}}',
    """put text:=5 state:='"other"'""": '{"text":5,"state":"other"}',
    r"""put '{"ratio": 1.10, "t\u0065xt": "\ud83d\/"}'""": r'{"ratio": 1.10, "t\u0065xt": "\ud83d\/"}',
    """put '{"count":"5","text":null,"owner":{"name":"A","x":1}}'""": (
        '{"count":"5","text":null,"owner":{"name":"A","x":1}}'
    ),
    """put count=2 '{"count":"five","ratio":1.10}'""": '{"count":2,"ratio":1.10}',
    """put '{"owner":{"name":"A","age":1},"tags":["a"]}' owner.age=2 tags=b""": (
        '{"owner":{"name":"A","age":2},"tags":["b"]}'
    ),
    "put count=five level=7 other=1 --no-validate": '{"count":"five","level":7,"other":"1"}',
    "need note=x --no-validate": '{"note":"x"}',
    "lookup email=a": '{"email":"a"}',
    "open count=1 extra=yes": '{"count":1,"extra":true}',
    "bare anything=5": '{"anything":"5"}',
    "run timeout=5 args=-l": '{"timeout":5,"args":["-l"]}',
    """run --args '{"args":["a"]}'""": '{"args":["a"]}',
}

# The words, the error's code, and a fact that its message names.
REFUSED = [
    ("put count=five", "invalid_value", "five"),
    ("put count=1.5", "invalid_value", "integer"),
    ("put count=", "invalid_value", "count"),
    ("put ratio=NaN", "invalid_value", "ratio"),
    ("put ratio=1,5", "invalid_value", "ratio"),
    ("put dry=maybe", "invalid_value", "boolean"),
    ("put ids=1 ids=x", "invalid_value", "ids"),
    ("put owner=Ann", "invalid_value", "owner"),
    ("put state=Open", "invalid_choice", "closed"),
    ("put figure.kind=square figure.size=1", "invalid_choice", "circle"),
    ("put --cuont 1", "unknown_argument", "count"),
    ("put cuont:=1", "unknown_argument", "count"),
    ("put owner.nmae=Ann", "unknown_argument", "nmae"),
    ("put tags.0=a", "unknown_argument", "tags"),
    ("put --user-id a", "ambiguous_argument", "userId"),
    ("put count=1 count=2", "repeated_argument", "count"),
    ("put owner.name=A owner=B", "repeated_argument", "owner"),
    ("put owner.age=5", "missing_argument", "owner.name"),
    ("need note=x", "missing_argument", "id"),
    ("need {}", "missing_argument", "id"),
    ("lookup {}", "missing_argument", "email"),
    ("""need '{"id":null}'""", "invalid_value", "null"),
    ("""put '{"count":"five"}'""", "invalid_value", "five"),
    ("""put '{"text":{"a":1}}'""", "invalid_value", "text"),
    ("""put '{"state":"shut"}'""", "invalid_choice", "open"),
    ("""put '{"pageSize":5}'""", "unknown_argument", "page_size"),
    ("""put '{"people":[{"name":"A"},{"age":1}]}'""", "missing_argument", "people[1].name"),
    ("""put '{"figure":{"kind":"circle","size":"big"}}'""", "invalid_value", "figure.size"),
    ("""put '{"count":1,}'""", "invalid_json", "column"),
    ("put --args [1]", "invalid_json", "object"),
    ("put count:=five", "invalid_json", "count"),
    ("""put tags='["a"'""", "invalid_json", "tags"),
    ("put tags=[a,b]", "invalid_json", "quotes"),
    ("put tags[]=a", "unknown_argument", "repeat tags="),
    ("put count?=1", "unknown_argument", "without the ?"),
    ("run command=ls --timeout 5", "ambiguous_flag", "timeout="),
    ("""run --args '["a"]'""", "ambiguous_flag", "args="),
]


@pytest.fixture
def server(mcall):
    return mcall.scripted(tools=TOOLS)


@pytest.mark.parametrize("words", SENT)
def test_what_is_sent(mcall, server, words):
    mcall("s", *shlex.split(words)).ok()
    [call] = server.received("tools/call")
    assert '"arguments":' + SENT[words] in call["raw"]


@pytest.mark.parametrize(("words", "code", "fact"), REFUSED)
def test_what_is_refused(mcall, server, words, code, fact):
    error = mcall("-f", "json", "s", *shlex.split(words)).fails(1).error
    assert error["code"] == code and fact in error["message"]
    assert server.received("tools/call") == []


def test_a_refusal_shows_the_signature(mcall, server, mode):
    mcall("s", "need", "id=x").fails(1, "s/need(id:integer, note?)")


def test_a_dry_run_calls_nothing(mcall, server, mode):
    assert mcall("s", "put", "count=1", "tags=a", "--dry-run").ok().json == {"count": 1, "tags": ["a"]}
    assert server.received("tools/call") == []


def test_a_file_is_text_or_json_as_the_schema_asks(mcall, server):
    mcall.write("note.txt", "é\r\n5\n")
    mcall.write("count.txt", "5\r\n")
    mcall.write("owner.json", '\ufeff{\r\n  "name": "Ann"\r\n}\r\n')
    sent = mcall("s", "put", "text@note.txt", "count@count.txt", "owner@owner.json").ok().json
    assert sent == {"text": "é\r\n5\n", "count": 5, "owner": {"name": "Ann"}}


def test_piped_json_may_have_a_byte_order_mark_and_many_lines(mcall, server):
    assert mcall("s", "put", "-", input='\ufeff{\r\n\t"text": "a\\r\\n b"\r\n}\r\n').ok().json == {"text": "a\r\n b"}


def test_nesting_stops_at_128_levels(mcall, server):
    def nested(levels):
        return "[" * levels + "]" * levels

    mcall("s", "bare", f"a:={nested(127)}").ok()
    for words in ([f"a:={nested(128)}"], [f'{{"a":{nested(50000)}}}'], ["a." * 200 + "a=1"]):
        assert mcall("-f", "json", "s", "bare", *words).fails(1).error["code"] == "too_deep"
    assert len(server.executions) == 1
