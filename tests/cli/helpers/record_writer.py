"""Writes the tracer's record files by their documentation, with times that a test chooses."""

import struct
import sys
from pathlib import Path

CPU = dict(name="cpu-znver4-AMD Ryzen 7 8700G w/ Radeon 780M Graphics", type="cpu",
           vendor_id=0x1002, compute_units=16, clock_mhz=4200, unified_memory=1)
MI210 = dict(name="gfx90a:sramecc+:xnack-", board="AMD Instinct MI210", type="gpu",
             vendor_id=0x1002, compute_units=104, clock_mhz=1700, wave_size=64, unified_memory=0)
WRITE, READ, COPY, FILL, MAP, UNMAP = range(6)
HIP_MI210 = dict(index=0, name="gfx90a", board="AMD Instinct MI210", type="gpu", vendor_id=0x1002,
                 chip_id=0x740f, compute_units=104, simds_per_cu=4, shader_engines=8, xcds=1,
                 wave_size=64, waves_per_cu=32, clock_mhz=1700, global_memory=64 << 30, node=1,
                 pci="0000:03:00.0")
(NO_TIMES, NO_MEMORY, NO_SPACE, BYPASSED, UNFINISHED, UNSUPPORTED, NO_CALLS, NO_COPIES,
 NO_CODE) = range(9)
TO_DEVICE, TO_HOST, ON_DEVICE, TO_PEER, ON_HOST, FILLING = range(1, 7)
IN_GRAPH, APPROXIMATE, PINNED, PAGEABLE, BY_KERNEL = 1, 2, 4, 8, 16
PUSH, POP, START, STOP, MARK, THREAD_NAME = range(15, 21)
UNKNOWN = 2**32 - 1
EPOCH = 10**12


def lines(keys):
    return "".join(f"{key}={value}\n" for key, value in keys.items())


class Records:
    API = 0

    def __init__(self, *devices, clock=lambda ns: ns, version=2, process=77):
        """`clock` gives the device's time for the host's."""
        more = struct.pack("<II", self.API, 0) if version > 1 else b""
        self.data = struct.pack("<16s4I64s", b"waveprof records", version, 96 + len(more), process,
                                1, b"node") + more
        self.clock, self.names, self.commands = clock, {}, 0
        for number, device in enumerate(devices or [CPU]):
            self.text(2, number, lines(device))

    def add(self, kind, body=b"", flags=0):
        body += bytes(-len(body) % 8)
        self.data += struct.pack("<IHH", 8 + len(body), kind, flags) + body
        return self

    def text(self, kind, number, text):
        self.add(kind, struct.pack("<II", number, len(text.encode())) + text.encode())

    def name(self, text):
        if text not in self.names:
            self.text(1, len(self.names), text)
        return self.names.setdefault(text, len(self.names))

    def call(self, name, start, end, command=0, blocks=False, size=0, status=0):
        return self.add(3, struct.pack("<qqQQIIiI", EPOCH + start, EPOCH + end, command, size,
                                       self.name(name), 77, status, 0), int(blocks))

    def command(self, call, called, start, end, device=0, queue=0, blocks=False):
        self.commands += 1
        returned = end + 5000 if blocks else called + 2000
        self.call(call, called, returned, self.commands, blocks)
        return struct.pack("<Q5qII", self.commands, EPOCH + called, EPOCH + returned,
                           *(self.clock(EPOCH + ns) for ns in (called + 500, start, end)),
                           device, queue)

    def kernel(self, name, called, start, end, grid=(65536, 1, 1), local=(256, 1, 1), lds=0,
               private=0, replay=False, more=b"", **place):
        command = self.command("clEnqueueCommandBufferKHR" if replay else "clEnqueueNDRangeKernel",
                               called, start, end, **place)
        return self.add(4, command + struct.pack("<3Q6I", *grid, *local, self.name(name), lds,
                                                 private) + more, int(replay))

    def transfer(self, call, kind, size, called, start, end, **place):
        return self.add(5, self.command(call, called, start, end, **place)
                        + struct.pack("<QII", size, kind, 0))

    def loss(self, cause, count):
        return self.add(6, struct.pack("<II", cause, count))

    def exit(self):
        return self.add(7)


