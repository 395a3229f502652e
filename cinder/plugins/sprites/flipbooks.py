"""Plays flipbooks."""

import numpy as np

from cinder.extend import SystemContext, runs_with
from cinder.plugins.sprites.components import Flipbook, Sprite

_ROUNDING = 1e-6  # so that five steps of a fifth make a whole frame


@runs_with(Flipbook)
def play(ctx: SystemContext) -> None:
    for sprite, book in ctx.world.query("mut cinder:Sprite, mut cinder:Flipbook"):
        _advance(sprite, book, ctx.dt)


def _advance(sprite: Sprite, book: Flipbook, dt: float) -> None:
    playing, is_once = book.playing.copy(), book.mode == "once"
    last = np.where(book.last < 0, sprite.columns * sprite.rows - 1, book.last)
    count = np.abs(last - book.first) + 1
    period = np.where(book.mode == "ping_pong", np.maximum(2 * count - 2, 1), count)
    progress = np.nan_to_num(book.progress + book.fps.astype(np.float64) * dt, posinf=0).clip(0) + _ROUNDING
    has_ended = is_once & (progress >= count)
    progress = np.where(has_ended, count, progress % period)
    step = np.minimum(progress.astype(np.int64), period - 1)
    frame = book.first + np.sign(last - book.first) * np.where(step < count, step, period - step)
    sprite.frame = np.where(playing, frame, sprite.frame)
    book.progress = np.where(playing, np.where(has_ended, 0, np.maximum(progress - _ROUNDING, 0)), book.progress)
    book.playing = playing & ~has_ended
