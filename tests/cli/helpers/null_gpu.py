"""Builds HIP programs, runs commands on the null GPU, and reads its log.

    @null_gpu.on_each_runtime
    class Launches(null_gpu.Case):
        def test_a_kernel_takes_its_time(self):
            done = self.run_on_gpu(self.program("basics.hip"), "launch", times={"scale": "5ms"})
            self.assertEqual([kernel.ns for kernel in done.log.kernels], [5_000_000])

NULL_GPU_RUNTIMES="6.0.2 6.1.0" runs such classes on other runtimes in build-tools/.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

CHECKOUT = Path(__file__).resolve().parents[3]
SCRIPT = CHECKOUT / "scripts/null-gpu"
SOURCES = CHECKOUT / "tests/cli/hip"
HOST = -1  # in place of a GPU's number

sys.path.append(str(CHECKOUT / "tests/null_gpu"))
import launch  # noqa: E402
from cache import TOOLS, cached  # noqa: E402


@dataclass(frozen=True)
class Runtime:
    name: str  # as scripts/null-gpu takes it

    @property
    def prefix(self):
        return None if self.name == "system" else (TOOLS / f"rocm-{self.name}").resolve()

    def library(self, name="libamdhip64.so"):
        """The real path of one of its libraries, or None."""
        folders = [self.prefix / "lib"] if self.prefix else Path("/usr/lib").glob("*-linux-gnu")
        return next((path.resolve() for folder in folders for path in folder.glob(f"{name}*")),
                    None)

    @property
    def version(self):
        """HIP's major and minor version."""
        return tuple(map(int, self.library().name.split(".")[2:4]))

    def require(self):
        if not self.library():
            raise unittest.SkipTest(f"needs the HIP runtime '{self.name}'")


DEBIAN, CONDA = Runtime("system"), Runtime("6.3.3")
RUNTIMES = [Runtime(name) for name in os.environ.get("NULL_GPU_RUNTIMES", "").split()] or [
    DEBIAN, CONDA]


