"""For scripts that run on the private X server: SDL's virtual joysticks, and xdotool."""

import ctypes
import subprocess
import time

import sdl2

sdl2.SDL_SetHint(b"SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", b"1")


class VirtualPad:
    def __init__(self, name, kind=sdl2.SDL_JOYSTICK_TYPE_GAMECONTROLLER):
        self.rumbles = []
        spec = self._spec = sdl2.SDL_VirtualJoystickDesc(version=1, type=kind, naxes=6, nbuttons=15, name=name.encode())
        spec.Rumble = type(spec.Rumble)(lambda _, *motors: self.rumbles.append(motors) or 0)
        self._handle = sdl2.SDL_JoystickOpen(sdl2.SDL_JoystickAttachVirtualEx(ctypes.byref(spec)))
        self.guid = bytes(sdl2.SDL_JoystickGetGUID(self._handle).data).hex()

    def press(self, button):
        sdl2.SDL_JoystickSetVirtualButton(self._handle, button, 1)

    def tilt(self, axis, value):
        sdl2.SDL_JoystickSetVirtualAxis(self._handle, axis, round(value * 32767))

    def unplug(self):
        ids = [sdl2.SDL_JoystickGetDeviceInstanceID(place) for place in range(sdl2.SDL_NumJoysticks())]
        sdl2.SDL_JoystickDetachVirtual(ids.index(sdl2.SDL_JoystickInstanceID(self._handle)))


def xdotool(*arguments):
    return subprocess.run(["xdotool", *map(str, arguments)], capture_output=True, text=True, check=True).stdout


def run_until(app, condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        app.run_frame()
        time.sleep(0.005)


def focus(app, title):
    """Returns the X id of the App's window."""
    window = xdotool("search", "--sync", "--onlyvisible", "--name", title).split()[0]
    xdotool("windowfocus", "--sync", window)
    run_until(app, sdl2.SDL_GetKeyboardFocus)
    return window
