"""Turns the model's readings into a chance of being faulty, and that into a verdict."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

from jurat_judge.local.adapter import Label
from jurat_judge.local.model import Reading
from jurat_judge.verdicts import ClaimVerdict, ErrorRates


@dataclass(frozen=True)
class Calibration:
    """Fitted to whole answers, half of them faulty."""

    odds_weight: float
    token_weight: float
    # An answer with more claims has more chances of a false alarm, so each must look worse.
    length_weight: float
    bias: float
    accuse_from: float
    confirm_below: float
    error_rates: ErrorRates | None = None

    @classmethod
    def read(cls, path: Path) -> "Calibration":
        fields = json.loads(path.read_text("utf-8"))
        rates = fields.pop("error_rates")
        return cls(**fields, error_rates=rates and ErrorRates(**rates))

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    def doubt(self, reading: Reading, claims: int) -> float:
        """From 0 to 1, for one of an answer's `claims`."""
        logit = self.odds_weight * reading.fault_odds + self.token_weight * reading.worst_token
        return 1 / (1 + math.exp(-(logit + self.length_weight * math.log(claims) + self.bias)))

    def verdict(self, reading: Reading, doubt: float) -> ClaimVerdict:
        if doubt < self.accuse_from:
            return "supported" if doubt < self.confirm_below else "uncertain"
        contradicted = reading.chances[Label.CONTRADICTED] > reading.chances[Label.UNSUPPORTED]
        return "contradicted" if contradicted else "unsupported"
