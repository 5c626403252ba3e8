#!/usr/bin/env python3
"""Checks that misuse does not compile.

usage: run.py COMPILE_COMMANDS SOURCE...

A source holds each case beside its twin, which the normal build compiles:

    #ifdef WRONG_name  // a pattern that the first error must match
      ...
    #else
      ...
    #endif
"""

import json
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

CASE = re.compile(r"^#ifdef (WRONG_\w+)\s+// (.+)$", re.MULTILINE)
BODY = re.compile(r"(?<=\)) \{\n(?:[ #].*\n|\n)*\}$", re.MULTILINE)
LONGEST_FIRST_ERROR = 600
MOST_ERRORS = 3


def compiler_for(database, source):
    """The build's own command for the source, without its inputs and outputs."""
    entry = next(e for e in database if pathlib.Path(e["directory"], e["file"]).resolve() == source)
    words = shlex.split(entry["command"])
    kept = [w for w in words[: words.index("-MD")] if not w.startswith("-fdiagnostics-color") and w != "-Werror"]
    return kept, entry["directory"]


def isolated(source, name):
    """The source without the bodies of the other cases, whose templates are most of the cost."""

    def keep_or_drop(body):
        names = [case[0] for case in CASE.findall(body[0])]
        return body[0] if not names or name in names else ";" + "\n" * body[0].count("\n")

    return f'#line 1 "{source}"\n' + BODY.sub(keep_or_drop, source.read_text())


def errors_in(output):
    return [line.split("error: ", 1)[1] for line in output.splitlines() if "error: " in line]


def verdict(errors, pattern):
    if not errors:
        return "it compiled"
    if not re.search(pattern, errors[0]):
        return f"the first error does not match /{pattern}/"
    if len(errors[0]) > LONGEST_FIRST_ERROR or len(errors) > MOST_ERRORS:
        return f"too long to read: {len(errors)} errors, the first of {len(errors[0])} characters"
    return None


def main():
    database = json.loads(pathlib.Path(sys.argv[1]).read_text())
    sources = [pathlib.Path(name).resolve() for name in sys.argv[2:]]
    cases = [(source, *case) for source in sources for case in CASE.findall(source.read_text())]
    command, directory = compiler_for(database, sources[0])
    print(f"1..{len(cases)}")
    with tempfile.TemporaryDirectory() as scratch:
        header = pathlib.Path(scratch, "common.hpp")
        header.write_text("#include <gpuok/gpuok.hpp>\n#include <complex>\n#include <string>\n#include <vector>\n")
        subprocess.run([*command, "-x", "c++-header", header, "-o", f"{header}.gch"], cwd=directory, check=True)
        for number, (source, name, pattern) in enumerate(cases, 1):
            run = [*command, "-fsyntax-only", "-include", header, f"-D{name}", f"-iquote{source.parent}", "-xc++", "-"]
            output = subprocess.run(run, input=isolated(source, name), cwd=directory, capture_output=True, text=True)
            errors = errors_in(output.stderr)
            problem = verdict(errors, pattern)
            print(f"{'not ok' if problem else 'ok'} {number} - {name}", flush=True)
            if problem:
                print(f"{name}: {problem}\n{output.stderr[:3000]}", file=sys.stderr)
            else:
                print(f"# {errors[0]}")


main()
