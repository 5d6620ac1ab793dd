"""Wall retrieval after Evangelou et al., stage by stage."""

from collections.abc import Sequence

import numpy as np

from hls_ros.walls.haar import haar_features
from hls_ros.walls.pu import out_of_bag_votes
from hls_ros.walls.query import WallType, adapt_queries
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.rois import Rois, connected_rois, informative_rois, similar_rois
from hls_ros.walls.settings import RetrievalSettings
from hls_ros.walls.snapping import snap_to_drawing
from hls_ros.walls.strips import Strips

_FEWEST_POSITIVES = 10


def retrieve_walls(
    plan: np.ndarray, queries: Sequence[Rectangle], settings: RetrievalSettings
) -> tuple[np.ndarray, list[WallType]]:
    """The label image (0 for no wall, k for the k-th query's type) and the adapted queries."""
    types = adapt_queries(plan, queries)
    found = [retrieve_type(wall, settings) for wall in types]
    return snap_to_drawing(types, found), types


def retrieve_type(wall: WallType, settings: RetrievalSettings) -> Strips:
    """The stretches of wall that look like one query."""
    rois = informative_rois(wall)
    rois = similar_rois(rois, wall, settings.dissimilar_below)
    rois = connected_rois(rois, wall)
    features = haar_features(rois, wall)
    return rois[_classify(rois, features, settings)].merged()


def _classify(rois: Rois, features: np.ndarray, settings: RetrievalSettings) -> np.ndarray:
    """The most similar RoIs are positive; the SVMs vote on the rest."""
    accepted = rois.similarity >= settings.positive_above
    accepted[np.argsort(-rois.similarity)[:_FEWEST_POSITIVES]] = True
    if settings.classifiers and not accepted.all():
        rng = np.random.default_rng(settings.seed)
        votes = out_of_bag_votes(features[accepted], features[~accepted], settings.classifiers, rng)
        accepted[~accepted] = votes > 0
    return accepted
