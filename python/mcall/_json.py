"""Parses what servers send. The `json` module is imported only when a result needs it."""

from __future__ import annotations

from . import errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def loads(text: str, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    import json

    try:
        return json.loads(text, object_hook=object_hook)
    except (ValueError, RecursionError) as error:
        message = f"the request ran, but Python cannot parse its result: {error}"
        raise errors.OutputError(message, "unparsable_result", {"json": text}, 'take it from details["json"]') from None


def exception(kind: str, message: str, code: str, details: str, suggestion: str | None) -> errors.Error:
    """One of the engine's errors."""
    try:
        parsed = loads(details)
    except errors.OutputError as refusal:
        # Details that Python refuses to parse must not hide the error.
        parsed = refusal.details
    error: errors.Error = getattr(errors, kind)(message, code, parsed, suggestion)
    return error
