"""The API on an event loop."""

import asyncio
import os
import signal
import threading

import pytest

import mcall as api
from mcall import _readers
from support import is_running, kill, wait_until


@pytest.fixture(autouse=True, params=[_readers.SocketReader, _readers.ThreadReader])
def reader(request, monkeypatch):
    """The second is the one that Windows uses."""
    monkeypatch.setattr(_readers, "Reader", request.param)
    return request.param


def test_methods_are_awaited_inside_async_with(mode):
    client = api.MCPClient("example")

    async def main():
        async with client:
            assert await client.call_tool("add", {"a": 5, "b": 3}, parse_json=True) == 8
            assert (await client.list_tools())[0].name == "greet"
            assert (await client.search("multiply"))[0].name == "multiply"
            assert (await client.read_resource((await client.list_resources())[0].uri))[0].text
            assert (await client.list_prompts())[0].name == "analyze_data"
        # As in a notebook, whose loop always runs.
        assert client.call_tool("add", {"a": 1, "b": 1}).text == "2"
        client.close()

    asyncio.run(main())
    asyncio.run(main())


def test_each_function_has_a_twin(mode):
    calls = {
        "list_servers": (),
        "list_tools": ("example",),
        "search": ("greet someone",),
        "call_tool": ("example", "greet", {"name": "Ann"}),
        "call_many": ("example", [("add", {"a": 1, "b": n}) for n in range(3)]),
        "list_resources": ("example",),
        "read_resource": ("example", "data://example/info"),
        "list_prompts": ("example",),
        "get_prompt": ("example", "analyze_data", {"data": "1"}),
    }
    assert calls.keys() == {name for name in api.__all__ if name.islower()}
    for name, arguments in calls.items():
        result = getattr(api, name)(*arguments)
        assert result
        assert asyncio.run(getattr(api.aio, name)(*arguments)) == result


def test_calls_overlap(mcall, mode, reader):
    mcall.scripted()

    async def main():
        async with api.MCPClient("s") as client:
            slow = asyncio.create_task(client.call_tool("sleep", {"seconds": 60}))
            messages = [str(n) * n for n in range(300)]
            results = await asyncio.gather(*(client.call_tool("echo", {"message": each}) for each in messages))
            assert [result.text for result in results] == messages
            assert len((await client.call_tool("big", {"size": 3_000_000})).text) == 3_000_000
            assert not slow.done()
            assert len(set(threading.enumerate()) - threads) == (reader is _readers.ThreadReader)
            slow.cancel()

    threads = set(threading.enumerate())
    asyncio.run(main())


@pytest.mark.parametrize("count", [1, 3])
def test_cancelling_a_task_cancels_its_calls(mcall, mode, count):
    server = mcall.scripted()

    async def main():
        async with api.MCPClient("s") as client:
            task = asyncio.create_task(client.call_many([("sleep", {"seconds": 60})] * 5, concurrency=count))
            await asyncio.to_thread(wait_until, lambda: len(server.executions) == count)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            await asyncio.to_thread(wait_until, lambda: len(server.cancellations) == count)
            assert (await client.call_tool("count")).text == "1"

    asyncio.run(main())
    assert len(server.executions) == count + 1
    assert is_running(server.pids[0]) == (mode == "warm")


def test_callbacks_may_be_async(mcall):
    mcall.scripted()
    steps = []

    async def note(done, total, message):
        steps.append(done)

    async def reply(question):
        return {"name": (await api.aio.call_tool("example", "add", {"a": 1, "b": 1})).text}

    asyncio.run(api.aio.call_tool("s", "sleep", {"seconds": 0.1, "steps": 2}, on_progress=note))
    answers = asyncio.run(api.aio.call_tool("s", "ask", parse_json=True, on_question=reply))
    assert (steps, answers[0]["content"]) == ([1, 2], {"name": "2"})


def test_a_task_may_outlive_its_block(mcall, mode):
    server = mcall.scripted()

    async def main():
        async with api.MCPClient("s") as client:
            task = asyncio.create_task(client.call_tool("sleep", {"seconds": 0.2}))
            await asyncio.sleep(0)
        return await task

    assert asyncio.run(main()).text == "awake"
    assert is_running(server.pids[0]) == (mode == "warm")


def test_a_task_that_outlives_its_block_still_awaits_its_calls(mcall, mode):
    server = mcall.scripted()

    async def write(client):
        return [(await client.call_tool("write", {"id": id})).text for id in "12"]

    async def main():
        async with api.MCPClient("s") as client:
            task = asyncio.create_task(write(client))
        return await task

    assert asyncio.run(main()) == ["wrote 1", "wrote 2"]
    assert [is_running(pid) for pid in server.pids] == ([True] if mode == "warm" else [False, False])


@pytest.mark.parametrize("hangs", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_lost_daemon_fails_the_call_and_is_replaced(mcall, hangs):
    server = mcall.scripted()

    async def main():
        async with api.MCPClient("s") as client:
            call = asyncio.create_task(client.call_tool("sleep", {"seconds": 60}))
            await asyncio.to_thread(wait_until, lambda: server.executions)
            daemon = mcall.daemon()["pid"]
            os.kill(daemon, signal.SIGSTOP if hangs else signal.SIGKILL)
            try:
                with pytest.raises(api.NoAnswerError, match="may have run"):
                    await call
            finally:
                if hangs:
                    kill(daemon)
            assert (await client.call_tool("count")).text == "1"
            # Idle this time, and before the loop can notice.
            mcall("daemon", "stop").ok()
            wait_until(lambda: not mcall.processes())
            assert (await client.call_tool("count")).text == "1"

    asyncio.run(main())
