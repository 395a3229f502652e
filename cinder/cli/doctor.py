"""Report what this machine has that games need, and what to do about anything missing."""

import argparse
import json
from collections import Counter

from cinder.cli.options import whole_number
from cinder.core.errors import suggest
from cinder.core.findings import SELF_TEST
from cinder.manifest.diagnostics import printable

PATIENCE = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("topics", nargs="*", metavar="TOPIC", help="such as adapter or audio; by default all")
    add("--self-test", action="store_true", help="check what the GPU draws against formulas, and time its passes")
    add("--json", action="store_true", help="print the findings as JSON")
    add(
        "--timeout",
        type=whole_number(1, 3600),
        default=PATIENCE,
        metavar="SECONDS",
        help=f"for each topic; by default {PATIENCE}",
    )


def run(options: argparse.Namespace) -> int:
    from cinder.authoring.examination import examine
    from cinder.authoring.probes import PROBES

    for topic in options.topics:
        if topic not in PROBES:
            options.usage_error(f"there is no topic {topic!r}; {suggest(topic, PROBES)}")
    usual = ["engine", "adapter"] if options.self_test else [topic for topic in PROBES if topic != SELF_TEST]
    topics, findings = [*(options.topics or usual), *[SELF_TEST] * options.self_test], []
    for finding in examine(list(dict.fromkeys(topics)), options.timeout):
        findings.append(finding)
        if not options.json:
            print(printable(f"{finding.status:8} {finding.topic:9} {finding.detail}"), flush=True)
            if finding.remedy:
                print(printable(f"{'':18} -> {finding.remedy}"))
    counts = Counter(finding.status for finding in findings)
    if options.json:
        totals = {"errors": counts["error"], "warnings": counts["warning"]}
        print(json.dumps({"findings": [finding._asdict() for finding in findings], **totals}, indent=2))
    else:
        print(f"errors: {counts['error']}, warnings: {counts['warning']}")
    return int(counts["error"] > 0)
