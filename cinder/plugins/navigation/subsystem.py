"""`cinder.Navigation`: keeps the mesh in step with the world, and answers for it."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from cinder import CinderError, Physics, SubsystemContext, Transform, World
from cinder.extend import INDEX, Array, AssetServer, DebugDraw, Level, Service, Watcher, fields_of, grown, in_range
from cinder.plugins.navigation.components import NavAgent, NavLink, NavMesh
from cinder.plugins.navigation.mesh import Mesh, Walker
from cinder.plugins.navigation.solids import Solids

if TYPE_CHECKING:
    from cinder.plugins.navigation.tiles import Tiles

_SIZES = ("agent_radius", "agent_height", "step_height", "max_slope")


class Navigation(Service):
    """Finds paths on the scene's `NavMesh`. A system has it as `ctx.navigation`."""

    id = "navigation"
    dependencies = ("physics",)

    def init(self, context: SubsystemContext) -> None:
        self._context, self._world = context, context.get(World)
        self._solids, self._watcher = Solids(self._world), Watcher(self._world, NavMesh, NavLink)
        self._walker: Walker | None = None
        self._is_stale, self._lately = True, np.zeros(0, np.int64)
        self.tiles: Tiles | None = None
        self._mesh: Mesh | None = None
        self._link_indices, self._links, self._since = np.zeros(0, np.int64), np.zeros((0, 2, 3)), 0

    def path(self, start: ArrayLike, end: ArrayLike) -> Array | None:
        """Returns the corners of a short path as (n, 3), with both ends, or None if there is no path.

        A point that is a little beside walkable ground, or above it, stands for the nearest place on it.
        """
        found = self.path_with_jumps(start, end)
        return found[0] if found else None

    def path_with_jumps(self, start: ArrayLike, end: ArrayLike) -> tuple[Array, Array] | None:
        """Returns what `path` does, and for each corner whether a `NavLink` leads to it."""
        from cinder.plugins.navigation.paths import find_path

        return find_path(self._needed(), _points("start", start, one=True), _points("end", end, one=True))

    def nearest(self, points: ArrayLike) -> Array:
        """Returns the nearest place on walkable ground to one point or to each of (n, 3), or NaN if none is near."""
        from cinder.plugins.navigation.portals import locate_all

        mesh, given = self._needed(), _points("points", points, one=False)
        places, owners = mesh.walker.to_cells(given.reshape(-1, 3)), np.empty(given.size // 3, np.int64)
        locate_all(mesh.ground, places, owners)
        return np.where(owners[:, None] >= 0, mesh.walker.to_metres(places), np.nan).reshape(given.shape)

    # For the engine

    @property
    def mesh(self) -> Mesh | None:
        """As the world is now. None if it has no `NavMesh`."""
        if has_changed := len(self._watcher.poll()) > 0 or self._is_stale:
            self._read_settings()
        if self._walker is None:
            self.tiles = self._mesh = None
            return None
        from cinder.plugins.navigation.assembly import assemble

        self._world.transforms.update()
        is_rebuilt, is_relinked = self._follow_solids(self._walker), self._follow_links(has_changed)
        if self.tiles and (is_rebuilt or is_relinked or self._mesh is None):
            self._mesh, is_kept = assemble(self.tiles, self._links)
            for start, end in self._links[~is_kept][:1].round(2).tolist():
                self._context.log.once(f"the NavLink from {start} to {end} has an end that is not on walkable ground")
        return self._mesh

    def walk(self, dt: float, tick: int) -> None:
        if mesh := self.mesh:
            from cinder.plugins.navigation.agents import walk_agents

            self._lately = grown(self._lately, len(self._world))
            walk_agents(self._world, mesh, self._lately, dt, tick)
        elif len(ids := self._world.ids_with((NavAgent,))):
            self._context.log.once("no entity has a NavMesh, so every NavAgent's target is unreachable", Level.ERROR)
            self._world.write_columns(NavAgent, ids, {"unreachable": ids != 0, "arrived": ids == 0})

    def draw(self, draw: DebugDraw) -> None:
        ids = self._world.ids_with((NavMesh,))
        if self._world.read_columns(NavMesh, ids, ["debug"])["debug"].any() and (mesh := self.mesh):
            from cinder.plugins.navigation.outlines import draw_navigation

            draw_navigation(self._world, mesh, draw)

    def take_snapshot(self) -> None:
        """The mesh follows from the world."""

    def restore_snapshot(self, snapshot: Any) -> None:
        self._is_stale = self._solids.is_stale = True

    def _needed(self) -> Mesh:
        if (mesh := self.mesh) is None:
            raise CinderError("there is nowhere to walk, since no entity has a NavMesh")
        return mesh

    def _read_settings(self) -> None:
        ids, self._is_stale = self._world.ids_with((NavMesh,)), False
        if len(ids) > 1:
            self._context.log.once("several entities have a NavMesh, and only one counts")
        values = self._world.read_columns(NavMesh, ids[np.argsort(ids & INDEX)][:1])
        sizes = (round(in_range(fields_of(NavMesh)[name], values[name]).item(), 6) for name in _SIZES)
        self._walker = Walker(*sizes) if len(ids) else None

    def _follow_solids(self, walker: Walker) -> bool:
        from cinder.plugins.navigation.tiles import Tiles

        changed = self._solids.follow(self._context.get(Physics).synced_table())
        if not changed and self.tiles and self.tiles.walker == walker:
            return False
        solids = [each for _, own in sorted(self._solids.by_index.items(), key=lambda item: item[0]) for each in own]
        tiles, self.tiles = self.tiles, None  # until nothing can raise
        if tiles and tiles.walker == walker and len(changed) <= len(solids) + 1:
            tiles.rebuild(solids, changed)
        else:
            (tiles := Tiles(walker)).build_all(solids, self._context.get(AssetServer))
        self.tiles = tiles
        return True

    def _follow_links(self, has_changed: bool) -> bool:
        world, matrices = self._world, self._world.transforms.simulated
        if not has_changed and not matrices.any_moved(self._link_indices, self._since):
            return False
        self._link_indices, self._since = np.sort(world.ids_with((NavLink, Transform)) & INDEX), matrices.last_changed
        values = world.read_columns(NavLink, world.directory.ids[self._link_indices])
        own = matrices.values[self._link_indices].astype(np.float64)
        ends = np.stack([own[:, :, 3], np.einsum("nij,nj->ni", own[:, :, :3], values["end"]) + own[:, :, 3]], axis=1)
        before, self._links = self._links, np.concatenate([ends, ends[values["both_ways"], ::-1]])
        return not np.array_equal(before, self._links, equal_nan=True)


def _points(name: str, given: Any, *, one: bool) -> Array:
    try:
        points = np.array(given, np.float64)
    except (TypeError, ValueError):
        points = np.zeros(0)
    if points.shape[-1:] != (3,) or points.ndim > 2 - one:
        raise CinderError(
            f"`{name}` must be a point of 3 numbers{'' if one else ', or (n, 3)'}, not {str(given)[:60]!r}"
        )
    return points
