"""Controls and bindings as the user would call them."""

from collections.abc import Mapping

from cinder.input.language import UNBOUND, Binding


def label_of(binding: Binding, printed: Mapping[str, str]) -> str:
    """`printed` has what is on the keys of this keyboard."""
    held, own = ([control_label(each, printed) for each in part] for part in (binding.held, binding.controls))
    return " + ".join([*held, " / ".join(own)])


def control_label(control: str, printed: Mapping[str, str]) -> str:
    if control in UNBOUND:
        return "-"
    if letters := printed.get(control, ""):
        return letters.upper() if len(letters.upper()) == 1 else letters
    return control.removeprefix("key.").replace(".", " ").replace("_", " ").title()
