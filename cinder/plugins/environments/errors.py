"""What an environment raises when it is used wrongly."""

from cinder import CinderError


class EnvError(CinderError):
    """A wrong action, seed or option; a step outside an episode; a missing extra."""


class WrongValue(EnvError, ValueError):
    pass
