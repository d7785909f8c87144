"""A refused session is renewed, and a tool's own error that looks like one is never sent again."""

import pytest

from support import fault

ANSWER = '{"jsonrpc":"2.0","id":$ID,"error":{"code":-32602,"message":"no such record"}}'
REFUSAL = '{"jsonrpc":"2.0","id":$ID,"error":{"code":-32000,"message":"No valid session"}}'
ERRORS_OF_A_TOOL = {
    "an answer": ANSWER,
    "an answer with its id as a string": ANSWER.replace("$ID", '"$ID"'),
    "a long answer": ANSWER.replace('record"', f'record","data":"{"x" * 200_000}"'),
    "an event": f"data: {ANSWER}\n\n",
    "no JSON-RPC": '{"detail":"no such record of a training session"}',
    "an event about a session": f"data: {ANSWER.replace('record', 'record: session not found')}\n\n",
}


def legacy(mcall, *steps, **script):
    faults = [fault("tools/call", *steps, times=1)] if steps else []
    return mcall.scripted(transport="http", era="legacy", faults=faults, **script)


@pytest.mark.parametrize("status", [400, 404])
@pytest.mark.parametrize("body", ERRORS_OF_A_TOOL.values(), ids=ERRORS_OF_A_TOOL)
def test_a_tools_error_runs_nothing_twice_and_keeps_the_session(mcall, status, body):
    server = legacy(mcall, "run", ("status", status, {}, body))
    mcall("s", "write", "id=1").fails(2, "no such record")
    mcall("s", "write", "id=2").ok()
    assert (len(server.executions), len(server.received("initialize"))) == (2, 1)


@pytest.mark.parametrize("status", [400, 404])
def test_a_call_that_ends_its_own_session_is_not_sent_again(mcall, mode, status):
    server = legacy(mcall, "run", "forget", ("status", status, {}, ANSWER))
    mcall("s", "write", "id=1").fails(2, "no such record")
    mcall("s", "write", "id=2").prints("wrote 2\n")
    assert len(server.executions) == 2


@pytest.mark.parametrize("refusal", [(400, REFUSAL), (404, REFUSAL), (404, '{"detail":"gone"}'), (401, "")])
def test_a_refusal_that_proves_that_nothing_ran_renews_the_session(mcall, refusal):
    server = legacy(mcall, "run", "forget", "reply", unknown_session=refusal)
    mcall("s", "write", "id=1").ok()
    mcall("s", "write", "id=2").prints("wrote 2\n")
    assert len(server.executions) == 2


@pytest.mark.parametrize(("refusal", "code"), [((403, ""), 4), ((410, ""), 2), ((500, ""), 5), ((200, REFUSAL), 2)])
def test_any_other_refusal_of_a_session_costs_one_call(mcall, refusal, code):
    server = legacy(mcall, "run", "forget", "reply", unknown_session=refusal)
    mcall("s", "write", "id=1").ok()
    mcall("s", "write", "id=2").fails(code)
    mcall("s", "write", "id=3").prints("wrote 3\n")
    assert len(server.received("tools/call")) == 3


def test_a_listing_renews_a_session_however_it_is_refused(mcall):
    legacy(mcall, "run", "forget", "reply", unknown_session=(500, ""))
    mcall("s", "write", "id=1").ok()
    assert "write" in mcall("s", "--refresh").ok().stdout


def test_an_accepted_call_ends_when_its_stream_is_gone_for_good(mcall, mode):
    faults = [
        fault("GET", ("write", "retry: 1500\n\n"), times=1),
        fault("tools/call", "run", ("status", 202)),
    ]
    mcall.scripted(transport="http", era="legacy", faults=faults)
    mcall("s", "write", "id=1").fails(5, "no answer to the request")


def test_a_call_that_ends_a_new_session_without_a_word_is_not_sent_again(mcall, mode):
    server = legacy(mcall, "run", "forget", ("status", 400, {}, "bad row 3"), unknown_session=(400, ""))
    mcall("s", "write", "id=1").fails(2, "bad row 3")
    assert len(server.executions) == 1


def test_a_session_outlives_an_outage(mcall):
    server = legacy(mcall)
    mcall("s", "write", "id=1").ok()
    server.set(faults=[fault("POST", ("status", 500))])
    mcall("s", "write", "id=2").fails(5)
    server.set(faults=[])
    mcall("s", "write", "id=3").ok()
    assert len({entry["headers"]["mcp-session-id"] for entry in server.received("tools/call")}) == 1
