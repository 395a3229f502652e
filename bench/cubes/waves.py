"""Moves every cube by itself."""

import numpy as np

from cinder import Component, Context, Transform, fields


class Wave(Component):
    phase = fields.Float()


def wave(ctx: Context, transform: Transform, wave: Wave) -> None:
    transform.position[:, 1] = 1.5 + np.sin(2 * ctx.time + wave.phase)
