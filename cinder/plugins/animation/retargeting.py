"""Fits a clip of one model to another, whose joints have the same names but other lengths, axes or rest poses."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cinder.extend import Array, Channel, Clip, ModelData, math3d
from cinder.plugins.animation.baking import about_y, rest_value, sampled
from cinder.plugins.animation.turning import swing, turned

_RATE, _MOST_EVEN = 60, 1 << 15
_INVERSE = np.array([-1, -1, -1, 1])
_IDENTITY = np.array([0.0, 0.0, 0.0, 1.0])
_ALIKE = np.cos(np.radians(1))
_TRANSFORM = {"translation": 3, "rotation": 4, "scale": 3}


def matched(source: ModelData, target: ModelData) -> dict[int, int]:
    """By each of the target's nodes, the source's of that name. Case and a prefix such as Mixamo's can differ."""
    exact = {node.name: number for number, node in enumerate(source.nodes)}
    loose = {_bare(name): number for name, number in reversed(exact.items())}
    found = {at: exact.get(node.name, loose.get(_bare(node.name))) for at, node in enumerate(target.nodes)}
    return {at: own for at, own in found.items() if own is not None}


def _bare(name: str) -> str:
    return re.sub(r"^(.*[:|]|mixamorig\d*_?)|[ ._-]", "", name.lower())


class _Rest:
    def __init__(self, model: ModelData) -> None:
        self.nodes, self.matrices = model.nodes, model.rest_matrices()
        self.places = self.matrices[:, :3, 3]
        self.rotations = np.tile(_IDENTITY, (len(model.nodes) + 1, 1))  # the last is the model's own
        for number, node in enumerate(model.nodes):
            self.rotations[number] = math3d.quat_product(self.rotations[node.parent], node.rotation)

    def way(self, start: int, end: int) -> Array:
        """The direction from one joint to another, in the first one's own axes."""
        return turned(self.rotations[start] * _INVERSE, math3d.normalized(self.places[end] - self.places[start]))


