"""Each operation, written once as a coroutine. A driver runs it by blocking or on an event loop."""

from __future__ import annotations

import sys

from ._json import exception, loads
from ._native import Request
from .errors import Error, McallWarning, QuestionError, UsageError
from .results import CallToolResult, Tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from ._native import Definition, Outcome, Target
    from ._types import Driver, OnProgress, OnQuestion, Options, T, Timeout


async def perform(driver: Driver, request: Request, options: Options, shape: Callable[[Any], T]) -> T:
    """Sends a request, sees its questions answered, and gives its reply in shape."""
    while True:
        kind, value = await _exchange(driver, request, options.get("on_progress"))
        if kind == "done":
            return shape(value)
        on_question = options.get("on_question")
        is_question = isinstance(value, QuestionError) and value.code == "question"
        answer = await _ask(driver, value, on_question) if is_question and on_question is not None else None
        if answer is None:
            try:
                raise value
            finally:
                # Or its traceback would hold this frame in a cycle, and the connection with it.
                del value
        request = answer


async def _ask(driver: Driver, question: QuestionError, on_question: OnQuestion) -> Request | None:
    """The handler's answer; None if it cannot be sent. A handler that fails dismisses the question."""
    try:
        reply = await driver.settle(on_question(question))
        try:
            return Request.answer(question.id, reply)
        except UsageError as refusal:
            # Raised as it is, it would say that nothing ran, of a call that has begun.
            question.__cause__ = refusal.with_traceback(None)
            return None
    except GeneratorExit:
        raise
    except BaseException:
        ticket = driver.send(Request.dismiss(question.id))
        try:
            await _exchange(driver, Request.barrier(), None)
        finally:
            driver.abandon(ticket)
        raise


async def _exchange(driver: Driver, request: Request, on_progress: OnProgress | None) -> tuple[str, Any]:
    ticket = driver.send(request)
    try:
        while True:
            kind, value = event = await driver.next_event(ticket)
            if kind == "warning":
                warn([value])
            elif kind == "error":
                return kind, exception(*value)
            elif kind == "done":
                return event
            elif on_progress is not None:
                await driver.settle(on_progress(*value))
    except BaseException:
        driver.abandon(ticket)
        raise


async def perform_many(
    driver: Driver, requests: list[Request], options: Options, shape: Callable[[Any], Any], concurrency: int
) -> list[Any]:
    if concurrency < 1:
        raise UsageError(f"concurrency is {concurrency}, but must be 1 or more", "invalid_concurrency")
    results: list[Any] = [None] * len(requests)
    queue = enumerate(requests)

    async def work() -> None:
        for index, request in queue:
            try:
                results[index] = await perform(driver, request, options, shape)
            except Error as error:
                results[index] = error

    await driver.together([work() for _ in requests[:concurrency]])
    return results


async def servers(driver: Driver) -> list[str]:
    names, warnings = await driver.look_up(lambda connection, watcher: connection.servers(watcher))
    warn(warnings)
    return names


async def cached_tools(driver: Driver, target: Target, refresh: bool, timeout: Timeout | None) -> list[Tool]:
    found, warnings = await driver.look_up(
        lambda connection, watcher: connection.tools(watcher, target, refresh, timeout)
    )
    warn(warnings)
    return tools(found)


async def search(driver: Driver, query: str, target: Target | None, limit: int) -> list[Tool]:
    hits, warnings = await driver.look_up(lambda connection, watcher: connection.search(watcher, query, target, limit))
    warn(warnings)
    return [Tool(loads(definition), signature, server) for (definition, signature), server in hits]


def call_result(driver: Driver, parse_json: bool) -> Callable[[Outcome], Any]:
    if not parse_json:
        return CallToolResult

    def value(outcome: Outcome) -> Any:
        text, warnings = driver.connection.value(outcome)
        warn(warnings)
        return loads(text)

    return value


def tools(definitions: list[Definition]) -> list[Tool]:
    return [Tool(loads(definition), signature) for definition, signature in definitions]


def records(kind: Callable[[dict[str, Any]], T]) -> Callable[[str], list[T]]:
    return lambda text: [kind(item) for item in loads(text) if isinstance(item, dict)]


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        import warnings

        # The line to show is the caller's.
        frame, level = sys._getframe(), 1
        while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(message, McallWarning, stacklevel=level)
