"""The steps of one trace, gathered as its records arrive, in any order and any number of times."""

from collections import defaultdict
from dataclasses import replace

from jurat import attributes
from jurat_collector.dialects.reading import read_step
from jurat_collector.record import Record
from jurat_collector.settling.merging import merged
from jurat_collector.step import Score, Step
from jurat_collector.transcript import Transcript

_STEP_BYTES = 1000


def matters(record: Record) -> bool:
    """An app's ordinary log lines are stored, but say nothing about any model."""
    return (
        record.signal == "traces"
        or record.name.startswith("gen_ai.")
        or attributes.INPUT_MESSAGES in record.attributes
    )


class TraceSteps:
    """Keeps no record, and each message once, so a long run costs only its distinct content."""

    def __init__(self, trace_id: str) -> None:
        self.trace_id = trace_id
        self._transcript = Transcript()
        self._seen: set[int] = set()
        self._spans: dict[str, Step] = {}
        # A span that was sent again with other content: each version, and its encoded size.
        self._versions: dict[str, list[tuple[int, Step]]] = {}
        self._logs: list[tuple[int, Step]] = []
        self._text_size = 0

    @property
    def span_count(self) -> int:
        return len(self._spans)

    @property
    def size(self) -> int:
        """Roughly the bytes of memory held."""
        return self._transcript.size + self._text_size

    def add(self, record: Record) -> None:
        digest = hash(record.encoded)
        if digest in self._seen or not matters(record):
            return
        self._seen.add(digest)
        step = read_step(record, self._transcript)
        self._text_size += (
            _STEP_BYTES + 8 * len(step.inputs) + len(step.arguments) + len(step.result or "")
        )
        if step.is_log:
            self._logs.append((record.position, step))
            return
        versions = self._versions.setdefault(step.span_id, [])
        versions.append((len(record.encoded), step))
        self._spans[step.span_id] = step

    def steps(self) -> list[Step]:
        """One for each span, and one for each log record that reports a model call."""
        spans = dict(self._spans)
        if len(self._seen) == len(spans):
            return list(spans.values())
        for span_id, versions in self._versions.items():
            if len(versions) > 1:
                fullest = sorted(versions, key=lambda v: (-v[1].end_ns, -v[0]))
                spans[span_id] = merged([step for _, step in fullest])
        reports, content = [], defaultdict(list)
        for _, log in sorted(self._logs, key=lambda entry: (entry[1].start_ns, entry[0])):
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
        steps = [*self._spans.values(), *(log for _, log in self._logs)]
        return [score for step in steps for score in step.scores]
