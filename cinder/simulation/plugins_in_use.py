"""Brings a plug-in into a simulation when the game first uses it."""

from collections.abc import Callable, Mapping

from cinder.core.subsystems import Subsystem, SubsystemRegistry, game_code
from cinder.project.plugins import Loaded
from cinder.project.workspace import Workspace


class PluginsInUse:
    """One that is not in use does what it would with nothing to work on, so when it joins changes no result."""

    def __init__(self, workspace: Workspace, subsystems: SubsystemRegistry) -> None:
        self._workspace, self._subsystems = workspace, subsystems
        self._made: Mapping[str, Subsystem] | None = None
        subsystems.look_further = self._look_for

    def begin(self, made: Mapping[str, Subsystem]) -> None:
        """Adds every subsystem that is known so far. `made` has, by id, those that take arguments."""
        self._made = made
        self.use_loaded()
        for id, kind in self._workspace.project.own_subsystems.items():
            self._add(id, kind)

    def use_loaded(self) -> None:
        """Each that the project has needed to import."""
        for loaded in list(self._workspace.project.plugins):
            self.use(loaded)

    def use(self, loaded: Loaded | None) -> None:
        if loaded is None or self._made is None or loaded.name in self._subsystems.plugins_in_use:
            return
        for name in loaded.requires:
            self.use(self._workspace.project.plugins.loaded[name])
        self._subsystems.plugins_in_use.add(loaded.name)
        self._subsystems.on_change()
        for kind in loaded.plugin.subsystems:
            self._add(kind.id, kind)
        self._subsystems.start_added([kind.id for kind in loaded.plugin.subsystems])

    def use_named(self, name: str) -> bool:
        """Returns whether the project has it."""
        plugins = self._workspace.project.plugins
        loaded = plugins.loaded.get(name) or (plugins.load(name) if name in plugins.builtin else None)
        self.use(loaded)
        return loaded is not None

    def use_class(self, kind: type) -> None:
        self.use(self._workspace.project.plugins.owner_of_class(kind))

    def subsystem(self, id: str) -> Subsystem | None:
        """The one with this id, whether or not it runs."""
        if id not in self._subsystems.registered:
            self.use(self._workspace.project.plugins.owner_of_subsystem(id))
        return self._subsystems.registered.get(id)

    def _add(self, id: str, kind: Callable[[], Subsystem]) -> None:
        with game_code(f"making subsystem `{id}`"):
            subsystem = self._made[id] if self._made and id in self._made else kind()
        subsystem.id = id
        self._subsystems.add(subsystem)

    def _look_for(self, kind: type) -> object | None:
        if issubclass(kind, Subsystem):
            self.subsystem(kind.id)
            return None
        return self._workspace.project.plugins.find_plan(kind)
