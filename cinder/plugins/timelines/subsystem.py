"""Plays every `Timeline`. Those of one manifest are played together, as columns."""

from functools import partial
from typing import Any

import numpy as np

from cinder import CinderError, Resource, SubsystemContext, World, fields
from cinder.extend import (
    Absent,
    Array,
    Bound,
    Content,
    GameValues,
    Level,
    Reading,
    Service,
    SimulationContext,
    as_ids,
    distinct,
    fields_of,
    groups,
    in_range,
    plain,
    runs_with,
)
from cinder.plugins.timelines.compiler import SELF, timeline_entry
from cinder.plugins.timelines.components import Timeline, TimelineFinished
from cinder.plugins.timelines.plan import EARLY, Cue, TimelinePlan, Track


@runs_with(Timeline)
def play(ctx: SimulationContext) -> None:
    ctx.get(Timelines).advance(ctx.dt)


class Timelines(Service):
    id = "cinder_timelines"

    def init(self, context: SubsystemContext) -> None:
        self._world, self._content, self._log = context.get(World), context.get(Content), context.log
        self._game, self._ctx = context.get(GameValues), context.get(SimulationContext)
        self._handles: dict[str, Any] = {}
        self._found: dict[str, tuple[Array, Array]] = {}  # by a name: the players that have looked, and what they found
        self._names = -1

    def plan_of(self, source: str) -> TimelinePlan | None:
        """None if it has a fault, which is logged."""
        if source and source not in self._handles:
            entry = partial(timeline_entry, self._content)
            self._handles[source] = self._content.assets.request(source, entry, self._log, wait=True)
        return self._handles[source].value if source else None

    def advance(self, dt: float) -> None:
        ids = np.sort(self._world.ids_with((Timeline,)))
        own = self._world.read_columns(Timeline, ids)
        busy = np.flatnonzero(own["playing"] | own["skip"] | (own["time"] != own["reached"]))
        for rows in groups(distinct(own["source"][busy])[1]) if len(busy) else ():
            if plan := self.plan_of(own["source"][busy[rows[0]]]):
                self._play(plan, ids[busy[rows]], {name: column[busy[rows]] for name, column in own.items()}, dt)

    def scrub(self, id: int, time: float) -> None:
        """Shows the tracks at a time. No cue fires, and none that has fired will again."""
        own = self._world.entity(id)[Timeline]
        if plan := self.plan_of(own.source):
            own.time = own.reached = min(max(time, 0.0), plan.length)
            self._pose(plan, as_ids(id), np.zeros(1), np.array([own.time]))

    def _play(self, plan: TimelinePlan, ids: Array, own: dict[str, Array], dt: float) -> None:
        is_swapped = (own["played"] != own["source"]) & (own["played"] != "")
        own["time"] = np.where(is_swapped & (own["time"] == own["reached"]), 0, own["time"])
        length, cues = plan.length, plan.cue_times
        reached, cued = np.where(is_swapped, 0, own["reached"]), np.where(is_swapped, -1, own["cued"])
        start, speed = (in_range(fields_of(Timeline)[name], own[name]).astype(float) for name in ("time", "speed"))
        start = np.minimum(start, length)
        is_over = (reached >= length) & (own["time"] == reached) & (cued + EARLY >= length) & (length + len(cues) > 0)
        skips, moves = own["skip"] & (own["playing"] | ~is_over), own["playing"] & ~own["skip"]
        start = np.where(moves & is_over & (speed > 0), 0, start)
        goes_back = (start < np.minimum(reached, length)) | (moves & is_over & (speed > 0))
        cued = np.where(goes_back, np.minimum(cued, start - 2 * EARLY), cued)
        done = np.searchsorted(cues, cued + EARLY, "right")
        end = np.where(skips, length, start + dt * speed * moves)
        is_past = (end >= length - EARLY) & (skips | (moves & (speed > 0)))
        is_before = moves & (speed < 0) & (end <= EARLY)
        wraps = (is_past | is_before) & own["loop"] & ~skips & (length > 0)
        now = np.where(is_past, length, np.where(is_before, 0, end))
        now[wraps] = np.where(is_past, np.maximum(end - length, 0), end - EARLY)[wraps] % max(length, EARLY)

        cued = np.where(skips | (moves & (speed >= 0)), np.maximum(cued, np.where(is_past, length, end)), cued)
        due = np.searchsorted(cues, cued + EARLY, "right")
        again = np.where(wraps & is_past, np.searchsorted(cues, now + EARLY, "right"), 0)
        cued = np.where(wraps, now, cued)
        cued = np.where(moves & (speed < 0), np.minimum(cued, now - 2 * EARLY), cued)
        ends = (is_past | is_before) & ~wraps
        state = {"time": now, "reached": now, "cued": cued, "played": own["source"], "playing": own["playing"] & ~ends}
        self._world.write_columns(Timeline, ids, state | {"skip": np.zeros(len(ids), bool)})
        posed = skips | moves | (own["time"] != reached)
        self._pose(plan, ids[posed], np.where(wraps, 0, np.minimum(np.minimum(start, reached), now))[posed], now[posed])
        for row in np.flatnonzero((due > done) | (again > 0)).tolist():
            for cue in plan.cues[done[row] : due[row]]:
                self._fire(cue, int(ids[row]), is_skipped=bool(skips[row] or cue.at < start[row] - EARLY))
            for cue in plan.cues[: again[row]]:
                self._fire(cue, int(ids[row]), is_skipped=False)
        if ends.any():
            self._ctx.events.send(TimelineFinished(entity=ids[ends]))

    def _pose(self, plan: TimelinePlan, ids: Array, earliest: Array, times: Array) -> None:
        """A track leaves its field to the game once its last key has passed."""
        for track in plan.tracks:
            if (rows := earliest <= track.times[-1] + EARLY).any():
                try:
                    self._write(track, ids[rows], track.at(times[rows]))
                except (Absent, CinderError) as error:
                    self._log.once(f"a timeline's track `{track.name}` could not be set: {error}", Level.ERROR)

    def _write(self, track: Track, players: Array, values: Array) -> None:
        if track.path is None or issubclass(track.path.steps[0].kind, Resource):
            self._game.write(track.name, plain(values[-1]), self._game.reading())
            return
        kind, ids = track.path.steps[0].kind, self._targets(track.path.root, players)
        if (field := fields_of(kind).get(track.path.field.name)) is None:
            return
        if not (has := self._world.having(kind, ids)).all():  # type: ignore[arg-type]
            self._log.once(f"a timeline's track `{track.name}` finds no such entity with a {kind.__name__}")
        values = in_range(field, values.round() if isinstance(field, fields.Int) else values)
        self._world.write_columns(kind, ids[has], {field.name: values[has]})

    def _targets(self, name: str, players: Array) -> Array:
        """For each player, the id of what it means by a name, or 0. A name is looked up again once any has changed."""
        if name == "self":
            return players
        if self._names != self._world.names.revision:
            self._names, self._found = self._world.names.revision, {}
        askers, found = self._found.get(name, (players[:0], players[:0]))
        if len(new := players[~np.isin(players, askers, assume_unique=True)]):
            order = np.argsort(askers := np.append(askers, new))
            askers, found = self._found[name] = (
                askers[order],
                np.append(found, self._world.names.find_near(name, new))[order],
            )
        return np.asarray(found[np.searchsorted(askers, players)])

    def _fire(self, cue: Cue, id: int, *, is_skipped: bool) -> None:
        """A cue that is skipped still changes the game, but plays no sound and blends no camera."""
        values = self._game.reading({"self": Bound(SELF, id)})
        self._game.apply(cue.effects, f"a timeline's cue at {cue.at:g} s", values, quietly=is_skipped)
        try:
            for name, clip in cue.clips:
                self._play_clip(name, clip, values)
            if cue.camera:
                self._ctx.cut_to(self._entity(cue.camera, values), blend=0 if is_skipped else cue.blend)  # type: ignore[attr-defined]
        except (Absent, CinderError) as error:
            self._log.once(f"a timeline's cue at {cue.at:g} s failed: {error}", Level.ERROR)

    def _entity(self, name: str, values: Reading) -> int:
        if not (id := self._game.entity_id(values["self"]) if name == "self" else values.entity(name)):
            raise Absent(f"no entity is called `{name}`")
        return id

    def _play_clip(self, name: str, clip: str, values: Reading) -> None:
        kind: Any = self._world.registry.get("cinder:Animator")
        animator = self._world.entity(self._entity(name, values))[kind]
        if animator.graph:
            animator.state = clip
        elif animator.clip == clip:
            animator.time = 0
        else:
            animator.clip = clip
