"""Films an App as MP4: H.264 and AAC, in the forms that every player opens."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from cinder.app.app import App
from cinder.core.arrays import Array
from cinder.core.errors import FileError
from cinder.core.extras import import_extra
from cinder.core.files import display_path, open_atomic
from cinder.core.outputs import OutputKind, first_bytes

_MARK = "Made with Cinder"
_QUALITY = "18"  # x264's constant rate factor, at which a loss is hard to see
_STEPS_IN_A_TICK = 1000  # of the video's clock. Frames in a window last as long as they did
_SOUND_RATE, _SOUND_BITS = 48_000, 192_000
_BT709, _SRGB, _LIMITED_RANGE = 1, 13, 1  # H.273's numbers for the primaries and matrix, and the curve; FFmpeg's


def _is_video(path: Path) -> bool:
    """The mark is in the index, which is the box after the file's type."""
    start = first_bytes(path, 256)
    index = int.from_bytes(start[:4])
    if start[4:8] != b"ftyp" or start[index + 4 : index + 8] != b"moov":
        return False
    return _MARK.encode() in first_bytes(path, index + int.from_bytes(start[index : index + 4]))


VIDEO = OutputKind("a video that Cinder wrote", _is_video)


def import_av() -> Any:
    return import_extra("av", extra="video", need="--video")


class Video:
    """Call `add_frame` after each frame. It is encoded into a temporary file, which `save` finishes and copies."""

    def __init__(self, app: App, path: Path) -> None:
        self.frames = 0
        self._app, self._path, self._av = app, path, import_av()
        self._folder = tempfile.TemporaryDirectory(prefix="cinder-video-", ignore_cleanup_errors=True)
        self._file = Path(self._folder.name, "video.mp4")
        self._seconds, self._samples = 0.0, 0
        self._lengths: dict[int, int] = {}  # by time stamp, of the frames that the encoder holds
        self._last: Array | None = None
        rate = app.simulation.run_inputs.rate.per_second
        self._steps = rate * _STEPS_IN_A_TICK
        self._container = self._av.open(str(self._file), "w", options={"movflags": "faststart"})
        self._container.metadata["comment"] = _MARK
        options = {"crf": _QUALITY, "preset": "fast", "bf": "0"}  # reordered frames of uneven length cut the end short
        self._picture = self._container.add_stream("libx264", rate, options=options)
        codec = self._picture.codec_context
        codec.width, codec.height = (side + side % 2 for side in app.display.rendering.size)  # 4:2:0 halves each
        codec.pix_fmt, codec.time_base, codec.color_range = "yuv420p", Fraction(1, self._steps), _LIMITED_RANGE
        codec.colorspace, codec.color_primaries, codec.color_trc = _BT709, _BT709, _SRGB
        self._mix = None
        if "audio" not in app.simulation.project.disabled:
            self._mix = app.audio.recording or app.audio.record()
            self._sound = self._container.add_stream("aac", _SOUND_RATE, layout="stereo", bit_rate=_SOUND_BITS)

    def add_frame(self) -> None:
        start = max(round(self._seconds * self._steps), max(self._lengths, default=-1) + 1)
        self._seconds += self._app.simulation.ctx.real_dt
        self._lengths[start] = max(round(self._seconds * self._steps) - start, 1)
        frame = self._av.VideoFrame.from_ndarray(self._pixels(), "rgb24")
        frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
        frame.pts, frame.time_base = start, Fraction(1, self._steps)
        with self._encoding():
            self._add_packets(self._picture.encode(frame))
            if self._mix and len(samples := self._mix.read(self._samples)):
                sound = self._av.AudioFrame.from_ndarray(np.ascontiguousarray(samples.T), "fltp", "stereo")
                sound.sample_rate, sound.pts = _SOUND_RATE, self._samples
                self._samples += len(samples)
                self._container.mux(self._sound.encode(sound))
        self.frames += 1

    def _pixels(self) -> Array:
        """A window that has been resized is fitted into the video's frame, and a minimised one stands still."""
        width, height = self._picture.width, self._picture.height
        if min(self._app.display.rendering.size) == 0:
            return np.zeros((height, width, 3), np.uint8) if self._last is None else self._last
        pixels = self._app.read_frame()[..., :3]
        lacking = (height - pixels.shape[0], width - pixels.shape[1])
        if set(lacking) <= {0, 1}:
            self._last = np.pad(pixels, [(0, lacking[0]), (0, lacking[1]), (0, 0)], "edge")
        else:
            from PIL import Image, ImageOps  # slow to import

            self._last = np.array(ImageOps.pad(Image.fromarray(pixels), (width, height)))
        return self._last

    def _add_packets(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self._lengths.pop(packet.pts)
            self._container.mux(packet)

    def save(self) -> None:
        if not self.frames:
            raise FileError(f"cannot write {display_path(self._path)}: no frame has been drawn")
        with self._encoding():
            self._add_packets(self._picture.encode())
            if self._mix:
                self._container.mux(self._sound.encode())
            self._container.close()
        with self._file.open("rb") as finished, open_atomic(self._path) as target:
            shutil.copyfileobj(finished, target)

    def close(self) -> None:
        with suppress(self._av.FFmpegError):
            self._container.close()
        self._folder.cleanup()

    @contextmanager
    def _encoding(self) -> Iterator[None]:
        try:
            yield
        except self._av.FFmpegError as error:
            raise FileError(f"cannot encode {display_path(self._path)}: {error.strerror}") from error