class Retargeting:
    """Each bone points where the source's does, and keeps its own length. Travel is scaled by the hips' height."""

    def __init__(self, source: ModelData, target: ModelData) -> None:
        self._source, self._from, self._to = source, _Rest(source), _Rest(target)
        self._pairs = matched(source, target)
        self._above: dict[int, int] = {}  # the nearest matched ancestor, of every node of the target
        self._below: dict[int, list[int]] = {at: [] for at in self._pairs}  # the matched children that are not on it
        for at, node in enumerate(target.nodes):
            above = self._above[at] = node.parent if node.parent in self._pairs else self._above.get(node.parent, -1)
            if at in self._pairs and above >= 0 and self._is_a_bone(above, at):
                self._below[above].append(at)
        self._bones = [(at, child) for at, children in self._below.items() for child in children]

    def _is_a_bone(self, start: int, end: int) -> bool:
        ends = (self._to.places, start, end), (self._from.places, self._pairs[start], self._pairs[end])
        return all(np.linalg.norm(at[b] - at[a]) > 1e-4 * np.ptp(at, axis=0).max() for at, a, b in ends)

    def fitted(self, clip: Clip) -> Clip:
        """It has no channels if none of its joints is the target's."""
        moving = [each for each in clip.channels if each.path in _TRANSFORM]
        places = {own: at for at, own in self._pairs.items()}
        channels = [c._replace(node=places[c.node]) for c in clip.channels if c.path == "weights" and c.node in places]
        if any(each.node in places for each in moving):
            channels += self._transforms(replace(clip, channels=moving), _times(moving, clip.duration))
        return replace(clip, channels=tuple(channels))

    def _transforms(self, clip: Clip, times: Array) -> Iterator[Channel]:
        pairs, source, target = self._pairs, self._from, self._to
        local = [
            {path: sampled(self._source, clip, at, path, width, times) for path, width in _TRANSFORM.items()}
            for at in range(len(source.nodes))
        ]
        slides = {
            at
            for at, own in pairs.items()
            if _differs(local[own]["translation"], source.nodes[own].position, source.places)
        }
        bones = [(start, end) for start, end in self._bones if end not in slides]
        is_twin = self._is_twin(bones)
        frame = self._frame_at_rest()
        is_unsure = is_twin or frame is not None
        heading = _IDENTITY if is_twin or frame else self._heading()
        offsets = dict.fromkeys(pairs, _IDENTITY) if is_twin else self._offsets(heading, slides, is_unsure)
        ratio = (0.0 if is_unsure else self._height_ratio()) or self._leg_ratio(bones)
        turns, matrices = _posed(source, local, heading)
        at_rest = math3d.compose(np.zeros(3), heading, np.ones(3)) @ source.matrices
        own_turns, own_matrices = {-1: _IDENTITY}, {-1: np.eye(4)}
        animated = {(each.node, each.path) for each in clip.channels}
        for at, node in enumerate(target.nodes):
            values = rest = {"translation": node.position, "rotation": node.rotation, "scale": node.scale}
            if (own := pairs.get(at)) is not None:
                wanted, parent = math3d.quat_product(turns[own], offsets[at]), own_matrices[node.parent]
                values = rest | {"rotation": math3d.quat_product(own_turns[node.parent] * _INVERSE, wanted)}
                if self._above[at] < 0 or (is_unsure and at in slides and self._leads_the_body(at)):
                    shift = 0 if is_unsure else target.places[at] - ratio * at_rest[own, :3, 3]
                    values["translation"] = _undone(
                        parent, ratio * matrices[own][:, :3, 3] + shift - parent[..., :3, 3]
                    )
                elif at in slides:
                    slid = local[own]["translation"] - (0 if is_twin else source.nodes[own].position)
                    way = (matrices[source.nodes[own].parent][..., :3, :3] @ slid[..., None])[..., 0]
                    values["translation"] = _undone(parent, ratio * way) + (0 if is_twin else node.position)
                grown = local[own]["scale"] / np.where(source.nodes[own].scale == 0, 1, source.nodes[own].scale)
                values["scale"] = node.scale * (grown @ math3d.quat_to_matrix(offsets[at]) ** 2)
                for path, width in _TRANSFORM.items():
                    keys = np.broadcast_to(values[path], (len(times), width)).astype(np.float32)
                    if (own, path) in animated or not np.allclose(keys, rest[path], atol=1e-5):
                        kept = [0, -1] if np.allclose(keys, keys[0], atol=1e-7) else slice(None)
                        yield Channel(at, path, "LINEAR", times[kept].astype(np.float32), keys[kept, None])
            own_turns[at] = math3d.quat_product(own_turns[node.parent], values["rotation"])
            own_matrices[at] = own_matrices[node.parent] @ _composed(values)

    def _leads_the_body(self, at: int) -> bool:
        """Whether nothing branches above it, as with the hips."""
        while (at := self._above[at]) >= 0:
            if self._below[at][1:]:
                return False
        return True

    def _frame_at_rest(self) -> int | None:
        """A file with no skin has no sure rest pose: exporters write whichever frame was showing. This finds that."""
        source = self._source
        for clip in source.clips if all(node.skin is None for node in source.nodes) else ():
            channels = [each for each in clip.channels if each.path in _TRANSFORM]
            times = _times(channels, clip.duration)
            is_at_rest = np.ones(len(times), bool)
            for node, path, *_ in channels:
                values = sampled(source, clip, node, path, _TRANSFORM[path], times)
                rest = rest_value(source, node, path, _TRANSFORM[path])
                gaps = np.minimum(*(np.abs(values - side * rest).max(axis=1) for side in (1, -1)))
                is_at_rest &= gaps <= 2e-3 * np.abs(values).max() + 1e-6
            if channels and is_at_rest.any():
                return int(is_at_rest.argmax())
        return None

    def _is_twin(self, bones: list[tuple[int, int]]) -> bool:
        """Whether the source has no skin, and the target's axes, so that its rotations can be taken as they are."""
        pairs = self._pairs
        likeness = (self._to.way(start, end) @ self._from.way(pairs[start], pairs[end]) for start, end in bones)
        branches = len({start for start, _ in bones}) < len(bones)  # a chain alone would not show a bone's roll
        return (
            branches and all(node.skin is None for node in self._from.nodes) and all(each > _ALIKE for each in likeness)
        )

    def _heading(self) -> Array:
        """The quarter turns about Y after which the source stands most as the target does."""
        theirs, ours = self._from.places[[*self._pairs.values()]], self._to.places[[*self._pairs]]
        theirs, ours, choices = (
            theirs - theirs.mean(axis=0),
            ours - ours.mean(axis=0),
            about_y(np.arange(4) * np.pi / 2),
        )
        fits = np.array([(turned(each, theirs) * ours).sum() for each in choices])
        is_clear = fits.max() - fits[0] > 0.1 * np.linalg.norm(theirs) * np.linalg.norm(ours)
        return np.asarray(choices[fits.argmax() * (is_clear and any(each[1:] for each in self._below.values()))])

    def _offsets(self, heading: Array, slides: set[int], is_unsure: bool) -> dict[int, Array]:
        """For each joint, its rotation in the model's space is the source's times this."""
        source, target, found, swings = self._from, self._to, {}, {-1: _IDENTITY}
        for at, own in self._pairs.items():
            swings[at], children = swings[self._above[at]], [each for each in self._below[at] if each not in slides]
            ours = turned(swings[at], target.places[children] - target.places[at])
            theirs = turned(heading, source.places[[self._pairs[each] for each in children]] - source.places[own])
            if len(children) == len(self._below[at]) == 1 and not self._is_above_the_body(at):
                swings[at] = math3d.quat_product(swing(ours[0], theirs[0]), swings[at])
            elif children[1:] and is_unsure:
                swings[at] = math3d.quat_product(_best_turn(ours, theirs), swings[at])
            undone = math3d.quat_product(heading, source.rotations[own]) * _INVERSE
            found[at] = math3d.quat_product(undone, math3d.quat_product(swings[at], target.rotations[at]))
        return found

    def _is_above_the_body(self, at: int) -> bool:
        """A root on the ground is no bone: the way from it to the hips says nothing of the pose."""
        return bool(len(self._below[self._below[at][0]]) > 2 and np.allclose(self._to.places[at], 0, atol=1e-4))

    def _height_ratio(self) -> float:
        """Of the first joint that is well off the ground, or 0."""
        theirs, ours = self._from.places[:, 1], self._to.places[:, 1]
        for at, own in self._pairs.items():
            if theirs[own] > 0.2 * np.ptp(theirs) > 0 and ours[at] > 0.1 * np.ptp(ours) > 0:
                return float(ours[at] / theirs[own])
        return 0.0

    def _leg_ratio(self, bones: list[tuple[int, int]]) -> float:
        """Of the bones from the hips down to the lowest joint, which no pose changes."""
        pairs, theirs, ours, starts = self._pairs, self._from.places, self._to.places, {b: a for a, b in bones}
        end, lengths = min(starts, key=lambda each: ours[each, 1], default=-1), np.zeros(2)
        while (start := starts.get(end)) is not None:
            lengths += (
                np.linalg.norm(ours[end] - ours[start]),
                np.linalg.norm(theirs[pairs[end]] - theirs[pairs[start]]),
            )
            end = start
        return float(lengths[0] / lengths[1]) if lengths.all() else 1.0


