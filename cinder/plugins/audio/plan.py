"""Compiles a `mixer` manifest."""

from dataclasses import dataclass
from typing import Any

from cinder.extend import Code, CycleError, Manifest, as_list, topological_order

RATE = 48_000
MASTER = "master"
MAX_BUSES = 64


@dataclass(frozen=True)
class Duck:
    by: tuple[str, ...] = ()
    volume: float = 0.3
    threshold: float = 0.01
    attack: float = 0.05
    release: float = 0.4


@dataclass(frozen=True)
class BusPlan:
    name: str
    parent: str = MASTER
    volume: float = 1.0
    mute: bool = False
    low_pass: float = 0.0
    duck: Duck = Duck()


@dataclass(frozen=True)
class MixerPlan:
    buses: tuple[BusPlan, ...] = (BusPlan(MASTER), BusPlan("music"), BusPlan("sfx"))
    """Each comes after its parent, so the master is first."""
    voices: int = 64
    speed_of_sound: float = 343.0
    ceiling: float = 0.98
    release: float = 0.1

    @property
    def numbers(self) -> dict[str, int]:
        return {bus.name: number for number, bus in enumerate(self.buses)}


def compile_mixer(manifest: Manifest) -> MixerPlan:
    data = manifest.data
    tables: dict[str, dict[str, Any]] = {name: {} for name in MixerPlan().numbers} | data.get("buses", {})
    if len(tables) > MAX_BUSES:
        message = f"the mixer has {len(tables)} buses; the limit is {MAX_BUSES}"
        manifest.fault(Code.LIMIT, ("buses", list(tables)[MAX_BUSES]), message, at_key=True)
        return MixerPlan()
    parents = {name: _parent(manifest, name, tables) for name in tables if name != MASTER}
    if "parent" in tables[MASTER]:
        manifest.fault(Code.CONFLICT, ("buses", MASTER, "parent"), "the master bus has no parent", at_key=True)
    buses = []
    for name in _parents_first(manifest, parents):
        checked: dict[str, Any] = {"parent": parents.get(name, MASTER), "duck": _duck(manifest, name, tables, parents)}
        buses.append(BusPlan(name, **tables[name] | checked))
    voices, speed = data.get("voices", MixerPlan.voices), data.get("speed_of_sound", MixerPlan.speed_of_sound)
    return MixerPlan(tuple(buses), int(voices), float(speed), **data.get("limiter", {}))


def _parent(manifest: Manifest, name: str, tables: dict[str, dict[str, Any]]) -> str:
    parent: str = tables[name].get("parent", MASTER)
    if parent not in tables and not manifest.has_fault(("buses", parent)):
        manifest.unknown(("buses", name, "parent"), "bus", parent, tables)
    return parent if parent in tables else MASTER


def _parents_first(manifest: Manifest, parents: dict[str, str]) -> list[str]:
    """Cycles are reported, and broken in `parents`."""
    while True:
        try:
            return topological_order({MASTER: []} | {name: [parent] for name, parent in parents.items()})
        except CycleError as cycle:
            manifest.fault(Code.CYCLE, ("buses", cycle.path[0], "parent"), f"buses form a cycle: {cycle}")
            parents[cycle.path[0]] = MASTER


def _duck(manifest: Manifest, name: str, tables: dict[str, dict[str, Any]], parents: dict[str, str]) -> Duck:
    keys = ("buses", name, "duck")
    if "duck" not in tables[name] or not manifest.require(keys, "by", "it names the buses that push this one down"):
        return Duck()
    table = tables[name]["duck"]
    for index, other in enumerate(as_list(table["by"])):
        place = (*keys, "by", index) if isinstance(table["by"], list) else (*keys, "by")
        if other not in tables and not manifest.has_fault(("buses", other)):
            manifest.unknown(place, "bus", other, tables)
        elif _is_within(name, other, parents) or _is_within(other, name, parents):
            message = f"`{name}` cannot be ducked by `{other}`, since the same sound passes through both"
            manifest.fault(Code.CONFLICT, place, message, "name a bus beside it, not above or below it")
    return Duck(**table | {"by": tuple(as_list(table["by"]))})


def _is_within(name: str, outer: str, parents: dict[str, str]) -> bool:
    return name == outer or (name in parents and _is_within(parents[name], outer, parents))
