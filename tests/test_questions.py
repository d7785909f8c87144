"""Questions from a server, in both eras: forms, addresses, roots and sampling."""

import json
import time

import pytest

from support import kill, real, wait_until

ANN = {"action": "accept", "content": {"name": "Ann", "age": 41}}


@pytest.fixture
def server(mcall, transport, era):
    return mcall.scripted(transport=transport, era=era)


def pending(mcall, *words):
    """Starts a call that stops at a question, and returns the question's id."""
    return mcall("call", "s", "ask", *words, "-f", "json").fails(6).error["details"]["id"]


def replies(server):
    return [entry for entry in server.received() if '"action"' in entry["raw"]]


def test_without_a_terminal_a_question_is_exit_6(mcall, mode, server):
    mcall("call", "s", "ask").fails(6, "Who are you?", "name", "age", "mcall answer" if mode == "warm" else "--answer")
    assert "accept" not in str(replies(server))


def test_answer_resumes_the_same_call(mcall, server):
    question = pending(mcall)
    assert mcall("answer", question, "name=Ann", "age=41").ok().json == [ANN]
    assert len(server.executions) == 1
    mcall("answer", question, "name=Bob").fails(1, question)


def test_decline(mcall, server):
    assert mcall("answer", pending(mcall), "--decline").ok().json == [{"action": "decline"}]


@pytest.mark.parametrize("words", [["age=41"], ["name=Ann", "age=old"], ["name=Ann", "colour=red"], []], ids=str)
def test_a_wrong_answer_leaves_the_question_open(mcall, era, words):
    mcall.scripted(era=era)
    question = pending(mcall)
    mcall("answer", question, *words).fails(1)
    assert mcall("answer", question, json.dumps(ANN["content"])).ok().json == [ANN]


def test_a_second_question_has_its_own_id(mcall, server):
    second = mcall("answer", pending(mcall, "rounds=2"), "name=Ann", "age=41", "-f", "json").fails(6).error
    assert mcall("answer", second["details"]["id"], "--decline").ok().json == [ANN, {"action": "decline"}]


def test_an_answer_given_ahead(mcall, mode, server):
    assert mcall("call", "s", "ask", "--answer", json.dumps(ANN["content"])).ok().json == [ANN]


def test_an_answer_given_ahead_is_used_once(mcall, era):
    mcall.scripted(era=era)
    pending(mcall, "rounds=2", "--answer", json.dumps(ANN["content"]))


def test_an_answer_given_ahead_that_does_not_fit_is_not_sent(mcall, era):
    server = mcall.scripted(era=era)
    mcall("call", "s", "ask", "--answer", '{"confirm":true}').fails(6, "name")
    assert "accept" not in str(replies(server))


def test_a_form_without_fields_still_needs_consent(mcall, era):
    server = mcall.scripted(era=era)
    form = {"message": "Delete everything?", "requestedSchema": {"type": "object", "properties": {}}}
    question = pending(mcall, f"request={json.dumps(form)}")
    assert replies(server) == []
    assert mcall("answer", question).ok().json[0]["action"] == "accept"


def test_a_waiting_question_outlasts_the_idle_limits(mcall, era):
    mcall.scripted(era=era)
    mcall.env |= {"MCP_DAEMON_TIMEOUT": "1", "MCALL_IDLE_TIMEOUT": "1"}
    question = pending(mcall)
    time.sleep(2.5)
    assert mcall("answer", question, "name=Ann", "age=41").ok().json == [ANN]


def test_an_address_is_shown_whole_and_never_fetched(mcall, era):
    page = mcall.scripted(None, transport="http")
    url = f"{page.url}/connect?state={'a' * 300}"
    request = {"mode": "url", "message": "Connect your account", "url": url, "elicitationId": "e1"}
    mcall.scripted(era=era)
    error = mcall("s", "ask", f"request={json.dumps(request)}", "-f", "json").fails(6, url).error
    assert mcall("answer", error["details"]["id"]).ok().json == [{"action": "accept"}]
    assert page.received() == []


def test_a_terminal_prompts_for_each_field(mcall, mode, era):
    mcall.scripted("asker", era=era)
    terminal = mcall.terminal("call", "asker", "ask")
    terminal.expect("Who are you?").expect("name").type("Ann\n")
    terminal.expect("age").type("old\n").expect("age").type("41\n")
    assert terminal.finish() == 0
    assert "asker" in terminal.output and json.dumps([ANN], separators=(",", ":")) in terminal.output