class HipRecords(Records):
    """Work belongs to the call that was written last, unless `call` gives another's number."""
    API = 1

    def __init__(self, *devices, runtime=None, **header):
        super().__init__(*devices or [HIP_MI210], **header)
        self.symbols = {}
        self.text(8, 0, lines(runtime or dict(method="intercept")))

    def call(self, name, start, end, blocks=False, captured=False, size=0, status=0, thread=77):
        self.commands += 1
        return self.add(3, struct.pack("<qqQQIIiI", EPOCH + start,
                                       EPOCH + end, self.commands, size,
                                       self.name(name), thread, status, 0), blocks | captured << 1)

    def code(self, number, **keys):
        self.text(9, number, lines(keys))
        return self

    def symbol(self, name, code):
        if (name, code) not in self.symbols:
            self.add(10, struct.pack("<6I", len(self.symbols), self.name(name), code, 0, 0, 0))
        return self.symbols.setdefault((name, code), len(self.symbols))

    def work(self, start, end, call=None, device=0, stream=0):
        return struct.pack("<QqqII", self.commands if call is None else call, EPOCH + start,
                           EPOCH + end, device, stream)

    def dispatch(self, name, start, end, grid=(65536, 1, 1), group=(256, 1, 1), lds=0, scratch=0,
                 queue=0, code=UNKNOWN, flags=0, **place):
        return self.add(11, self.work(start, end, **place) + struct.pack(
            "<4I4H2I", self.symbol(name, code), *grid, *group, queue, lds, scratch), flags)

    def launch(self, name, called, start, end, **how):
        return self.call("hipLaunchKernel", called, called + 2000).dispatch(name, start, end, **how)

    def move(self, direction, size, start, end, peer=UNKNOWN, flags=0, **place):
        return self.add(12, self.work(start, end, **place)
                        + struct.pack("<QII", size, direction, peer), flags)

    def memory(self, size, start, end, address=4096, kind=0, frees=False):
        return self.add(14 if frees else 13, struct.pack(
            "<QqqQQII", self.commands, EPOCH + start, EPOCH + end, address, size, kind, 77))

    def marker(self, kind, time, name=None, number=0, thread=77):
        return self.add(kind, struct.pack("<qQII", EPOCH + time, number,
                                          UNKNOWN if name is None else self.name(name), thread))


if __name__ == "__main__":  # seeds for fuzzing
    for number, described in enumerate([CPU, MI210]):
        sample = Records(described).call("clCreateBuffer", 0, 9, size=64)
        for at in range(0, 300_000, 100_000):
            sample.kernel("step", at, at + 5000, at + 50_000, private=64, replay=at == 0)
            sample.transfer("clEnqueueReadBuffer", READ, 4, at, at + 50_000, at + 51_000,
                            blocks=True)
        Path(sys.argv[1], f"{number}.wpr").write_bytes(sample.loss(NO_TIMES, 2).exit().data)
    sample = HipRecords(HIP_MI210, dict(HIP_MI210, index=1)).code(0, digest="0a" * 16, bytes=9)
    sample.marker(START, 0, "all", 1).call("hipMalloc", 0, 9).memory(64, 0, 9)
    sample.call("hipLaunchKernel", 10, 15, captured=True).call("hipFree", 20, 30, status=1)
    for at in range(100_000, 400_000, 100_000):
        sample.marker(PUSH, at, "step").launch("_Z4stepPf", at, at + 5000, at + 20_000, code=0)
        sample.call("hipGraphLaunch", at + 3000, at + 4000)
        sample.dispatch("node", at + 21_000, at + 30_000, flags=IN_GRAPH | APPROXIMATE, device=1)
        sample.call("hipMemcpy", at + 5000, at + 60_000, blocks=True, size=4)
        sample.move(TO_HOST, 4, at + 50_000, at + 51_000, flags=PAGEABLE).marker(POP, at + 70_000)
    sample.marker(STOP, 500_000, number=1).marker(MARK, 500_001, "end").loss(NO_COPIES, 1)
    Path(sys.argv[1], "hip.wpr").write_bytes(sample.exit().data)
