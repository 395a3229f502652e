"""Running audio: each frame it brings the emitters up to date, gives out the voices, and tells the mixer."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from cinder import Camera, CinderError, SubsystemContext, Transform, World
from cinder.extend import INDEX, Archetype, Array, Level, Slots, distinct, grown, suggest
from cinder.plugins.audio import dsp
from cinder.plugins.audio.components import AudioListener, AudioSource
from cinder.plugins.audio.emitters import COPIED, EMITTER, NO_VOICE, UNWANTED, appraise, copy_sources, send
from cinder.plugins.audio.handles import Voice
from cinder.plugins.audio.mixer import Mixer
from cinder.plugins.audio.output import Output
from cinder.plugins.audio.plan import RATE, MixerPlan
from cinder.plugins.audio.sound_cache import SoundCache
from cinder.plugins.audio.sounds import Sound
from cinder.plugins.audio.streams import Stream

_MOST_LISTENERS = 16


class _Start(NamedTuple):
    """What a voice was started with."""

    values: Mapping[str, Any]
    factors: Sequence[float]


class SavedVoice(NamedTuple):
    voice: Voice
    playback: "ref[Playback]"
    start: _Start
    settings: dict[str, Any]
    emitter: Array


def _steer(playback: "ref[Playback]", slot: int, factors: Sequence[float], voice: Voice) -> None:
    """A `Voice` that the game still has must not keep a playback that has been closed."""
    if alive := playback():
        alive.steer(slot, factors, voice)


class Playback:
    def __init__(
        self, world: World, cache: SoundCache, context: SubsystemContext, plan: MixerPlan, settings: Array
    ) -> None:
        self._world, self._cache, self._log, self._plan, self._settings = world, cache, context.log, plan, settings
        self._context = context
        self.mixer = Mixer(plan, settings)
        self.output = Output(self.mixer, context)
        self._emitters, self._slots = np.zeros(1, EMITTER), Slots()
        self._owners = np.zeros(1, object)  # by slot: a source's bus, as the game named it, or a `Voice`
        self._slot_of = np.zeros(0, np.int64)  # by entity index
        self._busy = np.zeros(len(self.mixer.voices), bool)
        self._listener = np.stack([np.eye(3, 4, dtype=np.float32)] * 2)
        self._sounds: dict[int, Sound] = {}  # the kernel holds their addresses, so they stay while an emitter does
        self._last_number = 0
        self._blanks: dict[Sound | None, Array] = {}
        self._starts: dict[int, _Start] = {}  # by slot

    def play(
        self,
        voice: Voice,
        values: Mapping[str, Any],
        entity: int,
        position: Array,
        fade: float,
        factors: Sequence[float],
    ) -> int:
        """Returns its slot."""
        slot = int(self._start([values["sound"]], np.zeros(1, np.int64), np.array([values["time"]]))[0])
        emitter = self._emitters[slot]
        for name in COPIED:
            emitter[name] = values[name]
        emitter["bus"], emitter["entity"], emitter["position"] = self._plan.numbers[values["bus"]], entity, position
        emitter["fade"], emitter["stopped"] = 1 / max(fade * RATE, dsp.EDGE), emitter["frames"] == 0
        self._owners[slot], voice._send = voice, partial(_steer, ref(self), slot, factors)
        self._starts[slot] = _Start(values, factors)
        voice._changed()
        return slot

    def saved_voices(self) -> list[SavedVoice]:
        """The sounds that have no source, but for those that are fading out."""
        voices = {slot: self._owners[slot] for slot in self._starts if not self._emitters["stopped"][slot]}
        return [
            SavedVoice(voice, ref(self), self._starts[slot], voice._values.copy(), self._saved_emitter(slot))
            for slot, voice in voices.items()
        ]

    def _saved_emitter(self, slot: int) -> Array:
        emitter: Array = self._emitters[slot].copy()
        if emitter["voice"] != NO_VOICE:
            emitter["faded"] = self.mixer.voices[emitter["voice"]]["fade"]
        return emitter

    def restore_voices(self, saved: Sequence[SavedVoice]) -> dict[Voice | None, Voice]:
        """Fades out those that play now. Returns the voice that stands for each of the saved ones."""
        for slot in self._starts:
            emitter, self._owners[slot] = self._emitters[slot], None
            emitter["stopped"], emitter["fade"] = True, -1 / dsp.RAMP
        self._starts.clear()
        voices: dict[Voice | None, Voice] = {}
        for each in saved:
            voice = voices[each.voice] = each.voice if each.playback() is self else Voice(**each.settings)
            voice._values, voice._fade_out, was = each.settings.copy(), None, each.emitter
            bus = each.start.values["bus"] if each.start.values["bus"] in self._plan.numbers else "master"
            values = {**each.start.values, "time": was["cursor"] / was["rate"], "bus": bus}
            slot = self.play(voice, values, int(was["entity"]), was["position"], 0.0, each.start.factors)
            self._emitters[slot]["fade"], self._emitters[slot]["faded"] = was["fade"], was["faded"]
        return voices

    def update(self, cues: Array, dt: float, frames: int, *, live: bool, held: bool) -> Array | None:
        """A frame's work. Returns the next `frames` of the mix, unless a device is playing it."""
        self._world.transforms.show()
        for archetype in self._world.matching((AudioSource,)):
            self._follow(archetype, cues, held)
        emitters = self._emitters[: self._slots.end]
        ranks = self._rank(emitters, dt)
        if (head := self.mixer.begin()) is not None:  # or else the device is behind, and the next frame's will do
            voices, ring, heard = self.mixer.voices, self.mixer.ring, self.output.frames_heard(frames)
            self.mixer.publish(send(emitters, ranks, voices, self._busy, self._settings, frames, heard, ring, head))
        for slot in [slot for slot in self.output.streams if emitters[slot]["voice"] == NO_VOICE]:
            self.output.streams.pop(slot).close()
        return self.output.run(frames, live)

    def use(self, plan: MixerPlan, settings: Array) -> None:
        """Changes to another mixer, in which each emitter takes a new voice from where it has got to."""
        self.close()
        emitters = self._emitters
        emitters["bus"] = np.array([plan.numbers.get(bus.name, 0) for bus in self._plan.buses])[emitters["bus"]]
        emitters["voice"], emitters["dropped"] = NO_VOICE, False
        self._owners[[isinstance(owner, str) for owner in self._owners]] = None  # a source's bus is looked up again
        self._plan, self._settings, self.mixer = plan, settings, Mixer(plan, settings)
        self.output, self._busy = Output(self.mixer, self._context), np.zeros(len(self.mixer.voices), bool)

    def close(self) -> None:
        if self.output.device is not None and (head := self.mixer.begin()) is not None:
            silence, nothing = self._settings * (0, 1, 0), self._emitters[:0]
            self.mixer.publish(
                send(nothing, np.zeros(0), self.mixer.voices, self._busy, silence, 0, 0, self.mixer.ring, head)
            )
            self.output.drain()
        self.output.close()
        while self.output.streams:
            self.output.streams.popitem()[1].close()

    def steer(self, slot: int, factors: Sequence[float], voice: Voice) -> None:
        if self._owners[slot] is voice:
            emitter = self._emitters[slot]
            emitter["volume"], emitter["pitch"] = voice.volume * factors[0], voice.pitch * factors[1]
            emitter["loop"], emitter["playing"] = voice.loop, not voice.paused
            if voice._fade_out is not None:
                emitter["stopped"], emitter["fade"] = True, -1 / max(voice._fade_out * RATE, dsp.RAMP)

    def _start(self, references: Sequence[str], picks: Array, times: Array) -> Array:
        """New emitters, each of the sound at its pick in `references`, from its time. Returns their slots."""
        slots = self._slots.take(len(picks))
        self._emitters, self._owners = grown(self._emitters, self._slots.end), grown(self._owners, self._slots.end)
        fresh = np.array([self._blank(reference) for reference in references], EMITTER)[picks]
        fresh["cursor"] = np.rint(times.astype(float) * fresh["rate"])
        self._emitters[slots] = fresh
        return slots

    def _blank(self, reference: str) -> Array:
        """An emitter at the start of a sound. With no sound it has no frames."""
        if (sound := self._load(reference)) not in self._blanks:
            blank = self._blanks[sound] = np.zeros((), EMITTER)
            blank["live"], blank["voice"], blank["shifts"], blank["fade"] = True, NO_VOICE, 1, 1 / dsp.EDGE
            if sound is not None:
                self._last_number += 1
                self._sounds[self._last_number] = sound
                blank["sound"], blank["rate"], blank["channels"] = self._last_number, sound.rate, sound.channels
                blank["frames"], blank["size"], blank["streamed"] = sound.frames, sound.frames, sound.samples is None
                blank["file_start"], blank["file_end"] = sound.loop
                blank["samples"] = 0 if sound.samples is None else sound.samples.ctypes.data
        return self._blanks[sound]

    def _load(self, reference: str) -> Sound | None:
        """A failure is logged once."""
        try:
            return self._cache.get(reference) if reference else None
        except CinderError as error:
            self._log.once(str(error), Level.ERROR)
            return None

    def _follow(self, archetype: Archetype, cues: Array, held: bool) -> None:
        """Copies sources to their emitters. An emitter that no source claims, as after a seek, fades out."""
        ids, columns = archetype.ids, archetype.stores[AudioSource].columns
        indices, self._slot_of = ids & INDEX, grown(self._slot_of, len(cues))
        slots, times = self._slot_of[indices], cues[indices]
        if len(rows := ((times >= 0) | (self._emitters["source"][slots] != ids)).nonzero()[0]):
            times = np.where(times[rows] >= 0, times[rows], np.nan_to_num(columns["time"][rows]).clip(0))
            slots[rows] = self._slot_of[indices[rows]] = new = self._start(*distinct(columns["sound"][rows]), times)
            self._emitters["source"][new] = self._emitters["entity"][new] = ids[rows]
            cues[indices[rows]] = np.nan
        if len(rows := (self._owners[slots] != columns["bus"][: len(ids)]).nonzero()[0]):
            names, picks = distinct(columns["bus"][rows])
            self._emitters["bus"][slots[rows]] = np.array([self._bus(name) for name in names])[picks]
            self._owners[slots[rows]] = columns["bus"][rows]
        placed = (self._world.hierarchy.parents[indices] != 0) | (Transform in archetype.stores)
        copy_sources(self._emitters, slots, placed, held, columns["time"], *map(columns.__getitem__, COPIED))

    def _bus(self, name: str) -> int:
        numbers = self._plan.numbers
        if name not in numbers:
            self._log.once(f"the mixer has no bus `{name}`, so `master` is used; {suggest(str(name), numbers)}")
        return numbers.get(name, 0)

    def _rank(self, emitters: Array, dt: float) -> Array:
        """Each emitter's rank, which is `UNWANTED` for all but those that are to have a voice."""
        world, count, limit = self._world, len(emitters), self._plan.voices
        matrices, ranks, freed = world.transforms.shown.values, np.empty(count), np.empty(count, np.int64)
        now = matrices[indices] if (indices := self._listener_indices()) else np.eye(3, 4, dtype=np.float32)[None]
        if len(self._listener) != 2 * len(now):
            self._listener = now.repeat(2, axis=0)
        self._listener[1::2], self._listener[::2] = self._listener[::2], now
        wanting, unopened, freed_count = appraise(
            *(emitters, self.mixer.voices, self._busy, world.directory.ids, matrices, self._listener),
            *(dt * self._plan.speed_of_sound, self._settings, ranks, freed),
        )
        dsp.fence()  # the voices that were seen to end have let go of their streams
        if freed_count:
            self._free(freed[:freed_count])
        if wanting > limit:
            wanted = np.flatnonzero(ranks > UNWANTED)
            ranks[wanted[np.argpartition(ranks[wanted], -limit)[:-limit]]] = UNWANTED
        if unopened:
            for slot in np.flatnonzero((ranks > UNWANTED) & emitters["streamed"] & (emitters["voice"] == NO_VOICE)):
                if not self._open_stream(int(slot)):
                    emitters[slot]["frames"], ranks[slot] = 0, UNWANTED
        return ranks

    def _free(self, slots: Array) -> None:
        """Lets go of these emitters' voices, and of the sounds that no other emitter plays."""
        self._slots.release(slots)
        self._owners[slots] = None
        for slot in self._starts.keys() & set(slots.tolist()) if self._starts else ():
            del self._starts[slot]
        numbers = self._emitters["sound"]
        ended, numbers[slots] = np.unique(numbers[slots]), 0
        if unused := ended[(ended > 0) & ~np.isin(ended, numbers)].tolist():
            for number in unused:
                del self._blanks[self._sounds.pop(number)]
            self._cache.trim(self._blanks.keys())

    def _open_stream(self, slot: int) -> bool:
        emitter = self._emitters[slot]
        region = int(emitter["region_start"]), int(emitter["region_end"])
        if earlier := self.output.streams.pop(slot, None):
            earlier.close()
        try:
            stream = self.output.streams[slot] = Stream(self._sounds[emitter["sound"]], int(emitter["cursor"]), region)
        except CinderError as error:
            self._log.once(str(error), Level.ERROR)
            return False
        emitter["samples"], emitter["feed"] = stream.samples.ctypes.data, stream.feed.ctypes.data
        emitter["size"] = stream.samples.shape[1]
        return True

    def _listener_indices(self) -> list[int]:
        """The active listeners; or else the players' cameras; or else the first camera that draws the frame."""
        world, found, cameras, players = self._world, [], [], []
        for archetype in world.matching((AudioListener,)):
            active = archetype.stores[AudioListener].columns["active"][: archetype.count]
            found += (archetype.ids[active][:_MOST_LISTENERS] & INDEX).tolist()
        for archetype in () if found else world.matching((Camera,)):
            columns = archetype.stores[Camera].columns
            active = (columns["active"] & ~columns["texture_size"].all(1))[: archetype.count]
            cameras += (archetype.ids[active][:2] & INDEX).tolist()
            players += (archetype.ids[active & (columns["player"][: archetype.count] >= 0)] & INDEX).tolist()
        return sorted(found or players)[:_MOST_LISTENERS] or sorted(cameras)[:1]
