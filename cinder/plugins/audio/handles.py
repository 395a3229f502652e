"""What a game holds to steer a sound or a bus. Each reads back only what the game set, with or without audio."""

from collections.abc import Callable
from typing import Any

from cinder import fields
from cinder.extend import Field, fields_of
from cinder.plugins.audio.components import AudioSource
from cinder.plugins.audio.plan import BusPlan


def argument(label: str, field: Field) -> Callable[[Any], Any]:
    """A function that checks one value as a field would, and gives it back as plain Python."""
    field.label = label

    def check(value: Any) -> Any:
        array = field.coerce(value)
        if array.shape != field.shape:
            raise field.wrong_type(value)
        return field.to_python(array[()]) if array.dtype.kind != "f" or field.shape else float(value)

    return check


check_fade = argument("fade", fields.Float(min=0))


class _Setting:
    """An attribute that is checked when set, and tells its owner."""

    def __init__(self, field: Field) -> None:
        self._field = field

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, self._check = name, argument(f"{owner.__name__}.{name}", self._field)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else instance._values[self._name]

    def __set__(self, instance: Any, value: Any) -> None:
        instance._values[self._name] = self._check(value)
        instance._changed()


def _like(name: str) -> fields.Float:
    field = fields_of(AudioSource)[name]
    assert isinstance(field, fields.Float)
    return fields.Float(1.0, min=field.min, max=field.max)


class Bus:
    """A group of sounds in the mixer. `Audio.bus` returns one, and its attributes can be set."""

    __slots__ = ("_changed", "_values")

    volume = _Setting(_like("volume"))
    """Multiplies the samples."""
    mute = _Setting(fields.Bool())
    """Whether the bus is silent."""
    low_pass = _Setting(fields.Float(min=0, max=20_000))
    """A cut-off in hertz, or 0 for none."""

    def __init__(self, plan: BusPlan, changed: Callable[[], None]) -> None:
        self._values = {"volume": float(plan.volume), "mute": plan.mute, "low_pass": float(plan.low_pass)}
        self._changed = changed


class Voice:
    """One playing of a sound, which `Audio.play` returns. Its attributes can be set.

    Dropping it does not stop the sound. Changing a voice that has ended does nothing.
    """

    __slots__ = ("_fade_out", "_send", "_values")

    volume = _Setting(_like("volume"))
    """Multiplies the samples."""
    pitch = _Setting(_like("pitch"))
    """Multiplies the speed of playing: 2 is an octave higher."""
    loop = _Setting(fields.Bool())
    """Whether the sound starts again at its end."""
    paused = _Setting(fields.Bool())
    """Whether the sound is held where it is."""

    def __init__(self, volume: float, pitch: float, loop: bool, paused: bool) -> None:
        self._values = {"volume": volume, "pitch": pitch, "loop": loop, "paused": paused}
        self._fade_out: float | None = None
        self._send: Callable[[Voice], None] | None = None

    def stop(self, fade: float = 0.0) -> None:
        """Fades the sound out over so many seconds. With 0, it stops as fast as it can without a click."""
        self._fade_out = check_fade(fade)
        self._changed()

    def _changed(self) -> None:
        if self._send is not None:
            self._send(self)