def build(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise AssertionError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")


def built(source, compiler, *options):
    """What a compiler other than hipcc makes of one file in tests/cli/hip."""
    source = SOURCES / source
    return cached(source.stem, [source, compiler, options], lambda folder: build(
        compiler, source, *options, "-o", folder / source.stem)) / source.stem


def with_headers(source):
    """The source, and what it includes in quotes from its own folder."""
    names = re.findall(r'^#include "(.+)"', source.read_text(), re.M)
    headers = [source.parent / name for name in names if (source.parent / name).exists()]
    return [source, *(path for header in headers for path in with_headers(header))]


def compiled(source, *options):
    """An object file for gfx90a. A relative `source` is in tests/cli/hip."""
    DEBIAN.require()
    if not shutil.which("hipcc"):
        raise unittest.SkipTest("needs hipcc")
    source = SOURCES / source
    return cached(source.stem, [*with_headers(source), options, DEBIAN.library().name],
                  lambda folder: build("hipcc", "-O1", "-fPIC", "--offload-arch=gfx90a", *options,
                                       "-x", "hip", "-c", source, "-o", folder / "code.o")
                  ) / "code.o"


def program(source, runtime=DEBIAN, options=(), link=()):
    """The path of a program for that runtime. `options` are hipcc's, and `link` the linker's."""
    runtime.require()
    code, name = compiled(source, *options), Path(source).stem
    link = [*map(str, link), "-lamdhip64", "-pthread", "-ldl"]
    if runtime.prefix:
        folder = runtime.prefix / "lib"
        link += [f"-L{folder}", f"-Wl,-rpath,{folder}", "-Wl,--allow-shlib-undefined"]
    return cached(name, [str(code), link],
                  lambda folder: build("g++", code, "-o", folder / name, *link)) / name


@dataclass(frozen=True)
class Work:
    """Times are those of the host's CLOCK_MONOTONIC_RAW. Each process numbers its own queues."""
    pid: int
    gpu: int
    queue: int
    start_ns: int
    end_ns: int
    start_tick: int
    end_tick: int

    @property
    def ns(self):
        return self.end_ns - self.start_ns


@dataclass(frozen=True)
class Dispatch(Work):
    name: str  # the symbol, mangled
    grid: tuple  # in work-items
    workgroup: tuple
    lds: int  # static and dynamic
    scratch: int  # for each work-item
    has_signal: bool


@dataclass(frozen=True)
class Copy(Work):
    engine: str  # "sdma", or a kernel of "hip" or of "hsa", which also uploads code that way
    name: str  # of HIP's kernel
    bytes: int
    is_fill: bool
    source: int  # a GPU or HOST
    destination: int

    @property
    def direction(self):
        """HtoD, DtoH, DtoD, HtoH or fill."""
        ends = ["H" if end == HOST else "D" for end in (self.source, self.destination)]
        return "fill" if self.is_fill else "to".join(ends)


@dataclass
class Log:
    """Work is in the order of its ending, one process after another. What HIP copies with a kernel
    is among both the dispatches and the copies."""
    pids: list = field(default_factory=list)  # of the processes that opened the driver
    dispatches: list = field(default_factory=list)
    copies: list = field(default_factory=list)
    barriers: list = field(default_factory=list)
    # For allocations, allocated_bytes, events and queues: (ns, how many live) after each change.
    objects: dict = field(default_factory=dict)

    @property
    def kernels(self):
        """The dispatches that are not HIP's own."""
        return [each for each in self.dispatches if not each.name.startswith("__amd_rocclr_")]

    def alive(self, kind, at_ns=float("inf")):
        """Makes sense for one process."""
        return [0, *(count for ns, count in self.objects.get(kind, []) if ns <= at_ns)][-1]

    def peak(self, kind):
        return max((count for _, count in self.objects.get(kind, [])), default=0)


def read_log(directory, pid="*"):
    log = Log()
    kinds = dict(dispatch=(Dispatch, log.dispatches), copy=(Copy, log.copies),
                 barrier=(Work, log.barriers))
    for path in sorted(Path(directory).glob(f"{pid}.jsonl"), key=lambda path: int(path.stem)):
        log.pids.append(int(path.stem))
        whole_lines = path.read_text().split("\n")[:-1]
        for entry in json.loads(f"[{','.join(whole_lines)}]"):
            kind = entry.pop("kind")
            if kind == "objects":
                log.objects.setdefault(entry["name"], []).append((entry["ns"], entry["count"]))
                continue
            if kind == "dispatch":
                entry.update(grid=tuple(entry["grid"]), workgroup=tuple(entry["workgroup"]))
            make, entries = kinds[kind]
            entries.append(make(pid=log.pids[-1], **entry))
    return log


def command_line(*command, runtime=DEBIAN, log=None, times=None, options=()):
    """For subprocess. `times` is like {"scale": "5ms", "": "1us"}; `options` are the script's."""
    runtime.require()
    words = [SCRIPT, "--runtime", runtime.name, *(["--log", log] if log else []),
             *(f"--time={name}={time}" for name, time in (times or {}).items()), *options,
             "--", *command]
    return list(map(str, words))


def start(*command, env, cwd, **how):
    """Does the script's work here, since starting Python takes a fifth of a usual run."""
    arguments = launch.parse_arguments(command_line(*command, **how)[1:])
    inherited = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    return subprocess.Popen(
        arguments.command, env=launch.environment(arguments, inherited), cwd=cwd,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        errors="replace", start_new_session=True)


@dataclass
class Outcome:
    returncode: int
    stdout: str
    stderr: str
    log: Log


def run(*command, status: Optional[int] = 0, env=None, cwd=None, timeout=300, **how):
    """Checks the exit status, unless that is None. `env` adds variables, and `how` goes to
    command_line. The command's process group does not outlive the call."""
    with tempfile.TemporaryDirectory() as log, start(*command, log=log, env=env, cwd=cwd,
                                                     **how) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        finally:
            try:
                os.killpg(process.pid, signal.SIGKILL)
            except ProcessLookupError:
                pass
        if status is not None and process.returncode != status:
            raise AssertionError(f"status {process.returncode}, not {status}:\n{stdout}{stderr}")
        return Outcome(process.returncode, stdout, stderr, read_log(log))


class Case(unittest.TestCase):
    runtime = DEBIAN
    maxDiff = None

    @classmethod
    def program(cls, source, **how):
        return program(source, cls.runtime, **how)

    @classmethod
    def run_on_gpu(cls, *command, **how):
        return run(*command, runtime=cls.runtime, **how)


def on_each_runtime(case):
    """Runs the class on the first runtime, and adds one such as NAME_6_3_3 for each other."""
    case.runtime = RUNTIMES[0]
    for runtime in RUNTIMES[1:]:
        name = f"{case.__name__}_{runtime.name.replace('.', '_')}"
        setattr(sys.modules[case.__module__], name,
                type(name, (case,), dict(runtime=runtime, __module__=case.__module__)))
    return case
