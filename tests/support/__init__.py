"""What the tests share. tests/README.md is the guide."""

from .command import Background, Mcall, Result
from .processes import frozen, is_running, kill, wait_until
from .scripted import Scripted, fault, text_result, tool

__all__ = [
    "Background",
    "Mcall",
    "Result",
    "Scripted",
    "fault",
    "frozen",
    "is_running",
    "kill",
    "text_result",
    "tool",
    "wait_until",
]
