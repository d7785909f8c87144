"""Failures, time limits, progress and questions."""

import datetime
import pickle

import pytest

import mcall as api
from support import fault, real, wait_until


def test_each_exit_code_has_its_exception(mcall, mode):
    mcall.scripted()
    mcall.scripted("crashes", faults=[fault("tools/call", "run", "exit")])
    mcall.scripted("locked", transport="http", faults=[fault("POST", ("status", 401, {}, ""))])
    mcall.configure(absent={"command": "no-such-program"})
    cases = [
        (api.UsageError, "s", "ecko", "{}", {}),
        (api.ToolError, "s", "fail", "message=no", {"message": "no"}),
        (api.UnreachableError, "absent", "t", "{}", {}),
        (api.LoginError, "locked", "count", "{}", {}),
        (api.NoAnswerError, "crashes", "count", "{}", {}),
        (api.QuestionError, "s", "ask", "{}", {}),
    ]
    for kind, server, tool, word, arguments in cases:
        with pytest.raises(kind) as raised:
            api.call_tool(server, tool, arguments)
        error, printed = raised.value, mcall("call", server, tool, word, "-f", "json")
        assert (error.exit_code, error.code) == (printed.code, printed.error["code"])
        assert error.details.keys() == printed.error["details"].keys()
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), vars(copy), str(copy)) == (kind, vars(error), str(error))


def test_a_call_that_may_have_run_is_repeated_only_on_request(mcall):
    server = mcall.scripted(faults=[fault("tools/call", "run", "exit", times=2)])
    with pytest.raises(api.NoAnswerError):
        api.call_tool("s", "write", {"id": "1"})
    assert len(server.executions) == 1
    with pytest.warns(api.McallWarning) as warned:
        assert api.call_tool("s", "write", {"id": "2"}, retry=True).text == "wrote 2"
    assert warned[0].filename == __file__


def test_policy_and_trust_hold(mcall):
    server = mcall.scripted(entry={"disabledTools": ["count"]})
    mcall.configure(off=server.entry | {"disabled": True})
    mcall.write(".mcall.json", {"mcpServers": {"project": server.entry}})
    assert api.list_servers() == ["s"]
    assert [tool.name for tool in api.list_tools("s", read_only=True)] == ["echo"]
    for name, tool, settings in [("s", "count", {}), ("s", "whoami", {"read_only": True}), ("project", "whoami", {})]:
        with pytest.raises(api.UsageError):
            api.call_tool(name, tool, **settings)
    assert server.executions == []


@pytest.mark.parametrize("timeout", [0.5, "500ms", datetime.timedelta(seconds=0.5)])
def test_a_timeout_cancels(mcall, timeout):
    server = mcall.scripted()
    with api.MCPClient("s", timeout=timeout) as client:
        assert client.call_tool("sleep", {"seconds": 0.7}, timeout=0).text == "awake"
        with pytest.raises(api.NoAnswerError):
            client.call_tool("sleep", {"seconds": 60})
        wait_until(lambda: server.cancellations)


def test_progress(mcall, mode):
    server, seen = mcall.scripted(), []
    with api.MCPClient("s", on_progress=lambda *step: seen.append(step)) as client:
        client.call_tool("sleep", {"seconds": 0.1, "steps": 2})
        assert seen == [(1, 2, "step 1"), (2, 2, "step 2")]
        with pytest.raises(ZeroDivisionError):
            client.call_tool("sleep", {"seconds": 60, "steps": 600}, on_progress=lambda *_: 1 / 0)
        wait_until(lambda: server.cancellations)
        assert client.call_tool("count").text == "1"


def test_questions_are_answered_or_declined(mcall, mode, era):
    server, replies = mcall.scripted(era=era), [{"name": "Ann"}, None]

    def reply(question):
        assert (question.question, question.schema["required"], question.url) == ("Who are you?", ["name"], None)
        return replies.pop(0)

    answers = api.call_tool("s", "ask", {"rounds": 2}, parse_json=True, on_question=reply)
    assert answers == [{"action": "accept", "content": {"name": "Ann"}}, {"action": "decline"}]
    assert len(server.executions) == 1


def test_a_refused_answer_leaves_the_question_open(mcall, mode):
    mcall.configure(demo=real.fastmcp())
    with api.MCPClient("demo") as client:
        with pytest.raises(api.QuestionError, match="name") as raised:
            client.call_tool("greet", on_question=lambda _: {})
        assert client.answer(raised.value, {"name": "Ann"}).text == "Hello, Ann"
        with pytest.raises(api.NoAnswerError):
            client.answer(raised.value, {"name": "Ann"})


def test_a_handler_that_fails_dismisses_its_question(mcall):
    server = mcall.scripted(era="legacy")
    with pytest.raises(ZeroDivisionError):
        api.call_tool("s", "ask", on_question=lambda _: 1 / 0)
    wait_until(lambda: any(entry["message"].get("result") == {"action": "cancel"} for entry in server.received()))


@pytest.mark.parametrize("reply", [True, {"name": b"Ann"}])
def test_an_answer_that_is_no_json_leaves_the_question_open(mcall, mode, reply):
    server = mcall.scripted()
    with api.MCPClient("s") as client:
        with pytest.raises(api.QuestionError) as raised:
            client.call_tool("ask", on_question=lambda _: reply)
        assert raised.value.__cause__.code == "not_json"
        assert client.answer(raised.value, None, parse_json=True) == [{"action": "decline"}]
    assert len(server.executions) == 1
