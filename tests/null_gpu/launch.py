"""Runs a command with a null GPU: a mock of the kernel's driver, on which AMD's real runtime
works with no GPU and no root. Copies are carried out. Kernels only take time."""

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from typing import Dict, List, NamedTuple, Optional

import topology
from cache import TOOLS, cached

HERE = Path(__file__).resolve().parent
NS_PER_UNIT = dict(ns=1, us=10**3, ms=10**6, s=10**9)
TERM = re.compile(r"(\d+(?:\.\d+)?)(ns|us|ms|s)(/item|/byte)?")
RUNTIME_LIBRARIES = ["libamdhip64.so", "libhsa-runtime64.so", "libhiprtc.so",
                     "libhiprtc-builtins.so", "libamd_comgr.so"]


class Time(NamedTuple):
    fixed_ns: int = 0
    fs_per_unit: int = 0
    pattern: str = ""

    def __str__(self) -> str:
        return f"{self.fixed_ns} {self.fs_per_unit}"


def parse_time(text: str) -> Time:
    fixed = per_unit = Fraction(0)
    for term in text.split("+"):
        match = TERM.fullmatch(term)
        if not match:
            raise argparse.ArgumentTypeError(f"'{term}' is not a time, such as 5us or 0.1ns/item")
        ns = Fraction(match[1]) * NS_PER_UNIT[match[2]]
        fixed, per_unit = (fixed, per_unit + ns) if match[3] else (fixed + ns, per_unit)
    return Time(round(fixed), round(per_unit * 10**6))


def parse_named_time(text: str) -> Time:
    pattern, _, time = text.rpartition("=")
    return parse_time(time)._replace(pattern=pattern)


def parse_runtime(text: str) -> Optional[Path]:
    if text == "system":
        return None
    prefix = Path(text) if "/" in text else TOOLS / f"rocm-{text}"
    if not (prefix / "lib/libhsa-runtime64.so").exists():
        raise argparse.ArgumentTypeError(f"there is no runtime in {prefix}")
    return prefix.resolve()


