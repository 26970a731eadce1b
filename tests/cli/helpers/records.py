"""Decodes the tracer's files from docs/tracer-records.md alone, and checks what that promises."""

import struct
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

NAME, DEVICE, CALL, KERNEL, TRANSFER, LOSS, EXIT = range(1, 8)
(RUNTIME, CODE, SYMBOL, DISPATCH, MOVE, ALLOCATION, FREE, PUSH, POP, START, STOP, MARK,
 THREAD_NAME) = range(8, 21)
UNKNOWN = 2**32 - 1
DIRECTIONS = ("unknown", "to device", "to host", "on device", "peer", "on host", "fill")
MEMORY_KINDS = ("device", "host", "managed", "unknown")
MARKER_KINDS = ("push", "pop", "start", "stop", "mark", "thread name")
TRANSFER_KINDS = ("write", "read", "copy", "fill", "map", "unmap", "other")
LOSS_CAUSES = ("no times", "no memory", "no space", "bypassed", "unfinished", "unsupported",
               "no calls", "no copies", "no code", "no queues")
COMMAND = "<QqqqqqII", "number called_ns returned_ns queued_ns start_ns end_ns device queue"


class Malformed(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Malformed(complaint)


def fields(body, layout, names):
    return SimpleNamespace(**dict(zip(names.split(), struct.unpack_from(layout, body))))


def keys(text):
    return dict(line.split("=", 1) for line in text.splitlines())


def known(value, bits=32):
    return None if value == 2**bits - 1 else value


class Trace:
    """One process's file. `spare` counts the bytes after the last record.

    HIP's dispatches are among `kernels`, and its moves are `copies`. What they do not know is None.
    """

    def __init__(self, path):
        self.path = Path(path)
        data = self.path.read_bytes()
        magic, version, at, self.process, self.parent, host = struct.unpack_from("<16s4I64s", data)
        require((magic, version) == (b"waveprof records", 2), "not a record file of version 2")
        self.api = ("opencl", "hip")[struct.unpack_from("<I", data, 96)[0]]
        self.runtime, self.code_objects, self.symbols, self.copies = {}, {}, [], []
        self.allocations, self.frees, self.markers = [], [], []
        self.host = host.rstrip(b"\0").decode()
        self.names, self.devices, self.calls, self.kernels, self.transfers = [], [], [], [], []
        self.losses, self.exited = Counter(), False
        while at + 8 <= len(data):
            size, kind, flags = struct.unpack_from("<IHH", data, at)
            if size == 0:
                break
            require(size % 8 == 0 and at + size <= len(data), f"a size of {size} at {at}")
            require("no space" not in self.losses, "a record after the space ran out")
            self.add(kind, flags, data[at + 8:at + size])
            at += size
        self.spare = len(data) - at

    def add(self, kind, flags, body):
        if kind == NAME:
            self.names.append(self.text(body, self.names))
        elif kind == DEVICE:
            self.devices.append(keys(self.text(body, self.devices)))
        elif kind == CALL:
            call = fields(body, "<qqQQIIi", "start_ns end_ns command bytes name thread status")
            call.name, call.blocks = self.names[call.name], bool(flags & 1)
            call.captured = bool(flags & 2)
            self.calls.append(call)
        elif kind == KERNEL:
            kernel = self.command(body)
            *sizes, name, kernel.local_bytes, kernel.private_bytes = struct.unpack_from(
                "<3Q6I", body, 56)
            kernel.grid, kernel.group = tuple(sizes[:3]), tuple(sizes[3:])
            kernel.name, kernel.replay = self.names[name], bool(flags & 1)
            self.kernels.append(kernel)
        elif kind == TRANSFER:
            transfer = self.command(body)
            transfer.bytes, which = struct.unpack_from("<QI", body, 56)
            transfer.kind = TRANSFER_KINDS[which]
            self.transfers.append(transfer)
        elif kind == LOSS:
            cause, count = struct.unpack_from("<II", body)
            self.losses[LOSS_CAUSES[cause]] += count
        elif RUNTIME <= kind <= THREAD_NAME:
            require(self.api == "hip", f"a record of kind {kind} for OpenCL")
            self.add_of_hip(kind, flags, body)
        else:
            require(kind == EXIT and not self.exited, f"an unexpected record of kind {kind}")
            self.exited = True

    def add_of_hip(self, kind, flags, body):
        if kind == RUNTIME:
            self.runtime.update(keys(self.text(body, [])))
        elif kind == CODE:
            number, length = struct.unpack_from("<II", body)
            require(number not in self.code_objects, f"code object {number} comes twice")
            self.code_objects[number] = keys(body[8:8 + length].decode())
        elif kind == SYMBOL:
            number, name, *rest = struct.unpack_from("<5I", body)
            require(number == len(self.symbols), f"symbol {number} is amiss")
            code, lds_bytes, scratch_bytes = map(known, rest)
            self.symbols.append(SimpleNamespace(name=self.names[name], code=code,
                                                lds_bytes=lds_bytes, scratch_bytes=scratch_bytes))
        elif kind == DISPATCH:
            kernel = self.work(flags, body)
            symbol, *sizes, queue, lds, scratch = struct.unpack_from("<4I4H2I", body, 32)
            kernel.symbol, kernel.name = self.symbols[symbol], self.symbols[symbol].name
            kernel.grid, kernel.group = tuple(sizes[:3]), tuple(sizes[3:])
            kernel.queue = known(queue, 16)
            kernel.lds_bytes, kernel.scratch_bytes = known(lds), known(scratch)
            self.kernels.append(kernel)
        elif kind == MOVE:
            copy = self.work(flags, body)
            size, direction, peer = struct.unpack_from("<QII", body, 32)
            copy.bytes, copy.direction = known(size, 64), DIRECTIONS[direction]
            copy.peer, copy.by_kernel = known(peer), bool(flags & 16)
            copy.pinned = {0: None, 4: True, 8: False}[flags & 12]
            self.copies.append(copy)
        elif kind in (ALLOCATION, FREE):
            memory = fields(body, "<QqqQQII", "call start_ns end_ns address bytes kind thread")
            memory.bytes, memory.kind = known(memory.bytes, 64), MEMORY_KINDS[memory.kind]
            (self.allocations if kind == ALLOCATION else self.frees).append(memory)
        else:
            marker = fields(body, "<qQII", "time_ns range name thread")
            marker.kind = MARKER_KINDS[kind - PUSH]
            marker.name = None if marker.name == UNKNOWN else self.names[marker.name]
            self.markers.append(marker)

    def work(self, flags, body):
        work = fields(body, "<QqqII", "call start_ns end_ns device stream")
        require(work.device < len(self.devices), "work before its device")
        work.stream = known(work.stream)
        work.in_graph, work.approximate = bool(flags & 1), bool(flags & 2)
        return work

    @staticmethod
    def text(body, earlier):
        number, length = struct.unpack_from("<II", body)
        require(number == len(earlier) and 8 + length <= len(body), f"text {number} is amiss")
        return body[8:8 + length].decode()

    def command(self, body):
        command = fields(body, *COMMAND)
        require(command.device < len(self.devices), "a command before its device")
        return command

    def call_counts(self):
        return Counter(call.name for call in self.calls)

    def kernel_counts(self):
        return Counter(kernel.name for kernel in self.kernels)


def read_directory(directory):
    return [Trace(path) for path in sorted(Path(directory).glob("*.wpr"))]
