"""What tuning adds to the base model."""

from enum import IntEnum
from pathlib import Path

FOLDER = Path(__file__).with_name("tuned")
WEIGHTS = "adapter.safetensors"
SAMENESS_WEIGHTS = "sameness.safetensors"
CALIBRATION = "calibration.json"


class Label(IntEnum):
    SUPPORTED = 0
    UNSUPPORTED = 1
    CONTRADICTED = 2
    # Advice, an offer or a courtesy.
    ASIDE = 3


FAULTS = [Label.UNSUPPORTED, Label.CONTRADICTED]
