"""What the first screen says of HIP's host side, on records with chosen times."""

from record_writer import PAGEABLE, PINNED, TO_DEVICE, TO_HOST, HipRecords
from support import Case, unwrapped, write

US, MIB = 1000, 1 << 20
TURNS = 50


class HostFindings(Case):
    def findings(self, records):
        write(self.root / "77.wpr", records.exit().data)
        return {finding["rule"]: finding for finding in self.json("77.wpr")["findings"]}

    def uploads(self, memory, size=3 * MIB):
        """Each of two pieces takes 100 us, which is the link's rate, after 300 us in the call."""
        records = HipRecords().launch("step", 0, 5 * US, 200 * US)
        for at in range(200 * US, (200 + TURNS * 1000) * US, 1000 * US):
            records.call("hipMemcpy", at, at + 800 * US, blocks=True)
            for start in at + 300 * US, at + 700 * US:
                records.move(TO_DEVICE, size, start, start + 100 * US, flags=memory)
            records.launch("step", at + 800 * US, at + 805 * US, at + 1000 * US)
        return self.findings(records)

    def test_staging_counts_for_pageable_memory_though_the_copies_are_fast(self):
        findings = self.uploads(PAGEABLE)
        self.assertEqual(set(findings), {"time.copy-exposed", "time.copy-pageable"})
        pageable = findings["time.copy-pageable"]
        self.assertEqual(pageable["values"]["staging_ns"], 2 * TURNS * 300 * US)
        self.assertAlmostEqual(pageable["bound_ns"], 2 * TURNS * (400 * US - 3 * MIB / 32), -1)
        self.assert_mentions(pageable["evidence"], "reach 7.9 GB/s", "includes 30 ms")

    def test_a_wait_that_the_bytes_cannot_explain_is_no_staging(self):
        records = HipRecords().launch("step", 0, 5 * US, 200 * US)
        for at in range(200 * US, TURNS * 4000 * US, 4000 * US):
            records.call("hipMemcpy", at, at + 3100 * US, blocks=True)
            records.move(TO_DEVICE, MIB, at + 3000 * US, at + 3050 * US, flags=PAGEABLE)
            records.launch("step", at + 3100 * US, at + 3105 * US, at + 4000 * US)
        self.assertEqual(self.findings(records)["time.copy-pageable"]["values"]["staging_ns"],
                         TURNS * MIB)

    def test_other_copies_are_not_blamed_for_the_time_before_them(self):
        for memory, size in (PINNED, 3 * MIB), (0, 3 * MIB), (PAGEABLE, MIB - 1):
            findings = self.uploads(memory, size)
            self.assertNotIn("time.copy-pageable", findings)
            self.assertIn("time.idle-gap", findings)

    def downloads(self, memory, returns_us):
        """The GPU ends its work 100 us into each turn, and gets the next 50 us later."""
        records = HipRecords()
        for at in range(0, TURNS * 145 * US, 145 * US):
            records.launch("step", at, at + 5 * US, at + 90 * US)
            records.call("hipMemcpyAsync", at + 3 * US, at + returns_us * US)
            for start in at + 90 * US, at + 95 * US:
                records.move(TO_HOST, 4, start, start + 5 * US, flags=memory)
        return self.findings(records)

    def test_an_asynchronous_copy_to_pageable_memory_is_a_wait(self):
        stall = self.downloads(PAGEABLE, returns_us=110)["time.sync-stall"]
        self.assertEqual((stall["values"]["blocking_calls"], stall["bound_ns"]),
                         (TURNS - 1, (TURNS - 1) * 50 * US))
        self.assert_mentions(stall["advice"], "is pageable", "hipHostMalloc")

    def test_one_that_returns_at_once_is_none(self):
        for memory in PAGEABLE, PINNED:
            self.assertNotIn("time.sync-stall", self.downloads(memory, returns_us=6))

    def test_the_advice_fits_the_call_that_leaves_the_gpu_idle(self):
        for call, advice in dict(hipStreamDestroy="once, before", hipGraphInstantiate="graphs",
                                 hipHostRegister="Pinning is slow", hipMemcpy="copy less often",
                                 hipSetDevice="Overlap the host's work").items():
            records = HipRecords()
            for at in range(0, TURNS * 1000 * US, 1000 * US):
                records.launch("step", at, at + 5 * US, at + 100 * US)
                records.call(call, at + 200 * US, at + 990 * US)
            self.assertIn(advice, self.findings(records)["time.idle-gap"]["advice"], call)

    def test_calls_that_start_the_runtime_are_marked(self):
        records = HipRecords().call("hipMalloc", 0, 300_000 * US)
        records.call("hipLaunchKernel", 300_000 * US, 310_000 * US)
        records.dispatch("step", 310_000 * US, 350_000 * US)
        records.call("hipDeviceSynchronize", 310_000 * US, 350_000 * US, blocks=True)
        records.call("hipMalloc", 350_000 * US, 450_000 * US)
        self.findings(records)
        self.assertIn("hipMalloc 400 ms (mostly start-up), hipDeviceSynchronize 40 ms, "
                      "hipLaunchKernel 10 ms (start-up)",
                      unwrapped(self.waveprof("77.wpr", COLUMNS="120")))
