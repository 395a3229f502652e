"""Checks a `timeline` manifest against its project, and makes its plan."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cinder import fields
from cinder.extend import EASES, Code, Content, EffectCompiler, Entry, Keys, Manifest, flattened, names_a_file, suggest
from cinder.plugins.timelines.plan import Cue, TimelinePlan, Track

SELF = fields.Entity()
"""The type of the name `self`."""


def timeline_entry(content: Content, path: Path) -> Entry:
    read = partial(content.assets.read_manifest, "timeline", partial(_compile, content))
    return content.assets.entry("timeline", path, read, shareable=False, names_classes=True)


def load_timeline(content: Content, path: Path) -> TimelinePlan:
    plan: TimelinePlan = content.assets.value_of(timeline_entry(content, path))
    return plan


def _compile(content: Content, manifest: Manifest) -> TimelinePlan:
    compiler, data = EffectCompiler.of_project(manifest, content, {"self": SELF}), manifest.data
    found = (
        _track(compiler, ("tracks", *keys), name, given) for name, keys, given in flattened(data.get("tracks", {}))
    )
    tracks = tuple(filter(None, found))
    cues = [_cue(compiler, ("cues", number), table) for number, table in enumerate(data.get("cues", ()))]
    last = max([0.0, *(float(track.times[-1]) for track in tracks), *(cue.at for cue in cues)])
    if data.get("length", last) < last:
        manifest.fault(Code.RANGE, ("length",), f"`length` is less than {last:g}, the time of the last key or cue")
    _check_stops(manifest, data.get("length", last))
    return TimelinePlan(tracks, tuple(sorted(cues, key=lambda cue: cue.at)), float(data.get("length", last)))


def _check_stops(manifest: Manifest, length: float) -> None:
    keys, cues = manifest.data.get("tracks", {}).get("time_scale", ()), manifest.data.get("cues", ())
    scales: list[tuple[Keys, float, Any]] = [
        *((("tracks", "time_scale", at, "value"), key["at"], key["value"]) for at, key in enumerate(keys)),
        *((("cues", at, "set"), cue["at"], cue.get("set", {}).get("time_scale")) for at, cue in enumerate(cues)),
    ]
    for place, time, scale in scales:
        if scale == 0 and time < length:
            message = "with a `time_scale` of 0 there are no ticks, so this timeline would never go on"
            manifest.fault(Code.RANGE, place, message, "use a small one, such as 0.05")


def _track(compiler: EffectCompiler, keys: Keys, name: str, given: list[Mapping[str, Any]]) -> Track | None:
    manifest = compiler.manifest
    if not (kind := compiler.target(keys, name, at_key=True)):
        return None
    if (path := compiler.names.path(name)) and (path.steps[1:] or isinstance(path.field, fields.Entity)):
        message = "a track cannot set an entity's field, or lead through one"
        manifest.fault(Code.CONFLICT, keys, message, "a cue's `set` can", at_key=True)
        return None
    values, count = [], manifest.report.count("error")
    for number, key in enumerate(given):
        values.append(compiler.value_for((*keys, number, "value"), name, key["value"]))
        if callable(values[-1]):
            message = "a key's value cannot read the game's values"
            manifest.fault(Code.EXPRESSION, (*keys, number, "value"), message, "a cue's `set` can")
        if (ease := key.get("ease", "linear")) not in EASES:
            manifest.fault(Code.CHOICE, (*keys, number, "ease"), f"there is no easing `{ease}`", suggest(ease, EASES))
        elif "ease" in key and ease != "step" and not kind.width:
            manifest.fault(Code.CONFLICT, (*keys, number, "ease"), f"`{name}` is {kind.value}, which is not eased")
        if number and key["at"] < given[number - 1]["at"]:
            manifest.fault(Code.RANGE, (*keys, number, "at"), "this key is earlier than the one before it")
    if manifest.report.count("error") > count or any(value is None for value in values):
        return None
    times, eases = [key["at"] for key in given], [EASES.index(key.get("ease", "linear")) for key in given]
    return Track(
        name, path, np.array(times, np.float64), np.array(values, float if kind.width else object), np.array(eases)
    )


def _cue(compiler: EffectCompiler, keys: Keys, table: Mapping[str, Any]) -> Cue:
    manifest, clips = compiler.manifest, table.get("play", {})
    for name, clip in clips.items():
        if names_a_file(clip):
            clips = clips | {name: compiler.value_for((*keys, "play", name), f"{name}.Animator.clip", clip)}
    if not table.keys() & {"set", "event", "sound", "play", "camera"}:
        manifest.fault(
            Code.MISSING_KEY, keys, "this cue does nothing", "give it `set`, `event`, `sound`, `play` or `camera`"
        )
    if "blend" in table and "camera" not in table:
        manifest.fault(Code.CONFLICT, (*keys, "blend"), "`blend` needs a `camera`", at_key=True)
    for place, name in [*((("play", name), name) for name in clips), (("camera",), table.get("camera", "self"))]:
        compiler.check_entities((*keys, *place), *({name} - {"self"}))
    effects = compiler.effects(keys, table)
    return Cue(float(table["at"]), effects, tuple(clips.items()), table.get("camera", ""), table.get("blend", 0.0))
