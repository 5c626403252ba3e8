#!/usr/bin/env python3
"""Checks of the headers, the manual's code, the folders and the table of statuses.

usage: check.py headers|cuda_headers|manual|layers|statuses COMPILE_COMMANDS
"""

import os
import re
import sys
from pathlib import Path

from compiler import ROOT, Compiler, report

PUBLIC = ROOT / "include"
# A folder uses only itself and those of a lower rank.
RANKS = {"core": 0, "device": 1, "engine": 2, "memory": 3, "runtime": 4, "blas": 5, "fft": 5, "random": 5, "graph": 5}


def host():
    return Compiler(sys.argv[2], ROOT / "tests/sources/model.cpp")


def nvcc():
    return Compiler(sys.argv[2], ROOT / "tests/sources/model.cu")


def includes(*patterns):
    return [f"#include <{path.relative_to(PUBLIC)}>\n" for each in patterns for path in sorted(PUBLIC.rglob(each))]


def cpu_seconds(action):
    before = os.times()
    action()
    return sum(os.times()[2:4]) - sum(before[2:4])


def headers():
    compiler = host()
    # From CUDA 13 on, CCCL has a folder of its own, which only nvcc finds unasked.
    compiler.command += [f"{word}/cccl" for word in compiler.command if word.startswith("-isystem/")]
    for line in includes("*.hpp"):
        problem = compiler.errors(line, "-std=c++20", "-Wpedantic", "-Wconversion", "-Wno-sign-conversion")
        yield f"{line[10:-2]} compiles alone as C++20", problem
    whole = "#include <gpuok/gpuok.hpp>\n"
    seconds = min(cpu_seconds(lambda: compiler.errors(whole)) for _ in range(3))
    yield f"gpuok.hpp compiles as C++23, in {seconds:.2f} s", compiler.errors(whole)


def cuda_headers():
    compiler = nvcc()
    for line in includes("*.hpp", "*.cuh"):
        yield f"{line[10:-2]} compiles alone under nvcc", compiler.errors(line)


def manual():
    """Each block holds whole declarations, and may rely on the prelude."""
    prelude = "#include <gpuok/gpuok.hpp>\nusing namespace gpuok;\n"
    plain, cuda = host(), nvcc()
    plain.precompile(prelude)
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]:
        text = page.read_text()
        for block in re.finditer(r"^```(cpp|cuda)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            line = text.count("\n", 0, block.start(2)) + 1
            code = f'#line {line} "{page}"\n{block[2]}'
            problem = plain.errors(code, "-Wno-unused") if block[1] == "cpp" else cuda.errors(prelude + code)
            yield f"{page.relative_to(ROOT)}:{line} compiles", problem


def layers():
    for folder, rank in RANKS.items():
        wrong = [
            f"{path.relative_to(ROOT)} includes {used}/"
            for path in [*PUBLIC.glob(f"gpuok/{folder}/**/*.*"), *ROOT.glob(f"lib/{folder}/**/*.?pp")]
            for used in re.findall(r'#include "(?:gpuok/)?(\w+)/', path.read_text())
            if used != folder and RANKS[used] >= rank
        ]
        yield f"{folder} uses only the folders below it", "\n".join(wrong)


def statuses():
    """A toolkit may know more than the machine that runs the GPU tests."""
    folders = (Path(word.removeprefix("-isystem")) for word in host().command if word.startswith("-isystem/"))
    header = next(path for folder in folders for path in folder.glob("driver_types.h"))
    known = dict(re.findall(r"^ +(cudaError\w+) += +(\d{1,3})\b", header.read_text(), re.MULTILINE))
    table = (ROOT / "lib/device/cuda_statuses.cpp").read_text()
    missing = [name for name, code in known.items() if f"({name}," not in table and f'{{{code}, "{name}"' not in table]
    yield "the table has every status in the toolkit's header", " ".join(missing) if known else "none was found"


report(globals()[sys.argv[1]]())
