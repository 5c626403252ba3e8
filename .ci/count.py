#!/usr/bin/env python3
"""Prints `N passed, N failed, N skipped` for Meson's JSON test logs: each TAP case counts, or else the whole test."""
import collections
import fileinput
import json
import re

OUTCOMES = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped", "IGNORED": "skipped"}

totals = collections.Counter()
with fileinput.input() as log:
    for test in map(json.loads, log):
        cases = collections.Counter(
            "failed" if failed else "skipped" if " # SKIP" in rest else "passed"
            for failed, rest in re.findall(r"^(not )?ok \d+(.*)", test.get("stdout", ""), re.MULTILINE)
        )
        outcome = OUTCOMES.get(test["result"], "failed")
        # A crash or a timeout is a failure even if every case that was reported passed.
        if not cases or (outcome == "failed" and not cases["failed"]):
            cases[outcome] += 1
        totals += cases
print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
