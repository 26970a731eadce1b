"""Measures a difference that is far smaller than the noise of whole runs.

Variants of one program run at the same time, but only one has the turn, and it passes after some
milliseconds. Whatever else the machine does thus falls on all alike. A process adds up all of its
turns, so costs that arise only now and then are counted. Processes differ by their addresses too,
so there are many rounds of them, and a result is the median of the rounds.
"""

from __future__ import annotations

import math
import os
import socket
import statistics
import struct
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, Sequence

from harness import BenchError, Command

REPORT = struct.Struct("3q")  # see turns.h
PATIENCE_SECONDS = 120
ENDED = "threads that have ended"


@dataclass
class Usage:
    """What one process used in its turns."""

    launches: int = 0
    wall_ns: int = 0
    in_calls_ns: list[int] = field(default_factory=list)  # of each turn
    peak_mb: float = 0  # since it began
    cpu_ns: Counter[str] = field(default_factory=Counter)  # by thread name; "" is the main thread


@dataclass(frozen=True)
class Estimate:
    """A median, and an interval that holds the true one with a probability of at least 95 %."""

    median: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.median:.2f} ({self.low:.2f} to {self.high:.2f})"


def estimate(values: Sequence[float]) -> Estimate:
    """Takes at least 6 values. The interval is the sign test's, which assumes no distribution."""
    ordered, count, outside = sorted(values), len(values), 0
    while 2 * sum(math.comb(count, k) for k in range(outside + 2)) <= 0.05 * 2**count:
        outside += 1
    return Estimate(statistics.median(ordered), ordered[outside], ordered[-1 - outside])


def cpu_ns_by_thread(process: int) -> Counter[str]:
    times: Counter[str] = Counter()
    for task in Path(f"/proc/{process}/task").iterdir():
        try:
            name = "" if task.name == str(process) else (task / "comm").read_text().strip()
            times[name] += int((task / "schedstat").read_text().split()[0])
        except (FileNotFoundError, ProcessLookupError):
            if task.exists():
                raise
    # The clock of the whole process, as clock_getcpuclockid makes it, includes threads that ended.
    times[ENDED] = time.clock_gettime_ns(~process << 3 | 2) - sum(times.values())
    return times


def peak_mb(process: int) -> float:
    kib = Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0]
    return int(kib) * 1024 / 1e6


class Player:
    """A process that waits for its turn."""

    def __init__(self, label: str, line: socket.socket) -> None:
        self.label, self.line = label, line
        self.line.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self.line.settimeout(PATIENCE_SECONDS)
        self.process, self.has_hung_up = 0, False

    def await_report(self) -> tuple[int, ...]:
        # The socket tells who wrote, since the command may be a script that starts the program.
        credentials = struct.Struct("3i")
        report, notes, _, _ = self.line.recvmsg(REPORT.size, socket.CMSG_SPACE(credentials.size))
        if not report:
            self.has_hung_up = True
            raise BenchError(f"{self.label} ended before its last turn")
        self.process = credentials.unpack(notes[0][2])[0]
        return REPORT.unpack(report)

    def play(self, usage: Usage) -> None:
        self.line.send(b"!")
        launches, wall_ns, in_calls_ns = self.await_report()
        usage.launches += launches
        usage.wall_ns += wall_ns
        usage.in_calls_ns.append(in_calls_ns)


@contextmanager
def started(command: Command) -> Iterator[Player]:
    """Afterwards the program runs to its end, and must succeed."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours, theirs, tempfile.TemporaryFile("w+", errors="replace") as errors:
        player = Player(command.label, ours)
        child = subprocess.Popen(
            [str(word) for word in command.words], pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors,
            env={**os.environ, **command.environment, "TURNS_SOCKET": str(theirs.fileno())})
        theirs.close()
        try:
            yield player
            ours.send(b"!")
            child.wait(PATIENCE_SECONDS)
        finally:
            has_ended = player.has_hung_up or child.poll() is not None
            if not has_ended:
                child.kill()
            if child.wait() != 0 and has_ended:
                errors.seek(0)
                raise BenchError(f"{command.label} exited with {child.returncode}\n{errors.read()}")


def play_stage(players: Sequence[Player], turns: int) -> list[Usage]:
    usages = [Usage(cpu_ns=cpu_ns_by_thread(player.process)) for player in players]
    for _ in range(turns):
        for player, usage in zip(players, usages):
            player.play(usage)
    for player, usage in zip(players, usages):
        usage.cpu_ns = cpu_ns_by_thread(player.process) - usage.cpu_ns
        usage.peak_mb = peak_mb(player.process)
    return usages


def play_round(commands: Sequence[Command], stages: Sequence[int]) -> list[list[Usage]]:
    """Gives the usage of each command in each stage, which is a number of turns. A command passes
    the turn once more before those, when it is ready."""
    with ExitStack() as stack:
        players = [stack.enter_context(started(command)) for command in commands]
        for player in players:
            player.await_report()
        usages = [play_stage(players, turns) for turns in stages]
    return usages
