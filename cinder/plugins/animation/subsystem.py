"""The animation subsystem. Its kernels are loaded when the first animator appears."""

from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from cinder import EcsError, Entity, SubsystemContext, World
from cinder.extend import Array, AssetServer, Entities, Models, Service, Store, as_ids, distinct, groups, suggest
from cinder.plugins.animation import parameters
from cinder.plugins.animation.compiler import read_graph
from cinder.plugins.animation.components import Animator
from cinder.plugins.animation.graph import BASE, Graph
from cinder.plugins.animation.tables import LAYER

if TYPE_CHECKING:
    from cinder.plugins.animation.animators import Animators


class Animation(Service):
    """Steers animation graphs. A system has it as `ctx.animation`, and other code as `app.get(Animation)`."""

    id = "animation"
    dependencies = ("models",)

    def init(self, context: SubsystemContext) -> None:
        self._context = context
        self._world, self._assets = context.get(World), context.get(AssetServer)
        self._path_of = cache(self._assets.path_of)
        self._graphs: dict[str, Graph] = {}  # by reference, until an asset arrives
        self._arrivals = self._assets.arrivals
        self._animators: Animators | None = None
        self.start_new()

    def settle_world(self) -> None:
        self.start_new()

    def restore_snapshot(self, snapshot: None) -> None:
        """All of an animator's state is in its component, so only what was worked out from that goes."""
        if self._animators:
            self._animators.forget_crowds()

    def start_new(self) -> None:
        """Gives their first state and pose to the animators that have none yet."""
        if animators := self._in_use():
            animators.start_new()

    def set(self, entities: Entities, /, **values: Any) -> None:
        """Sets graph parameters, each to one value or to one for each entity. A system needs `mut Animator`."""
        self._world.check_write(Animator)
        if type(entities) is Entity and self._set_plainly(entities.id, values):
            return
        ids, writes = as_ids(entities), []
        for graph, store, rows, picked in self._by_graph(ids):
            wanted = parameters.stored(store)["wanted"]
            for name, value in values.items():
                position, array = parameters.checked(graph, name, value)
                if array.shape not in ((), ids.shape):
                    raise EcsError(f"the animation parameter `{name}` has {array.size} values for {len(ids)} entities")
                writes.append((wanted, rows, position, array[picked] if array.ndim else array))
        for wanted, rows, position, array in writes:
            wanted[rows, position] = array

    def _set_plainly(self, id: int, values: dict[str, Any]) -> bool:
        """`set` for one animator that is under way, at a fraction of the cost. Returns whether it could."""
        archetype, row = self._world.place_of(id)
        if not ((store := archetype.stores.get(Animator)) and (reference := store.columns["graph"][row])):
            return False
        graph, table = self._graph(reference), parameters.stored(store)[row]
        if table["key"][: len(graph.parameters)].tolist() != graph.parameter_keys:
            return False
        writes, wanted = list(map(partial(parameters.checked, graph), values, values.values())), table["wanted"]
        if any(array.ndim for _, array in writes):
            return False
        store.lend("stored_parameters", self._world.change_tick)
        for position, array in writes:
            wanted[position] = array
        return True

    def get(self, entity: SupportsIndex, parameter: str) -> float | bool:
        """Returns a graph's parameter. For one with `smoothing`, this is the smoothed value so far."""
        ((graph, store, rows, _),) = self._by_graph(as_ids([entity]))
        record = parameters.stored(store)[rows[0], parameters.position_of(graph, parameter)]
        declared = graph.parameters[parameter]
        value = float(record["value" if declared.smoothing else "wanted"])
        return bool(value) if isinstance(declared.default, bool) else value

    def state(self, entity: SupportsIndex, layer: str = BASE) -> str:
        """Returns the name of the state that one of the graph's layers is in."""
        ((graph, store, rows, _),) = self._by_graph(as_ids([entity]))
        names = [each.name for each in graph.layers]
        if layer not in names:
            raise EcsError(f"the animation graph has no layer `{layer}`; {suggest(layer, names)}")
        number = names.index(layer)
        key = store.columns["stored_layers"].view(LAYER)["key"][rows[0], number, 0]
        own = graph.layers[number]
        return next((name for name in own.states if graph.state_keys[layer, name] == key), own.start)

    def _by_graph(self, ids: Array) -> Iterator[tuple[Graph, Store, Array, Array]]:
        """The entities that share a graph and an archetype: their rows, and their positions in `ids`."""
        world = self._world
        indices = world.directory.indices(ids)
        for number, own in world.directory.by_archetype(indices):
            store, rows = world.archetypes[number].stores.get(Animator), world.directory.row[indices[own]]
            references, numbers = distinct(store.columns["graph"][rows] if store else np.full(len(rows), ""))
            for picked in groups(numbers) if len(references) > 1 else [np.arange(len(rows))]:
                if not store or not (reference := references[numbers[picked[0]]]):
                    raise EcsError(f"{world.entity(ids[own[picked[0]]])} has no Animator with a `graph`")
                graph = self._graph(reference)
                store.lend("stored_parameters", world.change_tick)
                parameters.adopt(graph, store, rows[picked], self._context.log)
                yield graph, store, rows[picked], own[picked]

    def _graph(self, reference: str) -> Graph:
        if self._arrivals != self._assets.arrivals:
            self._arrivals, self._graphs = self._assets.arrivals, {}
        if reference not in self._graphs:
            self._graphs[reference] = read_graph(self._assets, self._path_of(reference))
        return self._graphs[reference]

    def _in_use(self) -> "Animators | None":
        if self._animators is None and self._world.matching((Animator,)):
            from cinder.plugins.animation.animators import Animators

            context = self._context
            self._animators = Animators(
                self._world, context.get(Models), self._assets, context.jobs, context.log, context.faults
            )
        return self._animators
