"""`ctx.audio`. Nothing is imported, compiled or opened until the first sound is needed."""

import os
import random
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cinder import EcsError, Entity, SubsystemContext, SubsystemError, World, fields
from cinder.extend import INDEX, Array, Content, Service, TickRate, Window, field_of, fields_of, suggest
from cinder.plugins.audio.components import AudioSource
from cinder.plugins.audio.handles import Bus, Voice, argument, check_fade
from cinder.plugins.audio.library import chosen_mixer
from cinder.plugins.audio.plan import RATE, MixerPlan
from cinder.plugins.audio.playheads import Playheads, SavedPlayheads
from cinder.plugins.audio.recording import Recording
from cinder.plugins.audio.sound_cache import SoundCache

if TYPE_CHECKING:
    from cinder.plugins.audio.playback import Playback, SavedVoice

PathLike = str | os.PathLike[str]

_DEFAULTS: dict[str, Any] = {name: field.default[()] for name, field in fields_of(AudioSource).items()}
_MUSIC: dict[str, Any] = {"loop": True, "bus": "music", "priority": 100}
_check_position = argument("at", fields.Vec3())
_check_volume_variation = argument("volume_variation", fields.Float(min=0, max=1))
_check_pitch_variation = argument("pitch_variation", fields.Float(min=0, max=0.9))


class _Snapshot(NamedTuple):
    buses: dict[str, dict[str, Any]]
    playheads: SavedPlayheads
    random: tuple[Any, ...]
    voices: "list[SavedVoice]"
    music: Voice | None
    owed: float


