"""Writes reports into the working directory, for a test in a browser to open.

Importing it makes the modules of tests/cli/helpers importable.
"""

import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli" / "helpers"))

from corpus import CORPUS  # noqa: E402
from support import WAVEPROF, write  # noqa: E402


def report(name, *arguments):
    subprocess.run([WAVEPROF, "report", "-q", *arguments, "-o", f"{name}.html"], check=True)


def report_files(name, files):
    """Reports a profile that is given as the contents of its files, by their names."""
    for file, content in files.items():
        write(Path(name) / file, content)
    report(name, name)


def report_sample():
    subprocess.run([os.environ["WAVEPROF_MAKE_SAMPLE"], "sample"], check=True, capture_output=True)
    report("sample", "sample")


def report_real(*cases):
    """Reports cases of the corpus, if it is there, each under the last part of its path."""
    for case in cases if CORPUS.is_dir() else []:
        report(Path(case).name, CORPUS / case)
