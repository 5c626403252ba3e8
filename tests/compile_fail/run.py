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

import re
import sys
from pathlib import Path

from compiler import Compiler, report

CASE = re.compile(r"^#ifdef (WRONG_\w+)\s+// (.+)$", re.MULTILINE)
BODY = re.compile(r"(?<=\)) \{\n(?:[ #].*\n|\n)*\}$", re.MULTILINE)
LONGEST_FIRST_ERROR = 600
MOST_ERRORS = 3


def isolated(source, name):
    """The source without the bodies of the other cases, whose templates are most of the cost."""

    def keep_or_drop(body):
        names = [case[0] for case in CASE.findall(body[0])]
        return body[0] if not names or name in names else ";" + "\n" * body[0].count("\n")

    return f'#line 1 "{source}"\n' + BODY.sub(keep_or_drop, source.read_text())


def verdict(output, pattern):
    errors = [line.split("error: ", 1)[1] for line in output.splitlines() if "error: " in line]
    if not errors:
        return "it compiled"
    if not re.search(pattern, errors[0]):
        return f"the first error does not match /{pattern}/"
    if len(errors[0]) > LONGEST_FIRST_ERROR or len(errors) > MOST_ERRORS:
        return f"too long to read: {len(errors)} errors, the first of {len(errors[0])} characters"
    return None


def findings(database, *names):
    compiler = Compiler(database, names[0])
    compiler.command = [word for word in compiler.command if word != "-Werror"]
    compiler.precompile("".join(f"#include <{name}>\n" for name in ("gpuok/gpuok.hpp", "complex", "string", "vector")))
    for source in (Path(name).resolve() for name in names):
        for name, pattern in CASE.findall(source.read_text()):
            output = compiler.errors(isolated(source, name), f"-D{name}", f"-iquote{source.parent}")
            problem = verdict(output, pattern)
            yield f"{source.stem}: {name}", problem and f"{problem}\n{output}"


report(findings(*sys.argv[1:]))
