import argparse
import json

import numpy as np
import pytest
from PIL import Image
from walls.flats import SOLID, drawn

from hls_ros.cli import evaluate_walls
from hls_ros.evaluation.walls_metrics import passable
from hls_ros.walls.grid import Grid


@pytest.mark.parametrize(
    ("free_cells", "expected"), [(0, False), (5, False), (7, True), (18, True)]
)
def test_a_disc_of_30_cm_needs_that_much_room(free_cells, expected):
    walls, door = np.zeros((2, 80, 80), np.uint8)
    walls[38:42] = 255
    walls[38:42, 30:48], door[38:42, 30:48] = 0, 255
    occupied = (walls | door) > 0
    occupied[38:42, 30 : 30 + free_cells] = False
    assert passable(door, walls, occupied, Grid(0, 0, (80, 80), 0.05, 0.05, 80)) == [expected]


def figures(capsys, *words):
    parser = argparse.ArgumentParser()
    evaluate_walls.add_arguments(parser)
    assert evaluate_walls.run(parser.parse_args(words)) == 0
    names, _, values = (
        line.split("|")[2:-1] for line in capsys.readouterr().out.strip().split("\n")
    )
    return {name.strip(): float(value) for name, value in zip(names, values, strict=True)}


def test_figures_of_a_set_whose_truth_has_half_the_walls(tmp_path, capsys):
    truth = SOLID.walls() > 0
    half = truth & (np.arange(SOLID.shape[1]) < 400)
    Image.fromarray(drawn(SOLID)).save(tmp_path / "flat.png")
    Image.fromarray(half).save(tmp_path / "flat.walls.png")
    queries = [vars(query) for query in SOLID.queries()]
    (tmp_path / "flat.json").write_text(json.dumps({"image": "flat.png", "queries": queries}))
    expected = pytest.approx(half.sum() / truth.sum(), abs=0.01)
    main = figures(capsys, str(tmp_path))
    assert main["ink JI"] == expected
    assert main["filled JI"] == expected
    assert main["ink JI, no query"] == expected
    assert figures(capsys, str(tmp_path), "--ablation")["4 snapped"] == main["ink JI"]
