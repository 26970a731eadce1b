"""The faults of the example's HIP twin are named, and are gone once they are mended.

The host's times in a real run are those of a busy machine, so it is held only to the faults of the
GPU's own timeline. For the rest its calls, work, kinds of memory and code are kept, and each call
is given a fixed cost.
"""

import shutil
import struct
from collections import Counter, defaultdict

import null_gpu
import records
import support
from live import in_one_of_three_runs
from record_writer import PAGEABLE
from support import WAVEPROF

US = 1000
FRAMES, STEPS = 40, 64
SOURCE = null_gpu.CHECKOUT / "examples/swarm.hip"
COSTS = dict(hipLaunchKernel=8 * US, hipMalloc=50 * US, hipFree=50 * US, staging=150 * US)
USUAL_COST, WAKING = 2 * US, 60 * US
FAULTS = {"time.launch-bound", "time.copy-pageable", "time.sync-stall", "time.alloc-in-loop",
          "mem.narrow-access"}


def retimed(data, costs):
    """The file of one thread and one stream, had each call cost the host just so much."""
    data, names, calls, made = bytearray(data), [], [], defaultdict(list)
    at = struct.unpack_from("<I", data, 20)[0]
    while at < len(data) and (head := struct.unpack_from("<IHH", data, at))[0]:
        size, kind, flags = head
        if kind == records.NAME:
            names.append(records.Trace.text(data[at + 8:at + size], names))
        elif kind == records.CALL:
            calls.append((at, flags, *struct.unpack_from("<Q8xI", data, at + 24)))
        elif kind in (records.DISPATCH, records.MOVE, records.ALLOCATION, records.FREE):
            number, start, end = struct.unpack_from("<Qqq", data, at + 8)
            made[number].append((start, end, at, kind, flags))
        at += size

    host = gpu = 10**12
    for at, blocks, number, name in calls:
        entered = host
        host += costs.get(names[name], USUAL_COST)
        for start, end, place, kind, flags in sorted(made[number]):
            if kind in (records.ALLOCATION, records.FREE):
                struct.pack_into("<qq", data, place + 16, entered, host)
                continue
            size = struct.unpack_from("<Q", data, place + 40)[0] if kind == records.MOVE else None
            begin = max(host, gpu) + (costs["staging"] if flags & PAGEABLE and size > 4096 else 0)
            gpu = begin + (end - start if size is None else US + size // 30)
            struct.pack_into("<qq", data, place + 16, begin, gpu)
        host = max(host, gpu + WAKING) if blocks else host
        struct.pack_into("<qq", data, at + 8, entered, host)
    return data


class Case(null_gpu.Case, support.Case):
    def profile(self, mode, times, frames=FRAMES, steps=STEPS, **how):
        program = shutil.copy(self.program(SOURCE, options=("-O2", "-g")), self.root)
        done = self.run_on_gpu(WAVEPROF, "profile", "-p", "p", "--overwrite", "--", program, mode,
                               frames, steps, cwd=self.root,
                               times={**times, "": "2us+0.01ns/item"}, **how)
        self.assertNotRegex(done.stderr, "note:|warning:")
        # What is said of the code must come from the profile alone.
        (self.root / "swarm").unlink()
        (self.file,) = self.root.glob("p/**/*.wpr")
        self.recorded = self.file.read_bytes()
        self.assertEqual(sorted(count for _, count, _ in self.kernels("p")),
                         sorted(Counter(kernel.name for kernel in done.log.kernels).values()))
        return len(done.log.kernels)


@null_gpu.on_each_runtime
class Example(Case):
    def findings(self, **costs):
        self.file.write_bytes(retimed(self.recorded, {**COSTS, **costs}))
        return self.json("p")["findings"]

    def test_each_fault_is_named_and_the_costliest_first(self):
        self.assertEqual(self.profile("slow", {}), FRAMES * (STEPS + 2))
        findings = {finding["rule"]: finding for finding in self.findings()}
        self.assertEqual(set(findings), FAULTS | {"time.copy-exposed"})
        self.assertIn("picture[i] / 2",
                      SOURCE.read_text().splitlines()[findings["mem.narrow-access"]["line"] - 1])
        self.assertEqual([self.findings(**costs)[0]["rule"] for costs in (
            {}, dict(hipMalloc=500 * US), dict(staging=1000 * US))],
            ["time.launch-bound", "time.alloc-in-loop", "time.copy-exposed"])
        for row in self.json("kernels", "p")["kernels"]:
            (inspected,) = self.json("inspect", "p", "-k", row["index"])["kernels"]
            self.assertEqual(inspected["name"], row["name"])

    def test_the_mended_mode_has_no_finding(self):
        self.assertEqual(self.profile("mended", {"advance": "100us"}), FRAMES * 3)
        self.assertEqual(self.findings(), [])


class Live(Case):
    @in_one_of_three_runs
    def test_a_live_run_shows_the_gaps_between_launches_and_the_narrow_kernel(self):
        """The gaps and that kernel are long, to outweigh what a busy machine adds."""
        self.profile("slow", {"fade": "10ms"}, frames=6, steps=600, options=["--gap=80us"])
        self.assertLessEqual({"time.launch-bound", "mem.narrow-access"},
                             {finding["rule"] for finding in self.json("p")["findings"]})
