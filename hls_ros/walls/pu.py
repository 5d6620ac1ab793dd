"""Learning from positive and unlabelled samples by bagging (Mordelet and Vert, 2014)."""

import numpy as np
import sklearn
from sklearn.svm import LinearSVC

_BAG = 100  # positive samples, and as many unlabelled ones, for each classifier


def out_of_bag_votes(
    positive: np.ndarray, unlabelled: np.ndarray, classifiers: int, rng: np.random.Generator
) -> np.ndarray:
    """Each unlabelled row's mean vote, -1 to 1, among the SVMs that were not trained on it."""
    # A bag holds at most half as many draws as there are rows, so most votes are out of bag.
    drawn = min(_BAG, max(len(unlabelled) // 2, 1))
    truth = np.repeat([1, -1], [_BAG, drawn])
    weights = np.empty((unlabelled.shape[1], classifiers), np.float32)
    biases = np.empty(classifiers, np.float32)
    counted = np.ones((len(unlabelled), classifiers), bool)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for k in range(classifiers):
            bag = rng.integers(len(unlabelled), size=drawn)
            samples = np.vstack([positive[rng.integers(len(positive), size=_BAG)], unlabelled[bag]])
            # The primal solver draws no random numbers, so concurrent requests repeat exactly.
            svm = LinearSVC(C=0.3, dual=False, tol=0.01, random_state=0).fit(samples, truth)
            weights[:, k], biases[k] = svm.coef_[0], svm.intercept_[0]
            counted[bag, k] = False
    votes = np.sign(unlabelled @ weights + biases)
    return np.sum(votes * counted, axis=1) / np.maximum(counted.sum(axis=1), 1)
