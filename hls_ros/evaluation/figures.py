"""Collecting values and averaging them."""

import math
from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean


class Averages:
    """Values by name; a NaN is "does not apply" and is left out."""

    def __init__(self) -> None:
        self._values: dict[str, list[float]] = defaultdict(list)
        self.count = 0

    def add(self, values: Mapping[str, float]) -> None:
        self.count += bool(values)
        for name, value in values.items():
            if not math.isnan(value):
                self._values[name].append(value)

    def means(self) -> dict[str, float]:
        return {name: fmean(values) for name, values in self._values.items()}


class Report:
    """Tables whose rows are averages."""

    def __init__(self) -> None:
        self._tables: dict[str, dict[str, Averages]] = defaultdict(lambda: defaultdict(Averages))

    def add(self, table: str, row: str, values: Mapping[str, float]) -> None:
        if values:
            self._tables[table][row].add(values)

    def tables(self) -> dict[str, dict[str, dict[str, float]]]:
        return {
            title: {name: {"n": row.count, **row.means()} for name, row in rows.items()}
            for title, rows in self._tables.items()
        }
