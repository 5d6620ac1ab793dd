import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from walls.flats import SOLID, drawn, overlap

from hls_ros.errors import HlsError
from hls_ros.sim.floor_plan import INNER_THICKNESS, OUTER_THICKNESS, Flat
from hls_ros.walls.masks import opened, opened_round
from hls_ros.walls.plan import Plan
from hls_ros.walls.pu import out_of_bag_votes
from hls_ros.walls.query import Fill, adapt_queries
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.scale import Scale
from hls_ros.walls.survey import Marks, survey_plan


def labels_of(pixels, *queries):
    return survey_plan(Plan(pixels), Marks(queries)).labels


@pytest.mark.parametrize("turn", [0, 1.5, 30])
@pytest.mark.parametrize("fill", [Fill.SOLID, Fill.HATCHED, Fill.OUTLINED])
def test_straight_slanted_and_curved_walls_get_their_type(fill, turn):
    flat = Flat(fill, turn=turn)
    truth, survey = flat.walls(), survey_plan(Plan(drawn(flat)), Marks(flat.queries()))
    assert survey.types[0].fill == fill
    thicknesses = [kind.thickness * flat.metres_per_pixel for kind in survey.types]
    assert thicknesses == pytest.approx([OUTER_THICKNESS, INNER_THICKNESS], abs=0.025)
    assert np.mean(survey.labels[truth > 0] == truth[truth > 0]) > 0.95
    # An outlined window is drawn just like an outlined wall.
    assert overlap(survey.labels, truth) > (0.82 if fill is Fill.OUTLINED else 0.96)


@pytest.mark.parametrize("fill", [Fill.SOLID, Fill.HATCHED, Fill.OUTLINED])
def test_proposed_queries_find_the_walls_and_can_be_given_back(fill):
    flat = Flat(fill)
    survey = survey_plan(Plan(drawn(flat)), Marks())
    assert np.mean(survey.labels[flat.walls() > 0] > 0) > 0.97
    assert overlap(survey.labels, flat.walls()) > (0.8 if fill is Fill.OUTLINED else 0.96)
    queries = [kind.query for kind in survey.types]
    assert all(str(query) in survey.summary() for query in queries)
    assert np.array_equal(labels_of(drawn(flat), *queries), survey.labels)


@pytest.mark.parametrize(
    ("paper", "ink"),
    [
        ((150, 150, 150), (60, 60, 60)),
        ((10, 40, 110), (255, 255, 255)),
        ((255, 255, 255), (250, 230, 0)),
        ((0, 0, 0), (0, 255, 255)),
    ],
)
def test_any_ink_on_any_paper(paper, ink):
    share = drawn(SOLID)[..., None] / 255
    noise = np.random.default_rng(0).normal(0, 3, (*SOLID.shape, 3))
    pixels = np.clip(share * paper + (1 - share) * ink + noise, 0, 255).astype(np.uint8)
    assert overlap(labels_of(pixels, *SOLID.queries()), SOLID.walls()) > 0.97
    assert overlap(labels_of(pixels), SOLID.walls()) > 0.97


@given(*[st.integers(3, 25)] * 4)
def test_a_loose_box_is_adapted_to_the_wall(left, right, above, below):
    pixels = np.full((200, 200), 255, np.uint8)
    pixels[90:110] = 0
    box = Rectangle(95 - left, 90 - above, 10 + left + right, 20 + above + below)
    [wall] = adapt_queries(pixels, [box])
    assert wall.thickness == pytest.approx(20, abs=1)
    assert wall.piece.point(0.5, 0.5)[0, 1] == pytest.approx(99.5, abs=0.6)


def test_a_query_may_be_dragged_backwards_or_over_the_edge():
    outer, inner = SOLID.queries()
    backwards = Rectangle(
        inner.x + inner.width, inner.y + inner.height, -inner.width, -inner.height
    )
    expected = labels_of(drawn(SOLID), outer, inner)
    assert np.array_equal(labels_of(drawn(SOLID), outer, backwards), expected)
    top = outer.y + 2
    cut = labels_of(drawn(SOLID)[top:], outer.moved(0, -top), inner.moved(0, -top))
    assert overlap(cut, expected[top:]) > 0.98


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        (Marks((Rectangle(500, 400, 30, 30),)), "query 1 is blank"),
        (Marks((Rectangle(5000, 0, 30, 30),)), "outside the plan of 850×580"),
        (Marks((Rectangle(590, 80, 0, 30),)), "no area"),
        (Marks((Rectangle(0, 0, 850, 580),)), "too much for a wall"),
        (Marks(SOLID.queries() * 9), "limit is 16"),
        (Marks(SOLID.queries(), crop=Rectangle(0, 200, 800, 300)), "outside the crop"),
    ],
)
def test_bad_queries_are_named(marks, cause):
    with pytest.raises(HlsError, match=cause):
        survey_plan(Plan(drawn(SOLID)), marks)


def test_a_blank_plan_is_named():
    with pytest.raises(HlsError, match="the plan is blank"):
        labels_of(np.full((300, 300), 255, np.uint8))


@settings(max_examples=60)
@given(st.integers(0, 2**32 - 1))
def test_any_scribble_gives_a_result_or_a_message(seed):
    rng = np.random.default_rng(seed)
    pixels = np.full(rng.integers(16, 260, 2), 255, np.uint8)
    for _ in range(rng.integers(1, 12)):
        a, b = rng.integers(-10, 260, (2, 2)).tolist()
        shape = cv2.line if rng.random() < 0.5 else cv2.rectangle
        shape(pixels, a, b, int(rng.integers(200)), int(rng.integers(1, 12)))
    boxes = rng.integers((0, 0, -40, -40), (*pixels.shape[::-1], 40, 40), (rng.integers(3), 4))
    marks = Marks(tuple(Rectangle(*box) for box in boxes.tolist()), Scale(rng.uniform(0.005, 0.1)))
    try:
        survey = survey_plan(Plan(pixels), marks)
    except HlsError:
        return
    assert survey.labels.shape == pixels.shape
    assert survey.labels.max() <= len(survey.types)
    assert (survey.map.cells == 100).any()


def test_votes_find_the_positives_hidden_among_the_unlabelled():
    rng = np.random.default_rng(1)
    positive, hidden, negative = (
        rng.normal(mean, 1, (n, 8)) for mean, n in ((2, 80), (2, 30), (-2, 600))
    )
    votes, again = (
        out_of_bag_votes(positive, np.vstack([hidden, negative]), 15, np.random.default_rng(0))
        for _ in range(2)
    )
    assert np.mean(votes[:30] > 0) > 0.9
    assert (votes[30:] < 0).all()
    assert np.array_equal(votes, again)


@given(st.integers(0, 1000), st.integers(1, 8))
def test_opening_agrees_with_scipy(seed, side):
    mask = ndimage.uniform_filter(np.random.default_rng(seed).random((40, 50)), 6) > 0.48
    expected = ndimage.binary_opening(mask, np.ones((side, side)))
    assert np.array_equal(opened(mask * np.uint8(255), side) > 0, expected)


@given(st.floats(0, np.pi))
def test_round_opening_keeps_a_wall_and_drops_a_line_at_any_angle(angle):
    y, x = np.mgrid[-50:50, -50:50]
    across, middle = x * np.cos(angle) + y * np.sin(angle), np.hypot(x, y) < 35
    wall, line = np.abs(across) < 6, np.abs(across - 20) < 2
    kept = opened_round((wall | line) * np.uint8(255), 9) > 0
    assert kept[wall & middle].mean() > 0.98
    assert not kept[line].any()
