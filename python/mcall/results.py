"""What servers return, under the attribute names of the official SDK. Nothing is parsed until it is read."""

from __future__ import annotations

from ._json import loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    import builtins
    from typing import Any, ClassVar

    from ._native import Outcome, Piece


class Record:
    """One of the protocol's objects. Each member is an attribute, in camelCase and in snake_case."""

    __slots__ = ("_members",)
    _optional: ClassVar[tuple[str, ...]] = ()
    """Members that read as None when they are absent."""
    _nested: ClassVar[dict[str, type[Record]]] = {}
    _shown: ClassVar[tuple[str, ...]] = ("name",)

    def __init__(self, members: dict[str, Any]) -> None:
        self._members = members

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            members = self._members
            key = name if name in members else "_meta" if name == "meta" else _camel_case(name)
            if key in members:
                return _wrapped(self._nested[key], members[key]) if key in self._nested else members[key]
            if key in self._optional or key == "_meta":
                return None
        raise AttributeError(f"this {type(self).__name__} has no attribute {name!r}")

    def model_dump(self, **_options: object) -> dict[str, Any]:
        """The members that the server sent."""
        return dict(self._members)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._members == other._members

    def __repr__(self) -> str:
        shown = (f"{name}={_brief(self._members[name])}" for name in self._shown if name in self._members)
        return f"{type(self).__name__}({', '.join(shown)})"


class ToolAnnotations(Record):
    __slots__ = ()
    _optional = _shown = ("title", "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")


class Tool(Record):
    """A tool's definition. `signature` is the line that the command prints, and a search sets `server`."""

    __slots__ = ("server", "signature")
    _optional = ("title", "description", "inputSchema", "outputSchema", "annotations", "icons", "execution")
    _nested = {"annotations": ToolAnnotations}
    name: str
    title: str | None
    description: str | None
    inputSchema: dict[str, Any]
    outputSchema: dict[str, Any] | None
    annotations: ToolAnnotations | None

    def __init__(self, members: dict[str, Any], signature: str, server: str | None = None) -> None:
        super().__init__(members)
        self.signature = signature
        self.server = server

    def __repr__(self) -> str:
        return f"<Tool {self.signature}>"


class Resource(Record):
    __slots__ = ()
    _optional = ("name", "title", "description", "mimeType", "size", "annotations", "icons")
    _shown = ("uri", "name")
    uri: str
    name: str
    description: str | None
    mimeType: str | None


class ResourceTemplate(Record):
    __slots__ = ()
    _optional = Resource._optional
    _shown = ("uriTemplate", "name")
    uriTemplate: str
    name: str
    description: str | None


class PromptArgument(Record):
    __slots__ = ()
    _optional = ("title", "description", "required")
    name: str
    description: str | None
    required: bool | None


class Prompt(Record):
    __slots__ = ()
    _optional = ("title", "description", "arguments", "icons")
    _nested = {"arguments": PromptArgument}
    name: str
    description: str | None
    arguments: list[PromptArgument] | None


class Block(Record):
    """A block of content, or of a resource. Only a text block has `text`, and only a binary one has `bytes`.

    `data` and `blob` are base64 text, as on the wire. An embedded resource is the block in `resource`.
    """

    __slots__ = ("bytes", "resource", "text")
    _optional = ("mimeType", "annotations")
    _shown = ("type", "uri", "mimeType", "text")
    type: str
    text: str
    bytes: builtins.bytes
    mimeType: str | None
    uri: str
    resource: Block

    def __init__(self, members: dict[str, Any], payload: str | builtins.bytes | None) -> None:
        self._members = members
        if isinstance(members.get("resource"), dict):
            self.resource = Block(members["resource"], payload)
        elif isinstance(payload, str):
            self.text = payload
        elif payload is not None:
            self.bytes = payload

    def __bytes__(self) -> builtins.bytes:
        block = getattr(self, "resource", self)
        return block.text.encode() if hasattr(block, "text") else block.bytes

    def __repr__(self) -> str:
        if hasattr(self, "resource"):
            return f"Block(resource={self.resource!r})"
        return super().__repr__()[:-1] + (f", {len(self.bytes)} bytes)" if hasattr(self, "bytes") else ")")


