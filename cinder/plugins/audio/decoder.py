"""Decodes sound files with miniaudio."""

import os
import sys
from pathlib import Path
from typing import Any

import miniaudio  # type: ignore[import-untyped]
import numpy as np
from miniaudio import ffi, lib

from cinder import AssetError, FileError
from cinder.extend import Array, display_path
from cinder.plugins.audio.loop_points import loop_points
from cinder.plugins.audio.sounds import LOUDEST, MAX_RATE, Sound

STREAMED_AFTER = 10
"""Seconds. A longer file is never held whole."""
CHUNK = 8192
_VORBIS_SPEAKERS = {3: "LCR", 4: "LRlr", 5: "LCRlr", 6: "LCRlr-", 7: "LCRlrc-", 8: "LCRlrlr-"}
_SPEAKERS = {6: "LRC-lr", 8: "LRC-lrlr"}  # of WAV and FLAC
_HALF_POWER = 0.5**0.5
_DOWNMIX = {
    "L": (1, 0),
    "R": (0, 1),
    "C": (_HALF_POWER,) * 2,
    "l": (_HALF_POWER, 0),
    "r": (0, _HALF_POWER),
    "c": (0.5, 0.5),
    "-": (0, 0),
}
"""As in ITU-R BS.775, which leaves out the bass channel."""


class Decoder:
    """An open file. More than two channels are mixed down to two. It also closes when it is collected."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._open(0)
        self._vorbis: Any = None
        self._downmix: Array | None = None
        if self.channels in _VORBIS_SPEAKERS and _start_of(path).startswith(b"OggS"):
            self._open_vorbis()
        elif self.channels in _SPEAKERS:
            self._mix_down(_SPEAKERS[self.channels])
        elif self.channels > 2:
            self._open(2)
        if not 0 < self.rate <= MAX_RATE:
            raise AssetError(f"{display_path(path)} has a rate of {self.rate:,} Hz; the limit is {MAX_RATE:,}")

    def _open(self, channels: int) -> None:
        decoder = ffi.new("ma_decoder *")
        config = ffi.addressof(settings := lib.ma_decoder_config_init(lib.ma_format_f32, channels, 0))
        if sys.platform == "win32":
            result = lib.ma_decoder_init_file_w(str(self._path), config, decoder)
        else:
            result = lib.ma_decoder_init_file(os.fsencode(self._path), config, decoder)
        del settings  # `addressof` does not keep it alive
        if result != lib.MA_SUCCESS:
            raise _refusal(self._path)
        self._decoder = ffi.gc(decoder, lib.ma_decoder_uninit)
        self.rate: int = decoder.outputSampleRate
        self.channels: int = decoder.outputChannels

    def _open_vorbis(self) -> None:
        """miniaudio garbles a file in which more than two channels are coupled."""
        import soundfile  # type: ignore[import-untyped]

        try:
            self._vorbis = soundfile.SoundFile(self._path)
        except soundfile.SoundFileError:
            raise _refusal(self._path) from None
        self._mix_down(_VORBIS_SPEAKERS[self.channels])

    def _mix_down(self, speakers: str) -> None:
        self._downmix, self.channels = np.array([_DOWNMIX[each] for each in speakers], np.float32), 2

    def read(self, frames: int) -> Array:
        """The next frames. There are fewer only at the end, or where the file is damaged."""
        if self._vorbis:
            samples = self._vorbis.read(frames, "float32")
        else:
            samples, count = np.empty((frames, self._decoder.outputChannels), np.float32), ffi.new("ma_uint64 *")
            lib.ma_decoder_read_pcm_frames(self._decoder, ffi.from_buffer(samples), frames, count)
            samples = samples[: count[0]]
        samples = np.nan_to_num(samples.clip(-LOUDEST, LOUDEST), copy=False)
        return np.asarray((samples if self._downmix is None else samples @ self._downmix).T)

    def close(self) -> None:
        ffi.release(self._decoder)
        if self._vorbis:
            self._vorbis.close()

    def seek(self, frame: int) -> None:
        if self._vorbis:
            self._vorbis.seek(min(frame, self._vorbis.frames))
        else:
            lib.ma_decoder_seek_to_pcm_frame(self._decoder, frame)


def read_sound(path: Path) -> Sound:
    decoder = Decoder(path)
    samples = decoder.read(STREAMED_AFTER * decoder.rate + 1)
    frames, loop = samples.shape[1], loop_points(path, decoder.rate)
    if frames == 0:
        raise AssetError(f"{display_path(path)} holds no sound: it is empty, or was cut short")
    if frames <= STREAMED_AFTER * decoder.rate:
        return Sound(path, decoder.rate, decoder.channels, frames, np.ascontiguousarray(samples), loop)
    return Sound(path, decoder.rate, decoder.channels, _length(path, decoder, frames), None, loop)


def _length(path: Path, decoder: Decoder, frames: int) -> int:
    """From the header. Where that cannot be read or cannot be right, the frames after the first are counted."""
    try:
        header = miniaudio.get_file_info(str(path))
        if header.sample_rate == decoder.rate and header.num_frames >= frames:
            return int(header.num_frames)
    except (miniaudio.MiniaudioError, UnicodeError):  # it goes by the name's ending, and knows fewer kinds of WAV
        pass
    while count := decoder.read(CHUNK).shape[1]:
        frames += count
    return frames


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(64)
    except OSError as error:
        raise FileError(f"cannot read {display_path(path)}: {error.strerror}") from error


def _refusal(path: Path) -> AssetError:
    start = _start_of(path)
    known = {b"OpusHead": "Ogg Opus", b"ftyp": "MP4 or M4A", b"MThd": "MIDI", b"git-lfs": "a Git LFS pointer"}
    what = next((f"is {name}" for mark, name in known.items() if mark in start), "is damaged, or is not a sound")
    return AssetError(
        f"{display_path(path)} {what if start else 'is empty'}; Cinder reads WAV, FLAC, MP3 and Ogg Vorbis"
    )
