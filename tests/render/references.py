"""Measures Cinder against the path-traced pictures in ../shared/references, as the README there says to."""

import numpy as np

import cinder
from tests.support import SHARED

FOLDER = SHARED / "references"


def shrunk(picture, times):
    height, width = picture.shape[0] // times, picture.shape[1] // times
    return picture.reshape(height, times, width, times, -1).mean(axis=(1, 3))


def open_reference(name, *, times=2, pipeline="cinder:forward", **settings):
    """An App on one of the scenes, at a multiple of its reference's size. `settings` are under `render`."""
    height, width = np.load(FOLDER / name / "reference.npy").shape[:2]
    overrides = {f"settings.render.{key}": value for key, value in settings.items()}
    size = {"width": width * times, "height": height * times}
    return cinder.App(FOLDER / name / "scene.toml", headless=True, pipeline=pipeline, overrides=overrides, **size)


def error_between(got, truth, mask=None):
    """The mean, over a mask, of each pixel's error as a share of its true brightness."""
    brightness = truth.sum(axis=-1)
    errors = np.abs(got - truth).sum(axis=-1) / (brightness + 0.02 * brightness.mean())
    return float(errors.mean() if mask is None else errors[mask].mean())


def error_of(app, name, region):
    """Of the last frame. For `sealed`, whose truth is 0, it is the mean radiance."""
    truth, mask = np.load(FOLDER / name / "reference.npy"), np.load(FOLDER / name / "regions.npz")[region]
    drawn = app.read_frame("hdr")[..., :3].astype(np.float64)
    got, truth = shrunk(drawn, len(drawn) // len(truth)), truth.astype(np.float64)
    if name == "sealed":
        return float(got[mask].mean())
    if name == "room":
        got, truth, mask = shrunk(got, 2), shrunk(truth, 2), shrunk(mask, 2)[..., 0] == 1
    return error_between(got, truth, mask)


CASES = {  # the region, the target, and the settings that it needs
    "cornell": ("all", 0.15, {"gi": True}),
    "room": ("indoors", 0.25, {"gi": True}),
    "sealed": ("all", 0.005, {"gi": True}),
    "metal_floor": ("reflection", 0.15, {"reflections": True}),
    "glass": ("centre", 0.25, {}),
    "soft_shadow": ("far", 0.15, {}),
}


def measured(name, frames, **options):
    with open_reference(name, **options) as app:
        if name == "soft_shadow":
            app.world.entity("sun")[cinder.DirectionalLight].angle = 3
        app.run(frames)
        return error_of(app, name, CASES[name][0])


if __name__ == "__main__":
    for name, (region, target, settings) in CASES.items():
        traced = measured(name, 256, times=1, pipeline="cinder:pathtrace")
        print(
            f"{name}, {region}: forward {measured(name, 64, **settings):.4f} (target {target}), pathtrace {traced:.4f}"
        )
