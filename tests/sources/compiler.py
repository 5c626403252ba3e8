"""The build's own compile commands, for checks that compile text of their own, and their report in TAP."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent


class Compiler:
    """Compiles as the build does `model`, one of its source files, but no further than it takes to find errors."""

    def __init__(self, database, model):
        entries = json.loads(Path(database).read_text())
        entry = next(e for e in entries if Path(e["directory"], e["file"]).resolve() == Path(model).resolve())
        words = shlex.split(entry["command"])
        unwanted = ("-fdiagnostics-color", "-O", "-fsanitize")
        self.command = [w for w in words[: words.index("-MD")] if not w.startswith(unwanted) and Path(w).name != "ccache"]
        self.directory = entry["directory"]
        self.cuda = entry["file"].endswith(".cu")
        self.scratch = tempfile.TemporaryDirectory()

    def precompile(self, text):
        """Puts the text before every source."""
        header = Path(self.scratch.name, "common.hpp")
        header.write_text(text)
        command = [*self.command, "-xc++-header", header, "-o", f"{header}.gch"]
        subprocess.run(command, cwd=self.directory, check=True)
        self.command += ["-include", header]

    def errors(self, text, *flags):
        """The compiler's output if it refuses the text, and otherwise nothing."""
        source = Path(self.scratch.name, "source.cu" if self.cuda else "source.cpp")
        source.write_text(text)
        stop = ["--cuda", "-o", f"{source}.ii"] if self.cuda else ["-fsyntax-only"]
        done = subprocess.run([*self.command, *stop, *flags, source], cwd=self.directory, capture_output=True, text=True)
        return done.stdout + done.stderr if done.returncode != 0 else ""


def report(findings):
    """Each finding is the name of a case and what is wrong with it, if anything."""
    number = 0
    for number, (name, problem) in enumerate(findings, 1):
        print(f"{'not ok' if problem else 'ok'} {number} - {name}", flush=True)
        if problem:
            print(f"{name}: {problem[:4000]}", file=sys.stderr)
    print(f"1..{number}")
    if number == 0:
        sys.exit("there was nothing to check")
