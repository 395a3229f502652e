"""Clips from other files than the model's own."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from cinder import AssetError
from cinder.extend import AssetServer, Clip, ModelData, clip_called, split_scene, suggest

_FITTED: WeakKeyDictionary[ModelData, WeakKeyDictionary[Clip, Clip]] = WeakKeyDictionary()


def read_clip(assets: AssetServer, path: Path) -> tuple[ModelData, Clip]:
    """For `FILE#NAME`, or a file with one clip. Raises `AssetError`."""
    file, name = split_scene(path)
    if clip := clip_called((model := assets.model(file)).clips, name):
        return model, clip
    names = [each.name for each in model.clips]
    if name or not names:
        raise AssetError(
            f"{file.name} has no clip `{name}`; {suggest(name, names)}" if names else f"{file.name} has no clips"
        )
    raise AssetError(f"{file.name} has several clips; name one, as in `{file.name}#{names[0]}`")


def borrowed(assets: AssetServer, model: ModelData, reference: str) -> Clip:
    """The same object until either file changes. Raises `AssetError`."""
    from cinder.plugins.animation.retargeting import Retargeting  # it has kernels

    source, clip = read_clip(assets, path := assets.path_of(reference))
    if clip not in (known := _FITTED.setdefault(model, WeakKeyDictionary())):
        known[clip] = replace(clip) if source is model else Retargeting(source, model).fitted(clip)
    if clip.channels and not known[clip].channels:
        theirs, ours = source.nodes[clip.channels[-1].node].name, [node.name for node in model.nodes]
        raise AssetError(f"the model has no joint that {path.name} moves, such as `{theirs}`; {suggest(theirs, ours)}")
    return known[clip]


def with_clips(model: ModelData, clips: Iterable[tuple[str, Clip]]) -> ModelData:
    more = [replace(clip, name=name) for name, clip in clips]
    return replace(model, clips=(*model.clips, *more)) if more else model
