"""Read-only mode holds through the package, however it is turned on."""

import asyncio
import pickle

import pytest

import mcall as api

QUERY = "commit a record or return the message"
CALLS = [("write", {"id": "1"}), ("echo", {"message": "hi"})]


@pytest.fixture(params=["keyword", "variable", "entry"])
def settings(request, mcall, monkeypatch):
    """The keywords for a read-only use of a server, of whose tools only `echo` is marked."""
    server = mcall.scripted(entry={"readOnly": request.param == "entry"})
    # What an unrestricted caller has cached or warmed must not leak.
    api.search(QUERY)
    api.call_tool("s", "echo", {"message": "warm"})
    if request.param == "variable":
        monkeypatch.setenv("MCALL_READ_ONLY", "1")
    yield {"read_only": request.param == "keyword"}
    assert {execution["tool"] for execution in server.executions} == {"echo"}


def check(listings, results):
    assert [[tool.name for tool in tools] for tools in listings] == [["echo"], ["echo"]]
    refused, allowed = results
    assert (type(refused), refused.code, allowed.text) == (api.UsageError, "tool_not_allowed", "hi")


def test_functions(settings):
    check([api.list_tools("s", **settings), api.search(QUERY, **settings)], api.call_many("s", CALLS, **settings))
    with pytest.raises(api.UsageError, match="read-only"):
        api.call_tool("s", *CALLS[0], **settings)


def test_a_client_even_after_pickling(settings):
    with pickle.loads(pickle.dumps(api.MCPClient("s", **settings))) as client:
        check([client.list_tools(), client.search(QUERY)], client.call_many(CALLS))


def test_on_an_event_loop(settings):
    async def main():
        listings = [await api.aio.list_tools("s", **settings), await api.aio.search(QUERY, **settings)]
        check(listings, await api.aio.call_many("s", CALLS, **settings))
        async with api.MCPClient("s", **settings) as client:
            check([await client.list_tools(), await client.search(QUERY)], await client.call_many(CALLS))

    asyncio.run(main())
