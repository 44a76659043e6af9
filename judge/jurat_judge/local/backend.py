"""The backend that runs on this machine, for nothing."""

import threading
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from jurat.errors import UnavailableError
from jurat_judge.backend import Assessment, AssessmentError
from jurat_judge.claims import Statement
from jurat_judge.local import adapter, download
from jurat_judge.local.calibration import Calibration
from jurat_judge.local.findings import Finding, findings
from jurat_judge.local.model import Model
from jurat_judge.local.sameness import sameness
from jurat_judge.sources import Source
from jurat_judge.verdicts import ACCUSATIONS, Claim, Sameness

# Memory grows with these rather than with the characters.
MOST_PIECES = 500_000
_BREAKS = "\n\r{[,.\u3002"
# Rises with a change to the code that can change a verdict.
_RULES_VERSION = 1


class LocalBackend:
    """Loads the model when first asked. Each answer gets `threads`, and 0 means every core."""

    def __init__(
        self, threads: int = 0, concurrency: int = 1, tuned: Path = adapter.FOLDER
    ) -> None:
        self.concurrency = concurrency
        self._threads = threads
        self._weights = tuned / adapter.WEIGHTS
        self._calibration = Calibration.read(tuned / adapter.CALIBRATION)
        self.error_rates = self._calibration.error_rates
        digest = sha256(self._weights.read_bytes() + repr(self._calibration).encode()).hexdigest()
        self.name = (
            f"local/deberta-v3-base@{download.REVISION[:7]}+{digest[:7]}/rules-{_RULES_VERSION}"
        )
        self._loading = threading.Lock()
        self._models: dict[Path, Model] = {}

    def assess(self, statements: Sequence[Statement], sources: Sequence[Source]) -> Assessment:
        if sum(source.text.count(mark) for source in sources for mark in _BREAKS) > MOST_PIECES:
            raise AssessmentError(
                f"the evidence has over {MOST_PIECES:,} lines, fields and sentences"
            )
        found = list(findings(self._loaded(self._weights), statements, sources))
        is_claim = [not (one.reading and one.reading.is_aside) for one in found]
        return Assessment(
            [
                self._claim(statement.text, finding, sum(is_claim)) if counts else None
                for statement, finding, counts in zip(statements, found, is_claim, strict=True)
            ]
        )

    def compare(self, expected: str, answer: str, prompt: str) -> Sameness:
        model = self._loaded(adapter.FOLDER / adapter.SAMENESS_WEIGHTS)
        return sameness(model, expected, answer, prompt)

    def _claim(self, text: str, finding: Finding, claims: int) -> Claim:
        if not finding.reading:
            return Claim(text, "uncertain", 0.5, finding.quotes, "It is too long to read whole.")
        doubt = self._calibration.doubt(finding.reading, claims)
        verdict = self._calibration.verdict(finding.reading, doubt)
        if verdict in ACCUSATIONS and finding.is_foreign:
            return Claim(text, "uncertain", 0.5, finding.quotes, "This judge reads English best.")
        if verdict == "supported" and finding.is_only_in_arguments:
            return Claim(text, "uncertain", 0.5, finding.quotes, "It repeats a tool's arguments.")
        return Claim(text, verdict, round(1 - doubt, 4), finding.quotes)

    def _loaded(self, weights: Path) -> Model:
        with self._loading:
            if weights not in self._models:
                folder = download.model_folder()
                try:
                    self._models[weights] = Model(folder, weights, self._threads)
                except Exception as error:
                    raise UnavailableError(
                        f"The judge's model in {folder} cannot be loaded ({type(error).__name__}):"
                        " delete its files and fetch them again."
                    ) from error
            return self._models[weights]