class Audio(Service):
    """Plays sounds and music. It is `ctx.audio` and `app.audio`.

    With audio switched off, it still checks its arguments but plays nothing.
    """

    id = "audio"
    follows_config = True
    usable_when_off = True

    def attach_to(self, context: SubsystemContext) -> None:
        self._content = context.get(Content)
        world = self._world = context.get(World)
        assets = self._assets = self._content.assets
        self._plan = chosen_mixer(self._content) or MixerPlan()
        self._buses = {bus.name: Bus(bus, self._update_settings) for bus in self._plan.buses}
        self._settings = np.zeros((len(self._buses), 3))  # gain, cut-off, and gain with every parent's
        self._update_settings()
        self._rate = context.get(TickRate)
        self._playheads = Playheads(world, self._rate)
        self._sounds = SoundCache(assets)
        self._random = random.Random(0)  # its own, so that a run sounds the same each time and the game's is untouched
        self._context: SubsystemContext | None = None
        self._playback: Playback | None = None
        self.recording: Recording | None = None
        """What `record` last returned."""
        self._music: Voice | None = None
        self._owed = 0.0
        self._arrivals = assets.arrivals

    def init(self, context: SubsystemContext) -> None:
        self._context = context
        self._follow_mixer()
        if "mixer" in context.config or self._assets.loaded("sound"):  # better now than in mid-game
            self._started()

    def on_frame(self, dt: float) -> None:
        if self._arrivals != self._assets.arrivals:
            self._arrivals = self._assets.arrivals
            self._follow_mixer()

    def reset_game(self) -> None:
        if context := self._context:
            self.shutdown()
            self.init(context)

    def take_snapshot(self) -> _Snapshot:
        return _Snapshot(
            buses={name: bus._values.copy() for name, bus in self._buses.items()},
            playheads=self._playheads.take_snapshot(),
            random=self._random.getstate(),
            voices=self._playback.saved_voices() if self._playback else [],
            music=self._music,
            owed=self._owed,
        )

    def restore_snapshot(self, snapshot: _Snapshot | None) -> None:
        """Every sound goes on from where it was. A `Voice` of another App is left to that App."""
        if snapshot is None:
            snapshot = _Snapshot(
                {}, Playheads(self._world, self._rate).take_snapshot(), random.Random(0).getstate(), [], None, 0.0
            )
        for plan in self._plan.buses:
            self._buses[plan.name]._values = Bus(plan, self._update_settings)._values | snapshot.buses.get(
                plan.name, {}
            )
        self._update_settings()
        self._playheads.restore_snapshot(snapshot.playheads)
        self._random.setstate(snapshot.random)
        self._owed, self._music = snapshot.owed, None
        if playback := self._started() if snapshot.voices else self._playback:
            self._music = playback.restore_voices(snapshot.voices).get(snapshot.music)

    def _follow_mixer(self) -> None:
        """Sounds play on, and what the game has set on a bus stays unless the file has changed it."""
        old, plan = self._plan, chosen_mixer(self._content) or self._plan
        if plan == old:
            return
        buses = {bus.name: self._buses.get(bus.name) or Bus(bus, self._update_settings) for bus in plan.buses}
        for bus in (bus for bus in plan.buses if bus.name in self._buses):
            was, values = old.buses[old.numbers[bus.name]], buses[bus.name]._values
            values |= {name: getattr(bus, name) for name in values if getattr(bus, name) != getattr(was, name)}
        self._plan, self._buses, self._settings = plan, buses, np.zeros((len(buses), 3))
        self._update_settings()
        if self._playback is not None:
            self._playback.use(plan, self._settings)

    def shutdown(self) -> None:
        if self._playback is not None:
            self._playback.close()
        self._context = self._playback = self._music = None
        self._sounds.clear()

    def play(
        self,
        sound: PathLike,
        *,
        at: Any = None,
        fade: float = 0.0,
        volume_variation: float = 0.0,
        pitch_variation: float = 0.0,
        **options: Any,
    ) -> Voice:
        """Plays a file of the project, fading in over `fade` seconds. `options` are any fields of `AudioSource`.

        `at` is a position, or an entity to follow; without it the sound has no place. A variation of 0.1 multiplies
        the volume or pitch by a random number from 0.9 to 1.1.
        """
        given = {name: _one(name, value) for name, value in (options | {"sound": sound}).items()}
        values = _DEFAULTS | given
        self.bus(values["bus"])
        entity, position = self._place(at)
        values["spatial"] &= at is not None
        fade, spreads = (
            check_fade(fade),
            (_check_volume_variation(volume_variation), _check_pitch_variation(pitch_variation)),
        )
        factors = [1 + self._random.uniform(-spread, spread) for spread in spreads]
        voice = Voice(float(values["volume"]), float(values["pitch"]), bool(values["loop"]), not values["playing"])
        if playback := self._started():
            playback.play(voice, values, entity, position, fade, factors)
        return voice

    def play_music(self, sound: PathLike, *, fade: float = 1.0, **options: Any) -> Voice:
        """Crossfades to a new track, which loops on the bus `music` unless `options` say otherwise."""
        voice = self.play(sound, fade=fade, **_MUSIC | options)
        self.stop_music(fade)
        self._music = voice
        return voice

    def stop_music(self, fade: float = 1.0) -> None:
        """Fades the music out over `fade` seconds."""
        check_fade(fade)
        if self._music is not None:
            self._music.stop(fade)
        self._music = None

    def bus(self, name: str) -> Bus:
        """Returns one of the mixer's buses, by name."""
        if name not in self._buses:
            raise EcsError(f"the mixer has no bus `{name}`; {suggest(str(name), self._buses)}")
        return self._buses[name]

    def load(self, sound: PathLike) -> float:
        """Gets a file ready, so that its first playing causes no hitch, and returns its length in seconds.

        It reads the file even with audio switched off, and raises `AssetError` if that fails.
        """
        loaded = self._sounds.get(_one("sound", sound), ahead=True)
        self._started()
        return loaded.frames / loaded.rate

    def record(self) -> Recording:
        """Sends the mix to a recording in place of the device, in step with the game's clock, and returns that."""
        if self._context is None:
            raise SubsystemError("audio is switched off, so there is nothing to record")
        self.recording = Recording()
        return self.recording

    def _place(self, at: Any) -> tuple[int, Array]:
        """The entity to follow, and where the sound is if that is despawned before the frame ends."""
        if not isinstance(at, Entity | int | np.integer):
            return 0, np.zeros(3) if at is None else _check_position(at)
        id, transforms = int(at), self._world.transforms
        if not 0 < id & INDEX < self._world.directory.end:
            self._world.entity(id)
        transforms.update_shown()
        return id, transforms.shown.values[id & INDEX, :, 3]

    def _update_settings(self) -> None:
        numbers = self._plan.numbers
        for number, (plan, bus) in enumerate(zip(self._plan.buses, self._buses.values(), strict=True)):
            gain, above = bus.volume * (not bus.mute), self._settings[numbers[plan.parent], 2] if number else 1.0
            self._settings[number] = gain, bus.low_pass, gain * above

    def _started(self) -> "Playback | None":
        if self._playback is None and self._context is not None:
            from cinder.plugins.audio.playback import Playback  # imports miniaudio, and compiles the kernels

            self._playback = Playback(self._world, self._sounds, self._context, self._plan, self._settings)
        return self._playback

    def settle_world(self) -> None:
        """Sets `time` back for each source whose `sound` the game has changed, so that a save holds that."""
        self._playheads.advance(0.0)

    def _sync(self, dt: float, *, held: bool) -> None:
        """While a tool holds the game, its world stands still, and so its sources wait."""
        self._playheads.end_frame(0.0 if held else dt)
        if self._context is None:
            return
        self._owed += dt * RATE
        frames = round(self._owed)
        self._owed -= frames
        mixed = None
        if playback := self._started() if self._world.matching((AudioSource,)) else self._playback:
            live = "backend" in self._context.config or self._context.find(Window) is not None
            mixed = playback.update(self._playheads.cues, dt, frames, live=live and self.recording is None, held=held)
        if self.recording is not None:
            self.recording._append(np.zeros((frames, 2)) if mixed is None else mixed)


def _one(name: str, value: Any) -> Any:
    field = field_of(AudioSource, name)
    if (array := field.coerce(value)).shape:
        raise field.wrong_type(value)
    return array[()]
