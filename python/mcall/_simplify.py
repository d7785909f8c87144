"""Turns a value that JSON lacks into the one that usually stands for it. The encoder calls this."""

import dataclasses
import datetime
import decimal
import enum
import os
import uuid
from collections.abc import Mapping, Sequence, Set
from typing import Any


def simplify(value: Any) -> object:
    if isinstance(value, bytes | bytearray | memoryview):
        raise TypeError("it is bytes: decode it, or encode it as base64")
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, Sequence | Set):
        return list(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, uuid.UUID | decimal.Decimal):
        return str(value)
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if hasattr(value, "model_dump"):
            return value.model_dump(mode="json", by_alias=True)
        if hasattr(value, "tolist"):
            return value.tolist()
    raise TypeError(f"its type is {type(value).__name__}")
