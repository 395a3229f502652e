"""A miniaudio device whose callback is the mixer's kernel."""

import threading
import time
import weakref
from typing import Any

import miniaudio  # type: ignore[import-untyped]
import numpy as np
from miniaudio import ffi, lib

from cinder import PlatformError
from cinder.extend import native_stderr_muted
from cinder.plugins.audio import dsp
from cinder.plugins.audio.mixer import Mixer
from cinder.plugins.audio.plan import RATE, MixerPlan

PERIOD = 960  # 20 ms; PulseAudio keeps only one period in hand, and at 10 ms it runs dry on a busy machine
_PATIENCE = 2.0  # seconds without a callback; a wireless headset can take a while to wake
_CLOSING_TIME = 1.0
_LONGEST_FRAME = 0.1  # more than this is the machine sleeping or the game stalling, and not held against the device


class Device:
    def __init__(self, mixer: Mixer, backend: str | None) -> None:
        """Starts the default device of one backend, or of the first real one that has any. Raises `PlatformError`."""
        assert ffi.offsetof("ma_device", "pUserData") == 8 * dsp.USER_DATA, "miniaudio's layout has changed"
        real = set(miniaudio.get_enabled_backends()) - {miniaudio.Backend.NULL, miniaudio.Backend.CUSTOM}
        backends = sorted(each.value for each in ([miniaudio.Backend[backend.upper()]] if backend else real))
        config = lib.ma_device_config_init(lib.ma_device_type_playback)
        config.sampleRate, config.periodSizeInFrames = RATE, PERIOD
        config.playback.format, config.playback.channels = lib.ma_format_f32, 2
        config.dataCallback = ffi.cast("void(*)(ma_device *, void *, void *, ma_uint32)", dsp.render.address)
        config.pUserData = ffi.cast("void *", mixer.address)
        device = ffi.new("ma_device *")
        with native_stderr_muted():  # ALSA and JACK print a screenful for each device that they do not find
            result = lib.ma_device_init_ex(backends, len(backends), ffi.NULL, ffi.addressof(config), device)
        if result != lib.MA_SUCCESS:
            raise PlatformError("there is no audio device" + (f" on the backend `{backend}`" if backend else ""))
        self._device, self._mixer = device, mixer
        self._uninit = weakref.finalize(self, _uninit, device, mixer)  # also for an App that is never closed
        self._mixed, self._checked, self._quiet = 0, time.monotonic(), 0.0
        self.backend: str = ffi.string(lib.ma_get_backend_name(device.pContext.backend)).decode()
        if lib.ma_device_start(device) != lib.MA_SUCCESS:
            self.close()
            raise PlatformError("the audio device would not start")

    def is_lost(self) -> bool:
        """Call it every frame. Only the lack of callbacks tells: some backends leave a lost device started, and some
        stop one for a moment while they move to another.
        """
        now, mixed = time.monotonic(), int(self._mixer.state["mixed"])
        self._quiet = self._quiet + min(now - self._checked, _LONGEST_FRAME) if mixed == self._mixed else 0.0
        self._mixed, self._checked = mixed, now
        return self._quiet > _PATIENCE

    def close(self) -> None:
        """When this returns, the kernel is not called with this mixer again."""
        # The thread keeps `self`, and so whichever mixer the device has, alive.
        closing = threading.Thread(target=lambda: self._uninit(), name="cinder-audio-closing", daemon=True)
        closing.start()
        closing.join(_CLOSING_TIME)
        if closing.is_alive():  # a hung sound server must not hang the game; should it wake, it gets silence
            self._mixer = Mixer(MixerPlan(), np.zeros((len(MixerPlan().buses), 2)))
            self._device.pUserData = ffi.cast("void *", self._mixer.address)


def _uninit(device: Any, _: Mixer) -> None:
    """It is given the mixer to keep that alive for as long as the device may call back."""
    if lib.ma_device_is_started(device):
        lib.ma_device_stop(device)
    lib.ma_device_uninit(device)
