"""The vertex networks' error against their training samples, as a plot."""

import io
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from hls_ros.evaluation.vertices import Table
from hls_ros.io.files import write_files

_PAPER = {500: 1.205, 5000: 0.714, 33_000: 0.358}  # its Table 3, averaged over the shapes


def save_learning_curve(path: Path, samples: Sequence[int], tables: Sequence[Table]) -> None:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(list(_PAPER), list(_PAPER.values()), "s--", color="grey", label="the paper's mean")
    for shape in tables[0]:
        errors = [table[shape]["average rms"] for table in tables]
        axes.plot(*zip(*sorted(zip(samples, errors, strict=True)), strict=True), "o-", label=shape)
    axes.set(xscale="log", yscale="log", xlabel="training samples", ylabel="average rms, m")
    axes.set_xticks(samples, [f"{count:,}" for count in samples])
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_yticks([0.05, 0.1, 0.2, 0.5, 1])
    axes.minorticks_off()
    axes.legend(fontsize="small")
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:] or "png", metadata={})
    write_files({path: content.getvalue()})
