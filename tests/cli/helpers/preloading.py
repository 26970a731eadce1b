"""Puts the HIP tracer into a command without the collector."""

import tempfile
from pathlib import Path

import records
from support import WAVEPROF

HIP_LIBRARY = Path(WAVEPROF).with_name("libwaveprof-hip.so")


def tracing(directory):
    """The variables that the collector would set."""
    return dict(LD_PRELOAD=str(HIP_LIBRARY), HSA_TOOLS_LIB=str(HIP_LIBRARY),
                WAVEPROF_TRACE_DIRECTORY=str(directory))


def run_traced(case, *command, env=None, **how):
    """Runs on a null_gpu.Case's GPU. The outcome also has the `traces`, and the first `trace`."""
    with tempfile.TemporaryDirectory() as directory:
        done = case.run_on_gpu(*command, env={**tracing(directory), **(env or {})}, **how)
        done.traces = records.read_directory(directory)
    done.trace = done.traces[0]
    return done