def _best_turn(ours: Array, theirs: Array) -> Array:
    """Which takes some directions nearest to others (Kabsch, 1976). Where they leave it free, it turns least."""
    left, _, right = np.linalg.svd(math3d.normalized(theirs).T @ math3d.normalized(ours) + 1e-6 * np.eye(3))
    return math3d.quat_from_matrix(left * (1, 1, np.linalg.det(left @ right)) @ right)


def _times(channels: list[Channel], duration: float) -> Array:
    """Every key's, and enough between them for straight lines to follow a curve or a step."""
    even = np.linspace(0, duration, min(round(duration * _RATE), _MOST_EVEN) + 1)
    steps = [each.times[1:] - 1e-4 for each in channels if each.interpolation == "STEP"]
    times = np.unique(np.concatenate([even, *steps, *(each.times for each in channels)]).astype(np.float32).clip(0))
    return np.asarray(times[np.append(np.diff(times) > 2e-5, True)])


def _differs(values: Array, rest: Array, places: Array) -> bool:
    return bool(np.abs(values - rest).max() > 1e-3 * np.linalg.norm(rest) + 1e-7 * np.ptp(places))


def _composed(values: dict[str, Array]) -> Array:
    axes = math3d.quat_to_matrix(values["rotation"]) * values["scale"][..., None, :]
    matrices = np.tile(np.eye(4), (*np.broadcast_shapes(axes.shape[:-2], values["translation"].shape[:-1]), 1, 1))
    matrices[..., :3, :3], matrices[..., :3, 3] = axes, values["translation"]
    return matrices


def _posed(rest: _Rest, local: list[dict[str, Array]], heading: Array) -> tuple[dict[int, Array], dict[int, Array]]:
    """Each node's rotations and matrices in the model's space."""
    turns, matrices = {-1: heading}, {-1: math3d.compose(np.zeros(3), heading, np.ones(3))}
    for at, node in enumerate(rest.nodes):
        turns[at] = math3d.quat_product(turns[node.parent], local[at]["rotation"])
        matrices[at] = matrices[node.parent] @ _composed(local[at])
    return turns, matrices


def _undone(matrices: Array, ways: Array) -> Array:
    return np.asarray((np.linalg.pinv(matrices[..., :3, :3]) @ ways[..., None])[..., 0])
