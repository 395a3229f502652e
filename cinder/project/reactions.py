"""Compiles the `on` table of an input manifest: what pressing an action does."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from cinder.core.errors import suggest
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import Keys
from cinder.manifest.functions import Kind
from cinder.manifest.manifest import Manifest
from cinder.project.effects import EffectCompiler, Effects
from cinder.scene.content import Content


@dataclass(frozen=True, eq=False)
class Reaction:
    action: str
    on_release: bool
    player: int | None
    when: Any
    """A truth value, or a formula for one."""
    effects: Effects


def compile_reactions(manifest: Manifest, content: Content) -> tuple[Reaction, ...]:
    compiler, found = EffectCompiler.of_project(manifest, content, {}), []
    actions = compiler.names.project.actions
    for action, given in manifest.data["on"].items():
        if action not in actions and not manifest.has_fault(("contexts",)):
            message = f"unknown action `{action}`"
            manifest.fault(Code.UNKNOWN_NAME, ("on", action), message, suggest(action, actions), at_key=True)
        for number, table in enumerate(given if isinstance(given, list) else [given]):
            keys: Keys = ("on", action, number) if isinstance(given, list) else ("on", action)
            when = compiler.guarded((*keys, "when"), partial(compiler.formula, table.get("when", True), [Kind.BOOL]))
            if not table.keys() & {"set", "event", "sound"} and not manifest.has_fault(keys):
                manifest.fault(
                    Code.MISSING_KEY, keys, f"`on.{action}` does nothing", "give it `set`, `event` or `sound`"
                )
            player = int(table["player"]) if "player" in table else None
            found.append(Reaction(action, table.get("released", False), player, when, compiler.effects(keys, table)))
    return tuple(found)