def parse_arguments(words: List[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/null-gpu", usage="%(prog)s [OPTION...] COMMAND...", description=__doc__,
        epilog="A TIME is a sum, such as 20us, 5us+0.01ns/item or 2us+0.04ns/byte.",
        allow_abbrev=False)
    add = parser.add_argument
    add("--arch", choices=topology.CHIPS, default="gfx90a", help="default: %(default)s")
    add("--gpus", type=int, choices=range(1, topology.MAX_GPUS + 1), default=1, metavar="N")
    add("--small-bar", action="store_true", help="the CPU cannot reach the GPU's memory")
    add("--peer-access", action="store_true", help="each GPU can reach the others' memory")
    add("--runtime", type=parse_runtime, help="system (the default), a version in build-tools/ "
        "such as 6.3.3, or the path of a conda prefix")
    add("--time", type=parse_named_time, action="append", default=[], metavar="[NAME=]TIME",
        help="of the kernels whose symbol contains NAME, which may have wildcards; the first that "
        "matches counts. Without a name: of all other kernels (10us)")
    add("--link-time", type=parse_time, metavar="TIME",
        help="of a copy that leaves or enters a GPU (5us+0.04ns/byte)")
    add("--vram-time", type=parse_time, metavar="TIME",
        help="of a copy or fill within a GPU (2us+0.002ns/byte)")
    add("--gap", type=parse_time, metavar="TIME",
        help="that a kernel waits after the work before it in its queue (4us)")
    add("--fast", action="store_true", help="work takes no time, unless one is given")
    add("--log", type=Path, metavar="DIRECTORY", help="where each process writes PID.jsonl")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    arguments = parser.parse_args(words)
    if arguments.command[:1] == ["--"]:
        del arguments.command[0]
    if not arguments.command:
        parser.error("no command was given")
    return arguments


def costs(arguments: argparse.Namespace) -> str:
    """In the form that settings.c reads."""
    unnamed = [time for time in arguments.time if not time.pattern]
    given = [unnamed[-1] if unnamed else None, arguments.link_time, arguments.vram_time,
             arguments.gap]
    defaults = ["10us", "5us+0.04ns/byte", "2us+0.002ns/byte", "4us"]
    first = " ".join(str(time or (Time() if arguments.fast else parse_time(default)))
                     for time, default in zip(given, defaults))
    return "\n".join([first, *(f"{time} *{time.pattern}*" for time in arguments.time
                               if time.pattern)])


def mock_library() -> str:
    def build(folder: Path) -> None:
        subprocess.run([*shlex.split(os.environ.get("CC", "cc")), "-std=c17", "-O2", "-g",
                        "-D_GNU_SOURCE", "-shared", "-fPIC", "-fvisibility=hidden", "-pthread",
                        f"-iquote{HERE}", f"-I{HERE}/include", *map(str, HERE.rglob("*.c")),
                        "-ldl", "-o", str(folder / "libnull-gpu.so")], check=True)

    return os.environ.get("NULL_GPU_LIBRARY") or str(
        cached("library", sorted(HERE.rglob("*.[ch]")), build) / "libnull-gpu.so")


def runtime_folder(prefix: Path) -> Path:
    """Has only the runtime and what it needs: the prefix's other libraries would upset shells."""
    def fill(folder: Path) -> None:
        own = [path for name in RUNTIME_LIBRARIES for path in prefix.glob(f"lib/{name}*")]
        listing = subprocess.run(["ldd", *map(str, own)], check=True, stdout=subprocess.PIPE,
                                 env={"PATH": os.environ["PATH"]}, text=True).stdout
        needed = map(Path, re.findall(rf"=> ({re.escape(str(prefix))}/.*) \(0x", listing))
        targets = {path.name: path.resolve() for path in [*own, *needed]}
        # With this name, libraries that were built for HIP 5 use this runtime too.
        targets.setdefault("libamdhip64.so.5", targets["libamdhip64.so"])
        for name, target in targets.items():
            (folder / name).symlink_to(target)

    return cached("runtime", [str(prefix), Path(__file__)], fill)


def inherited_environment() -> Dict[str, str]:
    """Python may have changed the locale's variables in its own."""
    entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    return {name: value for name, _, value in (entry.partition("=") for entry in entries) if name}


def environment(arguments: argparse.Namespace, inherited: Dict[str, str]) -> Dict[str, str]:
    chip = topology.CHIPS[arguments.arch]
    shape = topology.Shape(chip, arguments.gpus, arguments.small_bar, arguments.peer_access)
    root = cached("machine", [shape, os.cpu_count(), Path(topology.__file__)],
                  lambda folder: topology.write(folder, shape))
    variables = dict(inherited)
    variables.pop("NULL_GPU_LOG", None)
    variables.update(
        NULL_GPU_ROOT=str(root), WAVEPROF_SYSROOT=str(root), NULL_GPU_COSTS=costs(arguments),
        NULL_GPU_GPUS=f"{arguments.gpus} {chip.memory_gib * topology.GIB} {chip.model}")
    if arguments.log:
        arguments.log.mkdir(parents=True, exist_ok=True)
        variables["NULL_GPU_LOG"] = str(arguments.log.resolve())

    def put_first(name: str, value: object) -> None:
        variables[name] = ":".join(filter(None, [str(value), variables.get(name)]))

    library = mock_library()
    if re.search("[ :]", library):
        sys.exit(f"null-gpu: LD_PRELOAD cannot hold {library}, which has a space or a colon")
    # The mock comes last, since it passes no call on to another library.
    variables["LD_PRELOAD"] = f"{variables.get('LD_PRELOAD', '')}:{library}".lstrip(":")
    put_first("PATH", root / "bin")
    # AddressSanitizer would refuse to start behind a preloaded library.
    put_first("ASAN_OPTIONS", "verify_asan_link_order=0")
    if arguments.runtime:
        put_first("LD_LIBRARY_PATH", runtime_folder(arguments.runtime))
    return variables


def main() -> None:
    arguments = parse_arguments(sys.argv[1:])
    command: List[str] = arguments.command
    try:
        variables = environment(arguments, inherited_environment())
    except (OSError, subprocess.CalledProcessError) as problem:
        sys.exit(f"null-gpu: {problem}")
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, variables)
    except OSError as problem:
        print(f"null-gpu: cannot run {command[0]}: {problem.strerror}", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    main()
