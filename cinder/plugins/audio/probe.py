"""What `cinder doctor` tries of sound."""

from collections.abc import Iterator
from contextlib import closing

from cinder.extend import Finding


def probe() -> Iterator[Finding]:
    import miniaudio  # type: ignore[import-untyped]

    real = set(miniaudio.get_enabled_backends()) - {miniaudio.Backend.NULL, miniaudio.Backend.CUSTOM}
    try:
        with closing(miniaudio.PlaybackDevice(backends=sorted(real, key=lambda backend: backend.value))) as device:
            yield Finding("audio", "ok", f"the default device opens through {device.backend}")
    except miniaudio.MiniaudioError:
        remedy = "connect one; Linux also needs PulseAudio's or ALSA's library (Debian: libpulse0 or libasound2)"
        yield Finding("audio", "warning", "there is no audio device, so games are silent", remedy)
