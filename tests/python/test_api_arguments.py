"""Python values reach the server exactly, or are refused before anything is sent."""

import collections
import dataclasses
import datetime
import enum
import json
import pathlib
import random
import types

import pytest

import mcall as api
from support import tool


@pytest.fixture
def server(mcall):
    return mcall.scripted(tools=[tool("mirror")])


def any_value(chance, depth=0):
    leaves = [
        lambda: chance.choice([None, True, False, 0, -0.0, 1e308, 5e-324, 2**63, -(2**63) - 1]),
        lambda: chance.getrandbits(200) - 2**199 >> chance.randrange(200),
        lambda: chance.uniform(-1, 1) * 10.0 ** chance.randint(-30, 30),
        lambda: "".join(chance.choices('"\\\n\0\x7f\u2028é😀a/', k=chance.randrange(6))),
    ]
    branches = [
        lambda: [any_value(chance, depth + 1) for _ in range(chance.randrange(4))],
        lambda: {leaves[3](): any_value(chance, depth + 1) for _ in range(chance.randrange(4))},
    ]
    return chance.choice(leaves + branches * (depth < 4))()


def test_any_json_value_comes_back_the_same(server):
    chance = random.Random(1)
    with api.MCPClient("s") as client:
        for _ in range(300):
            arguments = {"value": any_value(chance)}
            # As text, so that 1, 1.0 and True differ, and the order of keys counts.
            assert json.dumps(client.call_tool("mirror", arguments, parse_json=True)) == json.dumps(arguments)


def test_usual_values_that_json_lacks(server):
    @dataclasses.dataclass
    class Point:
        x: int

    ordered = collections.OrderedDict(a=1, b=2)
    ordered.move_to_end("a")
    pairs = [
        ((1, {2}), [1, [2]]),
        (pathlib.PurePosixPath("/a"), "/a"),
        (enum.Enum("Colour", {"RED": "red"}).RED, "red"),
        (enum.IntEnum("Big", {"ONE": 2**80}).ONE, 2**80),
        (datetime.date(2020, 1, 2), "2020-01-02"),
        (Point(1), {"x": 1}),
        ({7: ordered}, {"7": {"b": 2, "a": 1}}),
    ]
    arguments = types.MappingProxyType({"all": [given for given, _ in pairs]})
    assert json.dumps(api.call_tool("s", "mirror", arguments, parse_json=True)["all"]) == json.dumps(
        [sent for _, sent in pairs]
    )


def circular():
    values = []
    values += [values, values]
    return {"a": values}


@pytest.mark.parametrize(
    ("arguments", "fact"),
    [
        ({"a": [1, {"b": float("nan")}]}, "arguments['a'][1]['b'] is NaN"),
        ({"a": float("-inf")}, "arguments['a'] is -inf"),
        ({"a": b"x"}, "base64"),
        ({"a": object()}, "its type is object"),
        ({"a": "\ud83d"}, "surrogate"),
        ({"a": {(1, 2): 3}}, "(1, 2)"),
        ({"a": 10**5000}, "digits"),
        (circular(), "contains itself"),
        ('{"a": 1}', "must be a dict, not str"),
        ([1], "must be a dict, not list"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_no_json_is_refused_by_its_place(server, arguments, fact):
    with pytest.raises(api.UsageError) as raised:
        api.call_many("s", [("mirror", {}), ("mirror", arguments)])
    assert fact in raised.value.message
    assert server.pids == []


def test_mistaken_options(server):
    with pytest.raises(TypeError, match="'message'"):
        api.call_tool("s", "mirror", message="hi")
    for timeout in (-1, float("nan"), "soon", []):
        with pytest.raises(api.UsageError, match="timeout"):
            api.call_tool("s", "mirror", timeout=timeout)
    with pytest.raises(api.UsageError, match="concurrency"):
        api.call_many("s", [("mirror", {})], concurrency=0)
    assert server.pids == []


@pytest.mark.parametrize("call", ["greet", {"tool": "greet", "arguments": {}}, ("greet",)])
def test_call_many_asks_for_pairs(server, call):
    with pytest.raises(TypeError, match="pair"):
        api.call_many("s", [call])
