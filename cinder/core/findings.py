"""What a probe of `cinder doctor` reports."""

from typing import Literal, NamedTuple

from cinder.core.errors import CinderError

SELF_TEST = "self-test"
REINSTALL = "install Cinder again, in a new virtual environment"


class Finding(NamedTuple):
    topic: str
    status: Literal["ok", "warning", "error"]
    """With a warning, games run and lack something. With an error, most do not."""
    detail: str
    remedy: str = ""

    @staticmethod
    def of_error(topic: str, status: Literal["warning", "error"], error: CinderError, remedy: str) -> "Finding":
        """The engine's errors give a cause, then a semicolon and what to do."""
        cause, _, advice = str(error).partition("; ")
        return Finding(topic, status, cause, advice or remedy)
