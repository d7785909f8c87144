"""Parses what servers send. The `json` module is imported only when a result needs it."""

from __future__ import annotations

from .errors import OutputError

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
        raise OutputError(message, "unparsable_result", {"json": text}, 'take it from details["json"]') from None
