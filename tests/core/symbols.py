#!/usr/bin/env python3
"""Checks what the library's object code imports.

usage: symbols.py SIMULATED_PROGRAM LIBRARY...
"""

import re
import subprocess
import sys

VENDOR = re.compile(r"cu(da|blas|fft|rand)?[A-Z]\w*")
# The forms of `new` without a nothrow_t throw, and so does each helper of the standard library's named __throw_*.
DEADLY = re.compile(
    r"_?_?exit|_Exit|quick_exit|abort|raise|__assert_fail|__cxa_(re)?throw\w*|std::terminate\(\)|std::__throw_.*"
    r"|std::__glibcxx_assert_fail.*|operator new(\[\])?\((?!.*nothrow_t).*"
)


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def symbols(which, *files):
    names = output("nm", which, "--demangle", "--format=just-symbols", *files).splitlines()
    return {name.partition("@")[0] for name in names}


program, *libraries = sys.argv[1:]
imported = symbols("--undefined-only", *libraries)
vendor = set(filter(VENDOR.fullmatch, imported))
assert "cudaLaunchKernel" in vendor, "nm's output was not understood"
checks = {
    "the simulator defines every vendor function that the library imports": vendor - symbols("--defined-only", program),
    "a simulated program loads no CUDA library": re.findall(r"NEEDED.*\[(libcu.*)\]", output("readelf", "-d", program)),
    "the library imports nothing that exits, aborts or throws": set(filter(DEADLY.fullmatch, imported)),
}
print(f"1..{len(checks)}")
for number, (name, culprits) in enumerate(checks.items(), 1):
    print(f"{'not ok' if culprits else 'ok'} {number} - {name}")
    for culprit in sorted(culprits):
        print(f"# {culprit}")
