"""A job is read one rank at a time, and that changes nothing but the memory."""

import os
import subprocess

import jobs
from support import WAVEPROF, Case, environment

HEADER = "Kind,Agent_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n"


def trace(rank, count):
    return HEADER + "".join(
        f"KERNEL_DISPATCH,2,{i},k{i % 3},{i},{1000 * i},{1000 * i + 500 + rank}\n"
        for i in range(1, count + 1))


class Digests(Case):
    def peak_kb(self, *words):
        with subprocess.Popen([WAVEPROF, *words, "--threads", "1"], cwd=self.root,
                              env=environment(ASAN_OPTIONS="quarantine_size_mb=0"),
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
            _, child.returncode, usage = os.wait4(child.pid, 0)
        self.assertEqual(child.returncode, 0)
        return usage.ru_maxrss

    def test_memory_does_not_follow_the_number_of_ranks(self):
        """Whole, the 28 further ranks would take 28 MB."""
        text = trace(0, 25_000)
        few, many = (self.trace({f"node{rank}/7_kernel_trace.csv": text for rank in range(size)},
                                at=f"job{size}") for size in (4, 32))
        self.assertLess(self.peak_kb(many) - self.peak_kb(few), 10_000)

    def test_the_median_is_that_of_all_ranks(self):
        job = self.trace({f"node{rank}/7_kernel_trace.csv": trace(rank, count)
                          for rank, count in enumerate((3, 3, 3, 12))})
        self.assertEqual([(row["count"], row["min_ns"], row["median_ns"], row["max_ns"])
                          for row in self.rows("kernels", job)], [("7", "500", "503", "503")] * 3)

    def test_a_chosen_rank_has_its_own_wait_in_collectives_of_all(self):
        """A filter on GPUs has the job read whole."""
        job = self.trace(jobs.slow_training())
        for rank in "01":
            self.assertEqual(self.json("collectives", job, "--rank", rank)["collectives"],
                             self.json("collectives", job, "--gpu-id", rank)["collectives"])