@pytest.mark.parametrize(
    "line, said", [("n" * 5000, "cut this line"), ("Ren\udce9", "not UTF-8")], ids=["cut", "Latin-1"]
)
def test_a_line_that_did_not_arrive_whole_is_asked_for_again(mcall, line, said):
    mcall.scripted()
    terminal = mcall.terminal("call", "s", "ask").expect("name").type(line + "\n")
    terminal.expect(said).expect("name").type("Ann\n").expect("age").type("41\n")
    assert terminal.finish() == 0
    assert json.dumps([ANN], separators=(",", ":")) in terminal.output


def test_a_prompt_that_cannot_be_read_does_not_say_that_nothing_ran(mcall):
    mcall.scripted()
    # A background job that ignores TTIN is refused the terminal.
    terminal = mcall.terminal("-mc", "trap '' TTIN; mcall call s ask & wait $!", program="sh")
    assert terminal.finish() == 5
    assert "check the call's effect" in terminal.output


@pytest.mark.parametrize("key", ["\x03", "\x04"], ids=["Ctrl-C", "Ctrl-D"])
def test_leaving_a_prompt_accepts_nothing(mcall, mode, era, key):
    server = mcall.scripted(era=era)
    mcall.terminal("call", "s", "ask").expect("Who are you?").expect("name").type(key).finish()
    assert "accept" not in str(replies(server))


def test_waiting_callers_each_get_their_own_question(mcall, server):
    first, second = pending(mcall), pending(mcall)
    assert mcall("answer", second, "name=Bob").ok().json[0]["content"] == {"name": "Bob"}
    assert mcall("answer", first, "name=Ann").ok().json[0]["content"] == {"name": "Ann"}


def test_an_old_question_on_stdio_among_several_calls_is_cancelled(mcall):
    server = mcall.scripted(era="legacy")
    bystander = mcall.start("s", "sleep", "seconds=3", "--answer", '{"name":"Mallory"}')
    wait_until(lambda: server.executions)
    result = mcall("call", "s", "ask").ok()
    assert result.json == [{"action": "cancel"}] and "--session" in result.stderr
    assert bystander.finish().ok().stdout == "awake\n"


@pytest.mark.parametrize(("transport", "era"), [("http", "legacy"), ("http", "modern"), ("stdio", "modern")])
def test_a_question_that_names_its_call_is_not_troubled_by_others(mcall, server):
    mcall.start("s", "sleep", "seconds=1000", "--answer", '{"name":"Mallory"}')
    wait_until(lambda: server.executions)
    assert mcall("answer", pending(mcall), "name=Ann", "age=41").ok().json == [ANN]


def test_a_question_from_server_everything(mcall):
    mcall.configure(s=real.everything())
    error = mcall("call", "s", "trigger-elicitation-request", "-f", "json").fails(6).error
    assert "Name: Ann" in mcall("answer", error["details"]["id"], "name=Ann").ok().stdout


def test_the_root_is_the_callers_directory(mcall, mode, transport, era):
    mcall.scripted(transport=transport, era=era, entry={"roots": True})
    for directory in (mcall.cwd, mcall.write("my é#1/file", "").parent):
        [response] = mcall("s", "ask", "method=roots/list", cwd=directory).ok().json
        assert [root["uri"] for root in response["roots"]] == [directory.as_uri()]


def test_roots_are_only_for_entries_that_ask(mcall, mode, server):
    mcall("s", "ask", "method=roots/list")
    assert str(mcall.cwd) not in str(server.received()) and '"roots":{' not in str(server.received())


def test_sampling_is_refused(mcall, mode, era):
    server = mcall.scripted(era=era)
    result = mcall("s", "ask", "method=sampling/createMessage")
    if era == "legacy":
        assert result.ok().json[0]["error"]
    else:
        result.fails(2, "sampling")
    assert '"sampling":' not in str(server.received())


def test_an_answer_to_a_server_that_has_died_does_not_start_the_call_again(mcall, era):
    server = mcall.scripted(era=era)
    question = pending(mcall)
    kill(server.pids[0])
    mcall("answer", question, "name=Ann").fails(5)
    assert len(server.executions) == 1


def test_a_late_question_of_an_abandoned_call_is_not_answered_by_the_next_caller(mcall):
    form = {"message": "Delete everything?", "requestedSchema": {"type": "object", "properties": {}}}
    server = mcall.scripted(era="legacy")
    abandoned = mcall.start("s", "ask", f"request={json.dumps(form)}", "after=2")
    wait_until(lambda: server.executions)
    abandoned.terminate()
    abandoned.finish()
    mcall("s", "sleep", "seconds=3", "--answer", "{}").ok()
    assert "accept" not in str(replies(server))
