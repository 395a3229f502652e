"""Migrates a binary save in columns. One entity stands for each block, with a variable for each of its columns.
The steps make formulas of those, which are then evaluated for the whole block at once."""

from typing import Any

import numpy as np

from cinder.manifest.binary import BinaryDocument
from cinder.manifest.columns import Block, Coded, Column, Columnar, items
from cinder.manifest.document import Document
from cinder.manifest.functions import kind_of
from cinder.manifest.grammar import TextError
from cinder.scene.formulas import Formula, Formulas


class Sketch:
    def __init__(self, save: BinaryDocument) -> None:
        self._entities = save.entities
        self._columns: dict[Formula, Column] = {}
        tables = {str(number): self._variables(block.columns) for number, block in enumerate(save.entities.blocks)}
        self.document = Document(save.path, save.data | {"entities": tables})

    def _variables(self, given: Any) -> Any:
        if isinstance(given, dict):
            return {key: self._variables(each) for key, each in given.items()}
        name = f"column{len(self._columns)}"
        kinds = set(map(kind_of, given.values if isinstance(given, Coded) else given[:1].tolist()))
        variable = Formula(name.encode(), name, {}, kinds.pop() if len(kinds) == 1 else None, frozenset([name]))
        self._columns[variable] = given
        return variable

    def filled(self, tables: dict[str, Any], formulas: Formulas) -> Columnar:
        """The save's entities, given the sketch's after the steps. Raises `TextError`."""

        def column(value: Any, count: int) -> Any:
            if isinstance(value, dict):
                return {key: column(each, count) for key, each in value.items()}
            if not isinstance(value, Formula):
                return Coded([value], np.zeros(count, np.int64))
            if value in self._columns:
                return self._columns[value]
            if not value.variables <= {variable.text for variable in self._columns}:
                raise TextError("it depends on more than the save")
            read = {part: items(self._columns[part]) for part in value.parts() if part in self._columns}
            return formulas.over(value, read)

        blocks = zip(self._entities.blocks, tables.values(), strict=True)
        return Columnar(self._entities.names, [Block(rows, column(table, len(rows))) for (rows, _), table in blocks])
