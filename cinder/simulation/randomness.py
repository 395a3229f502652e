"""`ctx.random`, whose state lives in the world so that a save carries on with the same numbers."""

import re
from typing import Any, NamedTuple

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs import fields
from cinder.ecs.component import Resource, fields_of
from cinder.ecs.world import World
from cinder.manifest.diagnostics import Code

_STATE = re.compile(r"|pcg64:[0-9a-f]{1,32}:[0-9a-f]{1,32}:[01]:[0-9a-f]{1,8}")


class _GeneratorState(fields.String):
    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        texts = super().coerce(value)
        if not all(map(_STATE.fullmatch, texts.flat)):
            raise fields.FieldError(
                self, Code.TYPE, "is not a generator's state", "leave it out to start from the seed"
            )
        return texts


@fields.checked
class RandomState(Resource):
    """Where `ctx.random` has got to. The engine writes it; it is empty until the game first uses the generator."""

    ticks: _GeneratorState = _GeneratorState(
        doc="The sequence of the fixed stages, of `startup`, and of code between frames."
    )
    frames: _GeneratorState = _GeneratorState(doc="The sequence of the stages that run once a frame.")


class RandomSnapshot(NamedTuple):
    seed: int
    states: dict[str, Any]
    """Of the generators, once the game has used them."""
    agreed: dict[str, str]


class Randomness:
    """Ticks and frames each have a sequence, so that what a tick draws does not depend on the frame rate."""

    def __init__(self, world: World, seed: int) -> None:
        self.seed = seed
        self.stream = "ticks"
        self._world = world
        self._generators: dict[str, np.random.Generator] = {}
        self._agreed: dict[str, str] = {}  # what the resource held when the two were last alike
        self._given: set[str] = set()  # the generators that the game may be holding
        self._stored: dict[str, Any] = {}  # the same, as the generators give it
        self._unused: dict[str, Any] = {}  # the same, while a restore has gone back to before their first use

    def generator(self) -> "np.random.Generator":
        if self._unused or not self._generators:
            self._use()
        self._follow(self.stream)
        self._given.add(self.stream)
        return self._generators[self.stream]

    def reseed(self, seed: int) -> None:
        """For a save, whose game may not have used the generator yet."""
        self.seed = seed
        self._generators, self._agreed, self._given, self._stored, self._unused = {}, {}, set(), {}, {}

    def take_snapshot(self) -> RandomSnapshot:
        if (states := self._states()) == self._unused:
            return RandomSnapshot(self.seed, {}, {})
        return RandomSnapshot(self.seed, states, self._agreed.copy())

    def restore_snapshot(self, saved: RandomSnapshot) -> None:
        """A generator that the game holds goes back too."""
        self.seed, self.stream, self._stored = saved.seed, "ticks", {}
        if saved.states:
            self._use()
        for name, generator in self._generators.items():
            generator.bit_generator.state = saved.states.get(name) or self._seeded(name).state
        self._agreed = saved.agreed.copy() if saved.states else dict.fromkeys(self._generators, "")
        self._unused = {} if saved.states else self._states()

    def _states(self) -> dict[str, Any]:
        return {name: generator.bit_generator.state for name, generator in self._generators.items()}

    def _use(self) -> None:
        self._world.resource(RandomState)
        self._unused = {}
        if not self._generators:
            self._generators = {name: np.random.Generator(self._seeded(name)) for name in fields_of(RandomState)}

    def store(self) -> None:
        """Brings the resource up to date."""
        if self._unused:
            if self._unused == self._states():
                return
            self._use()
        for name, generator in self._generators.items():
            self._follow(name)
            if name in self._stored and name not in self._given:
                continue
            state: Any = generator.bit_generator.state
            if state == self._stored.get(name):
                continue
            self._stored[name] = state
            numbers = (state["state"]["state"], state["state"]["inc"], state["has_uint32"], state["uinteger"])
            text = "pcg64:" + ":".join(f"{number:x}" for number in numbers)
            if text != self._agreed[name]:
                self._agreed[name] = text
                self._world.resource_stores[RandomState].write_one(
                    name, 0, np.array(text, object), self._world.change_tick
                )

    def _follow(self, name: str) -> None:
        """A state that something else put in the resource, as loading a save does, replaces the generator's."""
        text = self._world.resource_stores[RandomState].columns[name][0]
        if text == self._agreed.get(name):
            return
        self._stored.pop(name, None)
        self._agreed[name], bits = text, self._generators[name].bit_generator
        if not text:
            bits.state = self._seeded(name).state
            return
        state, step, has_spare, spare = (int(number, 16) for number in text.split(":")[1:])
        position = {"state": state, "inc": step}
        bits.state = {"bit_generator": "PCG64", "state": position, "has_uint32": has_spare, "uinteger": spare}

    def _seeded(self, name: str) -> "np.random.PCG64":
        return np.random.PCG64([self.seed, list(fields_of(RandomState)).index(name)])
