"""Actions as expressions read them: `input.jump`, `input.jump.value` and `input.move.pressed`."""

from typing import Any

from cinder.input.actions import Actions
from cinder.input.bindings import InputMap
from cinder.input.language import WIDTHS, Binding
from cinder.manifest.expression import INPUT_PREFIX


def input_variables(input_map: InputMap) -> dict[str, Any]:
    """With their values at rest. An action's bare name is a truth value if only buttons and triggers drive it."""
    variables: dict[str, Any] = {}
    analog = {action for (_, action), own in input_map.bindings.items() if not all(map(_is_pressable, own))}
    for action, width in input_map.widths.items():
        name, rest = INPUT_PREFIX + action, (0.0, 0.0) if width == 2 else 0.0
        variables |= {name: rest if action in analog else False, f"{name}.value": rest, f"{name}.pressed": False}
    return variables


def _is_pressable(binding: Binding) -> bool:
    control = binding.controls[0]
    return not binding.composite and WIDTHS.get(control, 1) == 1 and control != "mouse.wheel"


def read_input(actions: Actions, name: str, like: Any) -> Any:
    """`like` is any value that the variable has had."""
    action = name.removeprefix(INPUT_PREFIX).removesuffix(".value").removesuffix(".pressed")
    return actions.pressed(action) if isinstance(like, bool) else actions.value(action)
