"""Reports as JUnit XML. A test fails here exactly when it makes the command fail."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from jurat.terminal import printable
from jurat_evals.reports.report import CaseReport, Report

_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def document(reports: Sequence[Report]) -> str:
    root = Element("testsuites", name="jurat")
    for report in reports:
        name = f"{report.suite}.{report.agent}"
        suite = SubElement(root, "testsuite", name=name, timestamp=f"{report.started:%FT%T}")
        for case in report.cases:
            _add(SubElement(suite, "testcase", classname=name, name=case.id), case, report)
        if report.is_diff or report.outcome == "could_not_measure":
            gate = SubElement(suite, "testcase", classname=name, name="(the whole suite)")
            kinds = {"regression": "failure", "could_not_measure": "error"}
            if report.outcome in kinds:
                SubElement(gate, kinds[report.outcome], message=report.reason)
    for element in (*root, root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for attribute, kind in _COUNTS.items():
            element.set(attribute, str(len(element.findall(f".//{kind}"))))
    indent(root)
    return printable(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')


def _add(test: Element, case: CaseReport, report: Report) -> None:
    side = case.candidate
    summary = f"{case.outcome}: {side.passes} of {side.trials} trials passed. {side.reason}".strip()
    details = f"Prompt: {case.prompt}\nExpected: {case.expected}\nAnswer: {side.answer}"
    counts = case.scope == "fail" and report.outcome in ("failed", "regression")
    if case.outcome in ("failed", "worse") and counts:
        SubElement(test, "failure", message=summary).text = f"{details}\nTrace: {side.trace_id}"
    elif case.outcome == "unmeasured":
        SubElement(test, "skipped", message=summary)
    elif side.passes < side.trials:
        SubElement(test, "system-out").text = f"{summary}\n{details}"
