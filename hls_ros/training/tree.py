"""Fitting the orientation decision tree to rendered depth with sensor noise."""

from typing import Any

import cv2
import numpy as np
from sklearn.tree import DecisionTreeClassifier

from hls_ros.geometry.camera import Camera
from hls_ros.sim.assets import Assets
from hls_ros.sim.views import photograph
from hls_ros.structure.cells import cell_size, make_cells
from hls_ros.structure.orientation import NULL, orientation_of
from hls_ros.structure.patches import analyse_patches

_TRUSTED = np.cos(np.radians(14))  # a patch whose slope is further from the truth should be null
_PER_FRAME = 3000


def tree_samples(scenes: int) -> tuple[np.ndarray, np.ndarray]:
    rng, features, labels = np.random.default_rng(0), [], []
    for seed in range(scenes):
        camera = Camera.from_fov(rng.uniform(50, 100), 640, 480)
        for frame in photograph(("room", "town")[seed % 2], seed, Assets(), camera):
            assert frame.normals is not None and frame.up is not None
            noise = rng.normal(1, rng.choice([0, 0.003, 0.01]), frame.depth.shape)
            cells = make_cells((frame.depth * noise).astype(np.float32), camera)
            patches = analyse_patches(cells, cell_size(camera) / camera.fx)
            truth = cv2.resize(
                frame.normals, cells.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT
            )
            # A random vertical shows the tree all nine orientations equally well.
            up = rng.normal(size=3) + frame.up
            trusted = (truth * patches.normals).sum(axis=-1) > _TRUSTED
            label = np.where(trusted, orientation_of(truth, up), NULL)
            chosen = rng.permutation(np.flatnonzero(cells[..., 2] > 0))[:_PER_FRAME]
            features.append(patches.features(up).reshape(-1, 4)[chosen])
            labels.append(label.ravel()[chosen])
    return np.concatenate(features), np.concatenate(labels)


def fit_tree(features: np.ndarray, labels: np.ndarray) -> DecisionTreeClassifier:
    """Splits by entropy, as the paper's ID3 does. A wrong label costs more than a null."""
    weights = np.where(labels == NULL, 3.0, 1.0)
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=64, random_state=0)
    return tree.fit(features, labels, weights)


def tree_to_json(classifier: DecisionTreeClassifier) -> dict[str, Any]:
    tree = classifier.tree_
    return {
        "feature": tree.feature.tolist(),
        "threshold": tree.threshold.tolist(),
        "left": tree.children_left.tolist(),
        "right": tree.children_right.tolist(),
        "label": classifier.classes_[tree.value[:, 0].argmax(axis=1)].tolist(),
    }
