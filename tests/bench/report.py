#!/usr/bin/env python3
"""usage: report.py JSON

Rewrites the table and the chart of docs/performance.md from the output of `./dev bench --peers --json JSON`.
"""

import itertools
import json
import math
import sys
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent.parent / "docs"
HEADING = "## All timings\n"
CHARTED = [
    ("one-line FFT 1048576", "plan, execute, destroy"),
    ("download 256 MiB into new memory", "vector, cudaMemcpy"),
    ("allocate and free 1000003 B", "RMM pool"),
    ("268435456 normal floats", "cuRAND's default"),
    ("graph of 16 chains of 12 calls", "stream capture"),
    ("upload 500000004 B", "cudaMemcpy"),
    ("download 500000004 B", "cudaMemcpy"),
    ("program: spectrogram of 240 MB", "careful raw CUDA"),
    ("graph of 100 kernels on 200 floats", "<<<>>> one by one"),
    ("bfloat16 gemm with bias and ReLU, 512x512x512", "cublasGemmEx and a kernel"),
    ("float gemm, 128x128x128", "cublasGemmEx"),
    ("float gemm, 3072x2560x2048", "cublasGemmEx"),
    ("FFT 1048576", "cufftExecC2C"),
    ("launch, three owners", "<<<>>>"),
    ("FFT 256", "cufftExecC2C"),
    ("axpy, 3721", "cuBLAS"),
]


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def line(row):
    verdict = "" if row["target"] == 0 else f"{row['target']:.3g} {'holds' if row['holds'] else '**misses**'}"
    times = [figure(row[side] * 1e6) for side in ("baseline_seconds", "gpuok_seconds")]
    ratio = f"{row['ratio']:.3f}" if row["ratio"] >= 0.01 else f"{row['ratio']:.2g}"
    cells = [escape(row["name"], False), escape(row["baseline"], False), *times, ratio, f"{row['spread']:.3f}", verdict]
    return f"| {' | '.join(cells)} |\n"


def table(machine, rows):
    aimed = [row["holds"] for row in rows if row["target"] != 0]
    text = f"{HEADING}\n{machine}.\n{sum(aimed)} of {len(aimed)} targets hold.\n"
    for group, members in itertools.groupby(rows, lambda row: row["group"]):
        text += f"\n### {group}\n\n| Work | Baseline | Baseline µs | gpuok µs | Ratio | Spread | Target |\n"
        text += "|---|---|--:|--:|--:|--:|---|\n" + "".join(map(line, members))
    return text


def chart(rows):
    ratios = {(row["name"], row["baseline"]): row["ratio"] for row in rows}
    origin, decade, step = 560, 190, 24
    height = step * (len(CHARTED) + 2)
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{origin}" y="18" text-anchor="middle" font-weight="bold">Times as fast as the baseline (log scale)</text>',
        f'<path d="M{origin} {step}V{height - 8}" stroke="black"/>',
    ]
    for index, key in enumerate(sorted(CHARTED, key=ratios.get)):
        y, width = step * (index + 2), -decade * math.log10(ratios[key])
        colour = "#2a7ab0" if width >= 0 else "#c8553d"
        shapes += [
            f'<text x="{origin - 24}" y="{y}" text-anchor="end">{escape(key[0])} <tspan fill="#666">vs {escape(key[1])}</tspan></text>',
            f'<rect x="{origin + min(width, 0):.1f}" y="{y - 13}" width="{abs(width):.1f}" height="16" fill="{colour}"/>',
            f'<text x="{origin + max(width, 0) + 6:.1f}" y="{y}">{1 / ratios[key]:.2f}</text>',
        ]
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 880 {height}" font-family="sans-serif" font-size="13">'
    return "\n".join([head, *shapes, "</svg>\n"])


if len(sys.argv) != 2:
    sys.exit(__doc__)
results = json.loads(Path(sys.argv[1]).read_text())
page = DOCS / "performance.md"
(DOCS / "performance.svg").write_text(chart(results["rows"]))
page.write_text(page.read_text().split(HEADING)[0] + table(results["machine"], results["rows"]))
