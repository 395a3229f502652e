"""Geometry steps that draw what the camera sees."""

from typing import Any

from cinder.core.arrays import Array
from cinder.gfx.commands import NOTHING, Commands
from cinder.render.execute.cull_programs import EARLY, EVERYTHING, IN_FRUSTUM, LATE
from cinder.render.execute.draw_lists import DrawLists, Listing
from cinder.render.execute.geometry import GeometryStep
from cinder.render.execute.shot import Shot
from cinder.render.execute.steps import IDLE, Drawn, Recording

_EARLY, _LATE, _VISIBLE = range(3)  # the lists of an occluder


class CameraStep(GeometryStep):
    """The first step of a plan that uses a list makes it, and only when the view or the instances have changed.

    An occluder draws what was visible last time, tests everything against the depth that this leaves, and then draws
    what has come into view (Haar and Aaltonen, 2015). Later steps draw what passed that test.
    """

    makes_list = True
    _reusing: Recording
    _culling: Recording
    _matrix: Array | None
    _seen: tuple[int, int, float] | None

    @property
    def list_key(self) -> tuple[Any, ...]:
        return self.step.culling, self._wanted._replace(queries=()), self.step.declared.query

    def _record(self, shot: Shot) -> Recording:
        self._own = self._lists(shot, self.step.name if self._may_rest else self.step.culling)
        self._layout = -1
        depth = self.step.depth
        is_own_depth = depth is not None and depth.clear is not None and "discard" not in self.step.declared.words
        self._always_culls = self._is_occluder and not is_own_depth
        return IDLE

    def _current(self, shot: Shot) -> Recording:
        candidates = self._own.candidates
        if self.makes_list:
            candidates.update(self._selected(shot))
        if self._layout != candidates.layout:
            self._record_both(shot, self._own)
            self._layout = candidates.layout
        if not (self.makes_list and candidates.item_count):
            return self._reusing
        seen = (self._gpu_scene.instances.revision, candidates.roster, shot.lod_error)
        if shot.matrix is not self._matrix or seen != self._seen or self._always_culls:
            self._matrix, self._seen = shot.matrix, seen
            self._rounds = 1 + self._is_occluder  # a second round finds more that is hidden
            self._views.aim(slice(None), shot.view, shot.matrix, shot.lod_error)
            self._views.upload()
        elif not self._rounds:
            return self._reusing
        self._rounds -= 1
        return self._culling

    def _record_both(self, shot: Shot, lists: DrawLists) -> None:
        self._matrix, self._seen, self._rounds = None, None, 0
        assert self.step.culling is not None
        is_occluded = bool(self.step.culling.occluder)
        if not lists.candidates.item_count:
            commands = Commands()
            if self._clears:
                self._begin(commands, shot, 0, 0)
                commands.end()
            self._reusing = Recording(commands)
            return
        if self.makes_list:
            self._record_culling(shot, lists, is_occluded)
        drawn = self._draw(commands := Commands(), shot, _VISIBLE * is_occluded)
        self._reusing = Recording(commands, Drawn(indirect=(drawn,)))
        if self.makes_list and not is_occluded:
            self._culling = self._reusing._replace(culling=self._culling.culling)

    def _record_culling(self, shot: Shot, lists: DrawLists, is_occluded: bool) -> None:
        bit, size = shot.memory.bit_of(self.step.name), self.step.extent.size_at(0) if is_occluded else None
        phases = (EARLY, LATE, LATE) if is_occluded else (IN_FRUSTUM if self._tests else EVERYTHING,)
        lists.reserve(lists=len(phases), at_once=len(phases), depth_size=size, remembers=shot.remembers)
        listings = [Listing(phase, place, seen_bit=bit) for place, phase in enumerate(phases)]
        self._views = lists.described(listings, is_camera=True)
        lists.cull(culling := Commands.inside("Compute"), _EARLY, tested=1, listed=1)
        self._culling = Recording(NOTHING, culling=culling)
        if is_occluded:
            assert self.step.depth is not None
            early = self._draw(commands := Commands(), shot, _EARLY)
            self._begin_culling(commands)
            lists.build_pyramid(commands, self._texture(self.step.depth.slot), 0)
            lists.cull(commands, _LATE, tested=1, listed=2)
            commands.end()
            late = self._draw(commands, shot, _LATE, goes_on=True)
            self._culling = Recording(commands, Drawn(indirect=(early, late)), culling)

    def _draw(self, commands: Commands, shot: Shot, number: int, *, goes_on: bool = False) -> Any:
        self._begin(commands, shot, 0, 0, goes_on=goes_on)
        self._bind(commands, shot, shot.outputs.row(self.step.extent, 0, 0))
        drawn = self._draw_list(commands, self._own, number, number)
        commands.end()
        return drawn
