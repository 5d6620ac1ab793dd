"""Figures as Markdown tables."""

from collections.abc import Mapping


def print_table(title: str, rows: Mapping[str, Mapping[str, float]]) -> None:
    rows = {name: row for name, row in rows.items() if row}
    if not rows:
        return
    columns = list(dict.fromkeys(name for row in rows.values() for name in row))

    def text(value: float | None) -> str:
        return "" if value is None else str(value) if isinstance(value, int) else f"{value:.3f}"

    lines = [[title, *columns]]
    lines += [[name, *(text(row.get(column)) for column in columns)] for name, row in rows.items()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |")
    print(flush=True)
