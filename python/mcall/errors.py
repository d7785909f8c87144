"""An exception for each exit code of the command. Its class says what became of the request."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar


class Error(Exception):
    """The base of all. `code` is stable, `details` is what exists instead, and `suggestion` is the next step."""

    exit_code: ClassVar[int]

    def __init__(
        self, message: str, code: str = "error", details: dict[str, Any] | None = None, suggestion: str | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.details = details or {}
        self.suggestion = suggestion

    def __str__(self) -> str:
        shown = [f"{name}: {self.details[name]}" for name in ("near", "signature", "stderr") if self.details.get(name)]
        return "\n  ".join([self.message, *shown, *([f"next: {self.suggestion}"] if self.suggestion else [])])


class UsageError(Error, ValueError):
    """Arguments, config or policy are at fault. Nothing was sent."""

    exit_code = 1


class ServerError(Error):
    """The server reported an error."""

    exit_code = 2


class ToolError(ServerError):
    """The tool ran and reported an error."""


class UnreachableError(Error):
    """The server could not be started or reached. Nothing ran."""

    exit_code = 3


class LoginError(Error):
    """A login is needed, or was refused."""

    exit_code = 4


class NoAnswerError(Error):
    """The request was sent, but no answer came. It may have run."""

    exit_code = 5


class QuestionError(Error):
    """The server asks a question. `MCPClient.answer` resumes the call."""

    exit_code = 6

    @property
    def id(self) -> str:
        return str(self.details["id"])

    @property
    def question(self) -> str:
        """The server's own words."""
        return str(self.details.get("message", self.message))

    @property
    def schema(self) -> dict[str, Any] | None:
        """The JSON Schema of the form, if it is a form."""
        return self.details.get("requestedSchema")

    @property
    def url(self) -> str | None:
        """The page to visit, if it is no form."""
        return self.details.get("url")


class OutputError(Error):
    """The call ran, but its result could not be saved or parsed."""

    exit_code = 7


class Interrupted(Error):
    """The request was cancelled. It may have run."""

    exit_code = 130


class McallWarning(UserWarning):
    """What the command prints as a warning."""