class Data(dict[str, "Any"]):
    """A JSON object whose keys are attributes too, but for the names of `dict`'s own methods."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the result has no member {name!r}")
        return self[name]


class _Result:
    """Works each attribute out on its first use."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome

    @property
    def raw(self) -> str:
        """The result's JSON, as the server wrote it."""
        return self._outcome.json

    @property
    def meta(self) -> dict[str, Any] | None:
        return self._member("_meta")  # type: ignore[no-any-return]

    def _member(self, name: str) -> Any:
        return loads(self._outcome.member(name) or "null")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Result) and self.raw == other.raw

    def __getstate__(self) -> dict[str, Outcome]:
        return {"_outcome": self._outcome}


if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property:
        """That of `functools`, which is slow to import."""

        def __init__(self, compute: Any) -> None:
            self.compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.compute.__name__, self.compute(instance))


class CallToolResult(_Result):
    """The result of a call that succeeded. One that failed raises `ToolError`."""

    is_error = isError = False  # noqa: N815 (the official SDK's spelling)

    @cached_property
    def content(self) -> list[Block]:
        return blocks(self._outcome)

    @property
    def text(self) -> str:
        """The text blocks, joined by newlines."""
        return "\n".join(block.text for block in self.content if hasattr(block, "text"))

    @cached_property
    def structured_content(self) -> Any:
        return loads(self._outcome.structured() or "null")

    @property
    def structuredContent(self) -> Any:  # noqa: N802 (the official SDK's spelling)
        return self.structured_content

    @cached_property
    def data(self) -> Any:
        """The structured content, with keys as attributes and without the wrapper that FastMCP marks; else None."""
        data = loads(self._outcome.structured() or "null", Data)
        is_wrapped = isinstance(data, dict) and list(data) == ["result"] and self._outcome.wraps_result
        return data["result"] if is_wrapped else data

    def __repr__(self) -> str:
        if self._outcome.structured() is not None:
            return f"CallToolResult(data={_brief(self.data)})"
        return f"CallToolResult(content={_first_few(self.content)})"


class Message(Record):
    __slots__ = ("content",)
    role: str

    def __init__(self, role: str | None, content: Block) -> None:
        super().__init__({"role": role, "content": content.model_dump()})
        self.content = content

    def __repr__(self) -> str:
        return f"Message({self.role!r}, {self.content!r})"


class PromptResult(_Result):
    @cached_property
    def messages(self) -> list[Message]:
        return [Message(piece[0], _block(piece)) for piece in self._outcome.blocks()]

    @property
    def description(self) -> str | None:
        return self._member("description")  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"PromptResult(messages={_first_few(self.messages)})"


def blocks(outcome: Outcome) -> list[Block]:
    return [_block(piece) for piece in outcome.blocks()]


def _block(piece: Piece) -> Block:
    _, payload, source = piece
    members = {"type": "text", "text": payload} if source is None else loads(source)
    return Block(members if isinstance(members, dict) else {"type": "unknown", "value": members}, payload)


def _wrapped(kind: type[Record], value: Any) -> Any:
    if isinstance(value, list):
        return [_wrapped(kind, item) for item in value]
    return kind(value) if isinstance(value, dict) else value


def _camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(map(str.capitalize, others))


def _brief(value: object) -> str:
    shown = repr(value[:100] if isinstance(value, str) else value)
    return shown if len(shown) <= 80 else shown[:77] + "..."


def _first_few(items: list[Any]) -> str:
    return repr(items) if len(items) <= 3 else f"{repr(items[:3])[:-1]}, and {len(items) - 3} more]"
