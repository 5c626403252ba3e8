#!/usr/bin/env python3
"""Checks that the harness reports each case of harness-probe as its name says, and that count.py adds them up."""
import collections
import json
import re
import subprocess
import sys
import tempfile

probe, count = sys.argv[1:]
run = subprocess.run([probe], capture_output=True, text=True)
assert run.returncode == 1, run

*lines, plan = run.stdout.splitlines()
assert lines and plan == f"1..{len(lines)}", run
totals = collections.Counter()
for line in lines:
    expected = re.search(r" - (\w+):", line)[1]
    actual = "fail" if line.startswith("not ok") else "skip" if line.endswith(" # SKIP needs a real GPU") else "pass"
    assert actual == expected, (line, run.stderr)
    totals[actual] += 1


def counted(**entry):
    with tempfile.NamedTemporaryFile("w") as log:
        print(json.dumps(entry), file=log, flush=True)
        return subprocess.run([sys.executable, count, log.name], capture_output=True, text=True).stdout.strip()


assert counted(result="FAIL", stdout=run.stdout) == "{pass} passed, {fail} failed, {skip} skipped".format(**totals)
assert counted(result="TIMEOUT", stdout="ok 1 - a\n") == "1 passed, 1 failed, 0 skipped"
assert counted(result="ERROR", stdout="ok 1 - a\n1..1\n") == "1 passed, 1 failed, 0 skipped"
assert counted(result="OK", stdout="hello\n") == "1 passed, 0 failed, 0 skipped"
assert counted(result="SKIP") == "0 passed, 0 failed, 1 skipped"
