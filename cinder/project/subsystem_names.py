"""Keeps apart the subsystems that the project, its plug-ins and the engine have given one name.

Files, saves and programs use names: the bare one is the project's, or else a listed plug-in's, and a shadowed one is
`SCOPE:NAME`. A running game uses ids. There the one that came first keeps the bare id, since its own code asks for that.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from cinder.ecs.component import precedence
from cinder.manifest.manifest import merge
from cinder.manifest.paths import PROJECT_PREFIX


class SubsystemNames:
    def __init__(self, declared: Iterable[tuple[str, str]], seen_from: Callable[[str], Sequence[str]]) -> None:
        """`declared` has the scope and the name of each. `seen_from` gives the scopes that one scope knows."""
        self._seen_from = seen_from
        self._owners: dict[str, list[str]] = {}  # by name; the one that wins it is first
        for scope, name in sorted(dict.fromkeys(declared), key=lambda each: precedence(each[0])):
            self._owners.setdefault(name, []).append(scope)
        self._of_id = {self.id_in(scope, name): (scope, name) for name in self._owners for scope in self._owners[name]}

    @property
    def ids(self) -> list[str]:
        return list(self._of_id)

    def id_in(self, scope: str, name: str) -> str:
        """The id of one that this scope declares."""
        if self._owners.get(name, [scope])[-1] == scope:
            return name
        return f"{scope}:{name}" if scope else PROJECT_PREFIX + name

    def id_of(self, written: str, seen_from: str = "") -> str:
        """For a name that is written in this scope. One that is unknown stays as it is."""
        if owners := self._owners.get(written):
            known = [scope for scope in self._seen_from(seen_from) if scope in owners] if seen_from else []
            return self.id_in([*known, *owners][0], written)
        scope, _, name = written.rpartition(":")
        return self.id_in(scope, name) if scope and scope in self._owners.get(name, ()) else written

    def name_of(self, id: str) -> str:
        """As the project writes it."""
        scope, name = self._of_id.get(id, ("", id))
        return name if self._owners.get(name, [scope])[0] == scope else f"{scope}:{name}"

    def scope_of(self, id: str) -> str:
        return self._of_id.get(id, ("", id))[0]

    def declared_as(self, id: str) -> str:
        """With no scope."""
        return self._of_id.get(id, ("", id))[1]

    def by_id(self, tables: Mapping[str, Any]) -> dict[str, Any]:
        """From tables that are by name. Those of a bare name and a full one that mean the same are merged."""
        found: dict[str, Any] = {}
        for name, table in tables.items():
            found[self.id_of(name)] = merge(found.get(self.id_of(name)), table)
        return found
