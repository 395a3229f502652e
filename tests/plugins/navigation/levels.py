"""Levels of boxes, and what geometry says of them without the engine."""

import heapq
from itertools import pairwise

import numpy as np

from cinder import Collider, NavAgent, NavMesh, Transform


def box(app, position, size, rotation=(0, 0, 0), **options):
    transform = Transform(position=position, scale=size, rotation=rotation)
    return app.world.spawn(transform, Collider(shape="box"), **options)


def level(start, size=20, mesh=None, **options):
    app = start(**{"render": False} | options)
    box(app, (0, -0.5, 0), (size, 1, size), name="floor")
    app.world.spawn(mesh or NavMesh(), name="mesh")
    return app


def doorway(app, width=2.0, size=20):
    for side in (-1, 1):
        box(app, (0, 1, side * (size + width) / 4), (0.5, 2, (size - width) / 2))


def crowd(app, places, targets, **fields):
    places = np.reshape(places, (-1, 3))
    return app.world.spawn_many(len(places), Transform(position=places), NavAgent(target=targets, **fields))


def block(centre, rows, columns, spacing=0.9):
    x, z = np.mgrid[:rows, :columns].reshape(2, -1) - np.array([[rows - 1], [columns - 1]]) / 2
    return np.column_stack([x, 0 * x, z]) * spacing + centre


def length(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()


def along(path, step=0.02):
    return np.concatenate([np.linspace(a, b, int(np.linalg.norm(b - a) / step) + 2) for a, b in pairwise(path)])


class Walls:
    """Turned rectangles on a square floor, in X and Z."""

    def __init__(self, random, count, size):
        self.size, self.centres = size, random.uniform(-size / 2, size / 2, (count, 2))
        self.halves = np.column_stack([random.uniform(0.5, 4, count), random.uniform(0.02, 0.7, count)])
        self.angles = np.where(
            random.random(count) < 0.5, random.integers(0, 2, count) * 90, random.uniform(0, 180, count)
        )
        cos, sin = np.cos(np.radians(self.angles)), np.sin(np.radians(self.angles))
        self.axes = np.moveaxis(np.array([[cos, -sin], [sin, cos]]), 2, 0)

    def spawn(self, app):
        for (x, z), (a, b), angle in zip(self.centres, self.halves, self.angles, strict=True):
            box(app, (x, 1.5, z), (2 * a, 3, 2 * b), (0, angle, 0))

    def clearance(self, points):
        local = np.einsum("wij,...wj->...wi", self.axes, points[..., None, :] - self.centres)
        to_walls = np.linalg.norm((abs(local) - self.halves).clip(0), axis=-1).min(axis=-1)
        return np.minimum(to_walls, self.size / 2 - abs(points).max(axis=-1))

    def shortest(self, start, end, radius):
        """By Dijkstra's method over points on circles round the corners, each joined to all that it sees."""
        turns = np.radians(np.arange(4)[:, None] * 90 + [0, 30, 60, 90])
        arcs = np.stack([np.cos(turns), np.sin(turns)], axis=-1)
        local = np.sign(arcs[:, 1:2]) * self.halves[:, None, None] + arcs * radius * 1.04
        nodes = (np.einsum("wij,wcai->wcaj", self.axes, local) + self.centres[:, None, None]).reshape(-1, 2)
        nodes = np.concatenate([[start, end], nodes[self.clearance(nodes) >= radius]])
        best, queue, done = np.full(len(nodes), np.inf), [(0.0, 0.0, 0)], np.zeros(len(nodes), bool)
        while queue and not done[1]:
            _, cost, at = heapq.heappop(queue)
            if not done[at]:
                done[at], best[at], gaps = True, cost, np.linalg.norm(nodes - nodes[at], axis=1)
                for other in self._seen(nodes, at, np.flatnonzero(~done & (cost + gaps < best)), radius):
                    best[other] = cost + gaps[other]
                    heapq.heappush(queue, (best[other] + np.linalg.norm(nodes[other] - end), best[other], other))
        return best[1]

    def _seen(self, nodes, at, others, radius):
        """Marches along each line by as much as is surely free."""
        runs, seen = nodes[others] - nodes[at], []
        lengths, gone = np.linalg.norm(runs, axis=1) + 1e-9, np.zeros(len(others))
        while len(others):
            spare = self.clearance(nodes[at] + runs * (gone / lengths)[:, None]) - radius
            gone = gone + spare.clip(0.04)
            seen += others[(spare >= 0) & (gone >= lengths)].tolist()
            going = (spare >= 0) & (gone < lengths)
            others, runs, lengths, gone = others[going], runs[going], lengths[going], gone[going]
        return seen
