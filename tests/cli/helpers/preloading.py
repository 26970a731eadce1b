"""Puts the HIP tracer into a command without the collector."""

from pathlib import Path

from support import WAVEPROF

HIP_LIBRARY = Path(WAVEPROF).with_name("libwaveprof-hip.so")


def tracing(directory):
    """The variables that the collector would set."""
    return dict(LD_PRELOAD=str(HIP_LIBRARY), HSA_TOOLS_LIB=str(HIP_LIBRARY),
                WAVEPROF_TRACE_DIRECTORY=str(directory))
