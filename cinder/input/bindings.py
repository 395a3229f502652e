"""Compiles an input manifest to a binding table."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from cinder.core.errors import FileError
from cinder.core.files import read_text
from cinder.input.language import PARTS, WIDTHS, Binding, parse_binding, unknown_control
from cinder.manifest.diagnostics import Code, Diagnostic, Location
from cinder.manifest.document import MAX_BYTES, Keys
from cinder.manifest.grammar import TextError
from cinder.manifest.manifest import Manifest, as_list

Slot = tuple[str, str]
"""A context, and an action in it."""
Bindings = Mapping[Slot, tuple[Binding, ...]]

MAX_BINDINGS = 2048
_PAD_MAPPING = re.compile(r"(?:[0-9a-fA-F]{32}|xinput|hidapi|default),[^,]*,[^,:]+:.*")


@dataclass(frozen=True)
class InputMap:
    bindings: Bindings = field(default_factory=dict)
    widths: Mapping[str, int] = field(default_factory=dict)
    """By action."""
    contexts: Mapping[str, bool] = field(default_factory=dict)
    """Whether each starts active."""
    priorities: Mapping[str, int] = field(default_factory=dict)
    relative_mouse: bool = False
    pad_mappings: tuple[str, ...] = ()
    has_reactions: bool = False
    key_owners: Mapping[str, int] = field(default_factory=dict)
    """The player of each key that `split_keyboard` gives away."""


def compile_input(manifest: Manifest) -> InputMap:
    data = manifest.data
    contexts = data.get("contexts", {})
    if (count := sum(len(as_list(texts)) for each in contexts.values() for texts in each.values())) > MAX_BINDINGS:
        message = f"there are {count:,} bindings; the limit is {MAX_BINDINGS:,}"
        manifest.fault(Code.LIMIT, ("contexts",), message, at_key=True)
        return InputMap()
    bindings: dict[Slot, tuple[Binding, ...]] = {}
    widths: dict[str, int] = {}
    for context, actions in contexts.items():
        found = {action: compile_action(manifest, (context, action), widths) for action in actions}
        bindings |= {(context, action): tuple(own.values()) for action, own in found.items()}
        for keys, binding in (each for own in found.values() for each in own.items()):
            _check_buttons_differ(manifest, keys, binding)
        _warn_of_clashes(manifest, found)
    inactive, priorities = as_list(data.get("inactive", [])), data.get("priority", {})
    named: list[tuple[Keys, str]] = [(("inactive", index), name) for index, name in enumerate(inactive)]
    for keys, name in [*named, *((("priority", name), name) for name in priorities)]:
        if name not in contexts:
            manifest.unknown(keys, "context", name, contexts)
    return InputMap(
        bindings=bindings,
        widths={action: widths.get(action, 1) for _, action in bindings},
        contexts={name: name not in inactive for name in contexts},
        priorities={name: int(priorities.get(name, 0)) for name in contexts},
        relative_mouse=data.get("relative_mouse", False),
        pad_mappings=tuple(_pad_mappings(manifest)),
        has_reactions=bool(data.get("on")),
        key_owners=_key_owners(manifest),
    )


def _key_owners(manifest: Manifest) -> dict[str, int]:
    owners: dict[str, int] = {}
    for number, share in enumerate(manifest.data.get("split_keyboard", [])):
        for index, name in enumerate(share["keys"]):
            keys: Keys = ("split_keyboard", number, "keys", index)
            if name not in WIDTHS:
                manifest.fault(Code.BINDING, keys, *unknown_control(name))
            elif not name.startswith("key."):
                manifest.fault(Code.BINDING, keys, f"`{name}` is not a key")
            elif any(owners.setdefault(part, int(share["player"])) != share["player"] for part in PARTS[name]):
                manifest.fault(Code.BINDING, keys, f"`{name}` is given to two players")
    return owners


def compile_action(manifest: Manifest, slot: Slot, widths: dict[str, int]) -> dict[Keys, Binding]:
    """Its sound bindings, by where each stands. The first sets the action's entry in `widths`."""
    context, action = slot
    texts = manifest.data["contexts"][context][action]
    found = {}
    for index, text in enumerate(as_list(texts)):
        keys: Keys = ("contexts", context, action, *([index] if isinstance(texts, list) else []))
        try:
            found[keys] = parse_for(action, text, widths)
        except TextError as error:
            manifest.fault(error.code or Code.BINDING, keys, str(error), error.hint, inside=error.offset)
    return found


def parse_for(action: str, text: str, widths: dict[str, int]) -> Binding:
    """Raises `TextError`, also for a binding that does not have the action's number of axes."""
    binding = parse_binding(text)
    if widths.setdefault(action, binding.width) != binding.width:
        message = f"action `{action}` mixes bindings of one axis and of two"
        raise TextError(message, 0, "`| x` or `| y` takes one axis; `dpad(...)` makes two of buttons")
    return binding


def _check_buttons_differ(manifest: Manifest, keys: Keys, binding: Binding) -> None:
    """A user's own bindings are spared this, since swapping two keys passes through it."""
    taken: set[str] = set()
    for control in (*binding.held, *binding.controls):
        if not taken.isdisjoint(PARTS[control]):
            manifest.fault(Code.BINDING, keys, f"the binding uses `{control}` twice")
        taken.update(PARTS[control])


def _warn_of_clashes(manifest: Manifest, actions: Mapping[str, Mapping[Keys, Binding]]) -> None:
    users: dict[str, dict[Binding, tuple[str, Keys]]] = {}  # by physical control
    for action, bindings in actions.items():
        for keys, binding in bindings.items():
            earlier = ((part, *each) for part in sorted(binding.parts) for each in users.get(part, {}).items())
            for part, other, (rival, where) in earlier:
                if rival != action and binding.shares_input_with(other):
                    gesture = " + ".join([*binding.held, part if binding.composite else binding.controls[0]])
                    message = f"`{gesture}` sets off both `{rival}` and `{action}`"
                    hint = f"`{rival}` is bound at {manifest.locate(where)}; if both are meant, give each its context"
                    manifest.fault(Code.CLASH, keys, message, hint)
                    break
        for keys, binding in bindings.items():
            for part in binding.parts:
                users.setdefault(part, {}).setdefault(binding, (action, keys))


def _pad_mappings(manifest: Manifest) -> Iterator[str]:
    keys = ("pad_mappings",)
    path = manifest.file(keys, manifest.data[keys[0]]) if keys[0] in manifest.data else None
    if path is None:
        return
    if path.stat().st_size > MAX_BYTES:
        manifest.fault(Code.LIMIT, keys, f"the file is larger than the limit of {MAX_BYTES >> 20} MB")
        return
    try:
        lines = read_text(path).split("\n")
    except FileError as error:
        manifest.fault(Code.UNREADABLE, keys, str(error))
        return
    for number, line in enumerate(map(str.strip, lines), 1):
        if _PAD_MAPPING.fullmatch(line):
            yield line
        elif line and not line.startswith("#"):
            hint = "a mapping looks like `03000000de280000ff11000001000000,My Pad,a:b0,leftx:a0,platform:Linux,`"
            where = Location(path, number, 1, line)
            manifest.report.add(Diagnostic(Code.BINDING, "this line is not an SDL controller mapping", where, hint))
            return  # one message is enough for a file of another kind
