"""The step `set_field`."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice, product
from typing import Any

from cinder.ecs import fields
from cinder.manifest.expression import CONSTANTS, name_spans, pinned
from cinder.manifest.functions import Kind
from cinder.manifest.grammar import TextError
from cinder.scene.formulas import Formula, kind_in
from cinder.scene.inheritance import LOST, UNSET, Given, Holding
from cinder.scene.migrations import Place, Step, followed, is_wasted
from cinder.scene.outline import NODE, singled, size_of
from cinder.scene.overrides import EVENTS, Cell, Editing, StepFault
from cinder.scene.table import MAX_ENTITIES

MOST_SPELT_OUT = 10_000
"""Repeats that each need an override, since a text field takes no expression."""
_MOST_READINGS = 64


def set_field(step: Step, editing: Editing) -> None:
    if not is_wasted(step.source, editing.readings.steps[editing.position + 1 :]):
        setter = _Setter(step, editing)
        for cell in editing.cells([step.source.component]):
            setter.set(cell)


class _Setter:
    def __init__(self, step: Step, editing: Editing) -> None:
        self._step = step
        self._editing = editing
        self._readings = editing.readings
        self._place = step.source
        self._field = str(step.source.field)
        self._later = editing.readings.steps[editing.position + 1 :]
        value = step.given.get("value", self._field)
        # A step draws the same numbers for every entity, as it must for an instance to agree with its prefab.
        self._text = pinned(value, 0, "0") if isinstance(value, str) else None
        today = self._readings.today(self._place, editing.position + 1)[0]
        self._gives_text = today is not None and not fields.item_of(today).computable
        self._is_array = isinstance(today, fields.FixedArray)

    def set(self, cell: Cell) -> None:
        editing, place = self._editing, self._place
        held = editing.before(cell, place.component)
        if not held.is_present:
            if held.taken_in and not held.givers:  # an entry that a base has gained would bring it back
                editing.take_away(cell, place.component)
            return
        inputs = {name: held.find(name) for name in self._step.reads}
        old = inputs.get(self._field) or held.find(self._field)
        is_direct = any(editing.is_direct(cell, each.giver) for each in [old, *inputs.values()])
        if not (is_direct or self._is_touched(cell, held, inputs)) or self._is_exempt(cell, held, old):
            return
        value = editing.portable(cell, place, self._value(cell, old, inputs), inputs.values())
        if isinstance(value, Formula) and value.kind is Kind.STRING and not editing.is_sketch:
            value = self._spelt_out(cell, value)
        if (is_direct and value is not UNSET) or not self._has(cell, value):
            editing.write_field(cell, place, value)

    def _has(self, cell: Cell, value: Any) -> bool:
        has = self._editing.after(cell, self._place.component).find(self._field)
        return self._editing.is_same(cell, self._place, Given(value), has)

    def _is_touched(self, cell: Cell, held: Holding, inputs: Mapping[str, Given]) -> bool:
        """Whether the file has a say in the result. If not, the entities inherit it."""
        editing = self._editing
        founder = [giver for giver in held.givers if giver.is_certain][-1]
        if editing.is_own(founder) or any(editing.is_own(each.giver) for each in inputs.values()):
            return True
        so_far = editing.after(cell, held.component)
        return editing.is_own(so_far.find(self._field).giver) or editing.is_rearranged(cell, held, so_far)

    def _is_exempt(self, cell: Cell, held: Holding, old: Given) -> bool:
        if "value" not in self._step.given and old.value is not UNSET and self._editing.is_direct(cell, old.giver):
            return True
        if self._place not in (self._readings.transform.look_at, self._readings.transform.rotation):
            return False
        aim, turn = held.find("look_at"), held.find("rotation")
        first = next((giver for giver in held.givers if giver in (aim.giver, turn.giver)), None)
        is_aimed = aim.value is not UNSET and first == aim.giver
        if is_aimed and self._place == self._readings.transform.rotation:
            message = "the rotation comes from `look_at`, so the step cannot change it; give `rotation` instead"
            raise StepFault(self._editing.place_of(cell, held.component, "look_at"), message)
        if (move := self._step.precedes) is None:
            return False
        stays = held.find("position").value is UNSET and "position" in move.reads and "default" not in move.given
        return stays or not is_aimed

    def _value(self, cell: Cell, old: Given, found: Mapping[str, Given]) -> Any:
        if self._text is None:
            return self._step.given["value"]
        component = self._place.component
        inputs = {n: each for n, each in found.items() if n not in CONSTANTS or each.value not in (UNSET, LOST)}
        for name, each in inputs.items():
            self._editing.require_known(cell, Place(component, name), each)
        given = [name for name, each in inputs.items() if each.value is not UNSET]
        inputs |= {name: Given(self._default(cell, name)) for name in inputs if name not in given}
        missing = [name for name, each in inputs.items() if each.value is UNSET]
        if not missing:
            is_only_default = "value" not in self._step.given and not given
            return self._step.given["default"] if is_only_default else self._computed(cell, inputs)
        # The field takes today's default, unless a value would be lost that way.
        if self._field in missing:
            is_harmless = all(followed(Place(component, name), self._later)[0] for name in given)
        else:
            is_harmless = not given and old.value is UNSET
        unknown = [name for name in missing if not self._is_accounted_for(Place(component, name))]
        if is_harmless and not unknown:
            return UNSET
        reads = f"it reads `{component}.{(unknown or missing)[0]}`, which is not given here"
        cure = "does not exist" if unknown else "has no default any more; set one first, with `set_field` and `default`"
        raise StepFault(self._editing.place_of(cell, component), f"{reads} and {cure}")

    def _is_accounted_for(self, place: Place) -> bool:
        """Whether a field is in today's code or is removed on the way. Otherwise its name is a slip."""
        now = followed(place, self._later)[0]
        return now is None or self._readings.exists(now) or any(step.op == "call" for step in self._later)

    def _default(self, cell: Cell, name: str) -> Any:
        place = Place(self._place.component, name)
        if (
            cell.selection
            and cell.selection[-1].repeat == NODE
            and place.component == self._readings.transform.position.component
        ):
            return UNSET  # the model gives it
        if self._step.precedes and place == self._readings.transform.position:
            return self._step.precedes.given.get("default", [0, 0, 0])
        if name == self._field:
            return self._step.given.get("default", UNSET)
        return self._readings.default(place, self._editing.position + 1)

    def _computed(self, cell: Cell, inputs: Mapping[str, Given]) -> Any:
        """With the first way to read the inputs that fits the expression."""
        assert self._text is not None
        if self._is_array and (lists := {n: each for n, each in inputs.items() if isinstance(each.value, list)}):
            return self._item_by_item(cell, inputs, lists)
        if cell.keys[:2] == EVENTS and (rows := self._rows(inputs)):
            return [self._computed(cell._replace(keys=cell.keys[:1]), row) for row in rows]
        choices = [self._ways_to_read(cell, name, each) for name, each in inputs.items()]
        faults = []
        for values in islice(product(*choices), _MOST_READINGS):
            try:
                return self._readings.formulas.computed(self._text, dict(zip(inputs, values, strict=True)))
            except TextError as error:
                faults.append(error)
        where = self._editing.place_of(cell, self._place.component, self._field)
        raise StepFault(where, f"`{self._step.given.get('value')}` does not fit this value: {faults[0]}")

    def _item_by_item(self, cell: Cell, inputs: Mapping[str, Given], lists: Mapping[str, Given]) -> list[Any]:
        """For an array, from the items that other arrays have in each place."""
        assert self._text is not None
        others = {name: self._ways_to_read(cell, name, each)[0] for name, each in inputs.items() if name not in lists}
        rows = zip(*(each.value for each in lists.values()), strict=False)
        return [
            self._readings.formulas.computed(self._text, others | dict(zip(lists, row, strict=True))) for row in rows
        ]

    def _rows(self, inputs: Mapping[str, Given]) -> list[dict[str, Given]]:
        """One event can hold many values in a field, which the step then takes one by one."""
        many = {}
        for name, each in inputs.items():
            field = self._readings.today(Place(self._place.component, name), self._editing.position)[0]
            if isinstance(each.value, list) and (kind_in(each.value) is None or (field and not field.shape)):
                many[name] = [Given(item, each.giver) for item in each.value]
        return [{**inputs, **dict(zip(many, row, strict=True))} for row in zip(*many.values(), strict=False)]

    def _ways_to_read(self, cell: Cell, name: str, given: Given) -> list[Any]:
        editing, place = self._editing, Place(self._place.component, name)
        is_saved = editing.is_save and given.giver is not None
        ways = self._readings.of(place, given.value, editing.position, is_saved=is_saved, as_text=self._gives_text)
        is_gone = self._readings.today(place, editing.position)[0] is None
        if is_gone and not is_saved and kind_in(ways[0]) is Kind.NUMBER and self._reads_only_parts(name):
            ways.append(self._readings.formulas.computed("vec4(x)", {"x": ways[0]}))  # one number for a vector
        return [editing.seen_from(cell, given, each) for each in ways]

    def _reads_only_parts(self, name: str) -> bool:
        text = str(self._text)
        with suppress(TextError):
            return all(text[span.stop :].startswith((".", "[")) for span in name_spans(text) if text[span] == name)
        return False

    def _spelt_out(self, cell: Cell, formula: Formula) -> Any:
        """The commonest of the texts that the entities get. Each of the others gets an override."""
        where, count = self._editing.place_of(cell, self._place.component), size_of(cell.selection)
        if settings := sorted(formula.variables - {"i", "count"}):
            raise StepFault(where, f"`{self._place}` would be a text that depends on `{settings[0]}`; give a value")
        if count > MAX_ENTITIES:
            raise StepFault(where, f"the scene has more entities than the limit of {MAX_ENTITIES:,}")
        texts = self._readings.formulas.each(formula, max(count, 1))
        commonest, times = Counter(texts).most_common(1)[0]
        if count - times > MOST_SPELT_OUT:
            raise StepFault(where, f"`{self._place}` would be a text that {count - times:,} repeats must override")
        if times < count:
            singles = zip(singled(cell.selection), texts, strict=True)
            self._editing.visit_later(each for each, text in singles if text != commonest)
        return commonest
