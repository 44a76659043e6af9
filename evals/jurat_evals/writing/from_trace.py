"""Makes a case of a trace."""

import re
from collections.abc import Mapping
from typing import Any

from jurat.errors import UsageError
from jurat_evals.suites.cases import Case

_LONGEST_EXPECTED = 1500


def case_from(trace: Mapping[str, Any]) -> Case:
    """`trace` is as the API gives it. An answer that was found wanting is not made the standard."""
    question, answer = trace["question"].strip(), (trace["answer"] or "").strip()
    if not question:
        raise UsageError(f"Trace {trace['trace_id']} has no recorded question to make a case of.")
    is_accused = (trace["judgement"] or {}).get("verdict") == "unfaithful"
    is_sound = trace["label"] if trace["label"] is not None else not is_accused
    is_standard = is_sound and trace["status"] == "ok" and 0 < len(answer) <= _LONGEST_EXPECTED
    worked = (entry["tool"] for entry in trace["evidence"] if not entry["is_error"])
    return Case(
        id="-".join(re.findall(r"\w+", question[:200].lower())[:4])[:40] or trace["trace_id"][-8:],
        prompt=question,
        expected=answer if is_standard else "",
        type="near" if is_standard else "faithful",
        tools=tuple(
            dict.fromkeys(t for t in worked if is_standard and re.fullmatch(r"[\w.-]+", t))
        ),
    )
