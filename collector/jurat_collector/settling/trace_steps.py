"""The steps of one trace, gathered as its records arrive, in any order and any number of times."""

from collections import defaultdict
from dataclasses import replace

from jurat import attributes
from jurat_collector.dialects.reading import read_step
from jurat_collector.record import Record
from jurat_collector.settling.merging import merged
from jurat_collector.step import Score, Step
from jurat_collector.transcript import Skimmer, Transcript

_STEP_BYTES = 1000


_Read = tuple[Step, int, int]


class TraceSteps:
    """Keeps no record, and each message once, so a long run costs only its distinct content."""

    def __init__(self, trace_id: str, *, skim: bool = False) -> None:
        self.trace_id = trace_id
        # Some of its messages were left unread.
        self.skimmed = skim
        self._transcript = Skimmer() if skim else Transcript()
        # Each step by what tells its record from any other, with that record's size and place.
        self._read: dict[object, _Read] = {}
        self._spans: dict[str, Step] = {}
        self._text_size = 0

    @property
    def span_count(self) -> int:
        return len(self._spans)

    @property
    def size(self) -> int:
        """Roughly the bytes of memory held."""
        return self._transcript.size + self._text_size

    def add(self, record: Record) -> None:
        size = len(record.encoded)
        is_span = record.signal == "traces"
        key = (record.span_id, record.end_ns, size) if is_span else hash(record.encoded)
        if key not in self._read and (is_span or _is_about_models(record)):
            self._keep(key, (read_step(record, self._transcript), size, record.position))

    def absorb(self, other: "TraceSteps") -> None:
        """Take over the steps of a part of this trace that was read separately."""
        equals = self._transcript.absorb(other._transcript)
        for key, read in other._read.items():
            if key not in self._read:
                self.skimmed |= other.skimmed
                step = read[0]
                step.inputs = tuple([equals.get(id(m), m) for m in step.inputs])
                step.outputs = tuple([equals.get(id(m), m) for m in step.outputs])
                self._keep(key, read)

    def rest(self) -> None:
        self._transcript.rest()

    def steps(self) -> list[Step]:
        """One for each span, and one for each log record that reports a model call."""
        spans = dict(self._spans)
        if len(self._read) == len(spans):
            return list(spans.values())
        versions: dict[str, list[Step]] = defaultdict(list)
        fullest_first = sorted(self._read.values(), key=lambda read: (-read[0].end_ns, -read[1]))
        for step, _, _ in fullest_first:
            if not step.is_log:
                versions[step.span_id].append(step)
        spans |= {span_id: merged(found) for span_id, found in versions.items() if len(found) > 1}
        reports, content = [], defaultdict(list)
        log_records = (read for read in self._read.values() if read[0].is_log)
        for log, _, _ in sorted(log_records, key=lambda read: (read[0].start_ns, read[2])):
            if log.kind == "model" and (log.start_ns or log.parent_id in spans):
                reports.append(log)
            else:
                content[log.parent_id].append(log)
        for span_id, logs in content.items():
            if span := spans.get(span_id):
                spans[span_id] = replace(
                    span,
                    inputs=span.inputs or tuple(m for log in logs for m in log.inputs),
                    outputs=span.outputs or tuple(m for log in logs for m in log.outputs),
                )
        return [*spans.values(), *reports]

    def scores(self) -> list[Score]:
        return [score for step, _, _ in self._read.values() for score in step.scores]

    def _keep(self, key: object, read: _Read) -> None:
        self._read[key] = read
        step = read[0]
        self._text_size += (
            _STEP_BYTES + 8 * len(step.inputs) + len(step.arguments) + len(step.result or "")
        )
        if not step.is_log:
            self._spans[step.span_id] = step


def _is_about_models(log: Record) -> bool:
    """An app's ordinary log lines are stored, and are no part of settling."""
    return log.name.startswith("gen_ai.") or attributes.INPUT_MESSAGES in log.attributes
