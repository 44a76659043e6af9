"""Figures that training and calibration both report."""

from collections.abc import Sequence

import numpy as np


def auc(higher: Sequence[float], lower: Sequence[float]) -> float:
    """How often a score from `higher` beats one from `lower`. A tie counts half."""
    ordered = np.sort(lower)
    beaten = np.searchsorted(ordered, higher) + np.searchsorted(ordered, higher, side="right")
    return float(beaten.mean() / 2 / len(lower))
