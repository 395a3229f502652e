"""Gamepads, through SDL's game controller layer. A pad's device number is its SDL instance id plus one."""

import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from cinder.platform import events
from cinder.platform.events import ControlChanged, DeviceEvent, DeviceLost, PadConnected

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # pysdl2 announces which binaries it uses
    import sdl2 as sdl2

_AXIS_MAX = 32767
_MOTOR_MAX = 65535


class Pads:
    def __init__(self) -> None:
        self._open: dict[int, Any] = {}  # by device
        self._sticks: dict[tuple[int, int], list[float]] = {}
        self._unseen = True  # whether there may be pads that no event will announce

    def close(self) -> None:
        for pad in self._open.values():
            sdl2.SDL_GameControllerClose(pad)

    def add_mappings(self, lines: Iterable[str]) -> None:
        """Lines for other systems are passed over."""
        here = sdl2.SDL_GetPlatform().decode().casefold()
        for line in lines:
            platform = re.search(r",\s*platform:([^,]*)", line)
            if platform is None or platform[1].strip().casefold() == here:
                sdl2.SDL_GameControllerAddMapping(line.encode())
        self._unseen = True

    def rumble(self, device: int, low: float, high: float, seconds: float) -> None:
        if pad := self._open.get(device):
            # To SDL a duration of 0 means forever.
            strengths = [round(strength * _MOTOR_MAX) if seconds else 0 for strength in (low, high)]
            sdl2.SDL_GameControllerRumble(pad, *strengths, max(round(seconds * 1000), 1))

    def open_new(self) -> Iterator[DeviceEvent]:
        unseen, self._unseen = self._unseen, False
        for place in range(sdl2.SDL_NumJoysticks() if unseen else 0):
            device = sdl2.SDL_JoystickGetDeviceInstanceID(place) + 1
            if device not in self._open and (pad := sdl2.SDL_GameControllerOpen(place)):
                self._open[device] = pad
                name = (sdl2.SDL_GameControllerName(pad) or b"").decode(errors="replace")
                yield PadConnected(device, name, bytes(sdl2.SDL_JoystickGetDeviceGUID(place).data).hex())

    def translate(self, event: Any) -> Iterator[DeviceEvent]:
        # `which` is an instance id, except when a pad is added: then it is a place in a list that may have shifted.
        device = event.cdevice.which + 1
        match event.type:
            case sdl2.SDL_CONTROLLERDEVICEADDED:
                self._unseen = True
                yield from self.open_new()
            case sdl2.SDL_CONTROLLERDEVICEREMOVED if device in self._open:
                sdl2.SDL_GameControllerClose(self._open.pop(device))
                yield DeviceLost(device)
            case sdl2.SDL_CONTROLLERBUTTONDOWN | sdl2.SDL_CONTROLLERBUTTONUP if (
                device in self._open and event.cbutton.button in events.PAD_BUTTONS
            ):
                yield ControlChanged(events.PAD_BUTTONS[event.cbutton.button], float(event.cbutton.state), device)
            case sdl2.SDL_CONTROLLERAXISMOTION if device in self._open:
                pair, axis = divmod(event.caxis.axis, 2)
                value = max(event.caxis.value / _AXIS_MAX, -1.0)
                if pair < len(events.PAD_STICKS):
                    stick = self._sticks.setdefault((device, pair), [0.0, 0.0])
                    stick[axis] = -value if axis else value  # SDL's y points down
                    yield ControlChanged(events.PAD_STICKS[pair], (stick[0], stick[1]), device)
                else:
                    yield ControlChanged(events.PAD_TRIGGERS[axis], value, device)
