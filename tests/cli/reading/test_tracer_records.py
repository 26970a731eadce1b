"""Reading and diagnosing the tracer's records, on made-up files."""

import gzip

from record_writer import (CPU, FILL, MAP, MI210, NO_SPACE, READ, UNFINISHED, WRITE, Records)
from support import Case

US = 1000


def steps(records, count=3, **launch):
    for i in range(count):
        records.kernel("step", i * 100 * US, (i * 100 + 10) * US, (i * 100 + 90) * US, **launch)
    return records


class Reading(Case):
    def save(self, records, name="77.wpr"):
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_bytes(getattr(records, "data", records))
        return name

    def rules(self, records):
        return {f["rule"]: f for f in self.json(self.save(records.exit()))["findings"]}

    def test_kernels_copies_and_their_calls(self):
        records = steps(Records(), grid=(64, 32, 2), local=(8, 4, 2), lds=512, private=48)
        records.kernel("chosen", 300 * US, 310 * US, 311 * US, local=(0, 0, 0))
        for i, (kind, call) in enumerate([(WRITE, "clEnqueueWriteBuffer"),
                                          (FILL, "clEnqueueFillBuffer"),
                                          (MAP, "clEnqueueMapBuffer")], 4):
            records.transfer(call, kind, 1000 * i, i * 100 * US, i * 101 * US, i * 102 * US)
        for name, data in ("77.wpr", records.exit().data), ("x.gz", gzip.compress(records.data)):
            report = self.json(self.save(data, name))
            self.assertEqual(self.stderr, "")
            self.assertEqual({c["kind"]: (c["bytes"], c["total_ns"]) for c in report["copies"]},
                             dict(host_to_device=(4000, 4000), fill=(5000, 5000), map=(6000, 6000)))
            calls = {call["name"]: call for call in report["calls"]}
            self.assertEqual(calls["clEnqueueNDRangeKernel"]["gpu_ns"], 241 * US)
        step, chosen = self.json("kernels", "77.wpr")["kernels"]
        self.assertEqual([step[key] for key in ("count", "total_ns", "grid", "workgroup",
                                                "lds_bytes", "scratch_bytes")],
                         [3, 240 * US, 4096, 64, 512, 48])
        self.assertIsNone(chosen["workgroup"])

    def test_another_clock_changes_no_finding(self):
        def stalls(clock):
            records = Records(clock=clock)
            for at in range(0, 2000 * 300 * US, 300 * US):
                records.kernel("step", at, at + 5 * US, at + 200 * US)
                records.transfer("clEnqueueReadBuffer", READ, 4, at + 3 * US, at + 200 * US,
                                 at + 201 * US, blocks=True)
            found = self.rules(records)
            self.assertEqual(list(found), ["time.sync-stall"])
            self.assertIn("1,999 blocking calls, most of them clEnqueueReadBuffer",
                          found["time.sync-stall"]["evidence"])
            return found["time.sync-stall"]["bound_ns"]
        self.assertEqual(stalls(lambda ns: ns), 1999 * 104 * US)
        for clock in (lambda ns: ns + 1_700_000_000 * 10**9, lambda ns: ns - 243_000_000,
                      lambda ns: ns + ns // 5000, lambda ns: ns - ns // 5000):
            self.assertAlmostEqual(stalls(clock), 1999 * 104 * US, delta=500 * US)

    def test_a_read_that_does_not_block_is_no_stall(self):
        records = Records()
        for at in range(0, 20 * 300 * US, 300 * US):
            records.kernel("step", at, at + 5 * US, at + 200 * US)
            records.transfer("clEnqueueReadBuffer", READ, 4, at + 3 * US, at + 200 * US,
                             at + 201 * US)
        self.assertNotIn("time.sync-stall", self.rules(records))

    def test_rules_about_waves_need_an_amd_gpu(self):
        nvidia = dict(name="NVIDIA H100", type="gpu", vendor_id=0x10de, compute_units=132)
        intel = dict(name="Intel(R) Arc(TM) A770", type="gpu", vendor_id=0x8086, compute_units=512)
        launch = dict(grid=(64, 1, 1), local=(32, 1, 1), private=4096)
        for device, units in (CPU, "compute units"), (nvidia, "SMs"), (intel, "compute units"):
            self.assertEqual(self.rules(steps(Records(device), **launch)), {})
            shown = self.waveprof("77.wpr")
            self.assertIn(f"{device['compute_units']} {units}", shown)
            self.assertNotRegex(shown + self.stderr, "gfx|waveprof profile|wave[^p]")
            self.assert_mentions(shown, "counters, which waveprof reads only of AMD's GPUs")
        self.assertEqual(set(self.rules(steps(Records(MI210), **launch))),
                         {"launch.grid-small", "launch.partial-wave", "launch.scratch"})
        self.assert_mentions(self.waveprof("77.wpr"), "MI210 (gfx90a), 104 CUs",
                             "--collector rocprofv3")

    def test_a_radeons_units_are_pairs_of_cus(self):
        radeon = dict(MI210, name="gfx1100", board="Radeon RX 7900 XTX", compute_units=48)
        self.assertIn("96 CUs", self.waveprof(self.save(steps(Records(radeon)).exit())))

    def test_devices_keep_their_place_among_all(self):
        records = steps(Records(dict(CPU, index=3), dict(CPU, index=1)), device=1, queue=5)
        self.assertEqual(self.kernels(self.save(records.exit()), "--gpu-id", "1", "--stream", "5"),
                         [("step", 3, 240 * US)])

    def test_a_replay_is_one_piece_of_work(self):
        records = Records().kernel("command buffer: a, b", 0, 10, 5010, replay=True).exit()
        (row,) = self.json("kernels", self.save(records))["kernels"]
        self.assertEqual((row["count"], row["total_ns"], row["grid"]), (1, 5000, None))

    def test_any_beginning_of_a_file_gives_its_whole_records(self):
        records = steps(Records(), 1)
        first = len(records.data)
        whole = steps(records, 1).data
        for size in range(first, len(whole), 13):
            self.assertEqual(self.kernels(self.save(whole[:size]))[0][1], 1)
            self.assertIn("cut short", self.stderr)
        self.assertEqual(self.kernels(self.save(whole + bytes(5000)))[0][1], 2)
        self.assertIn("crashed, was killed", self.stderr)
        self.assertIn("within its header", self.refusal(self.save(whole[:40])))

    def test_what_was_lost_is_said(self):
        records = steps(Records()).call("clCreateBuffer", 0, 1, status=-61)
        self.waveprof(self.save(records.loss(UNFINISHED, 7).loss(NO_SPACE, 0)))
        self.assert_mentions(self.stderr, "7 commands that had not completed", "disk was full",
                             "clCreateBuffer, with error -61")

    def test_a_record_that_refers_to_nothing_ends_the_reading(self):
        records = steps(Records(), 2).kernel("lost", 0, 1, 2, device=9)
        self.assertEqual(self.kernels(self.save(steps(records).exit())), [("step", 2, 160 * US)])
        self.assertIn("damaged at byte", self.stderr)

    def test_what_a_later_release_adds_is_passed_over(self):
        records = steps(Records().add(99, b"new"), more=b"and more").exit()
        self.assertEqual(self.kernels(self.save(records)), [("step", 3, 240 * US)])
        self.assertEqual(self.stderr, "")
        self.assertIn("newer waveprof", self.refusal(self.save(Records(version=3))))

    def test_a_process_with_no_kernel_is_no_rank(self):
        self.save(Records().call("clCreateContext", 0, 5).exit(), "run/70.wpr")
        self.save(steps(Records()).exit(), "run/77-2.wpr")
        self.assertEqual(self.json("run")["profile"]["ranks"], 1)
        self.assertIn("1 process with no kernels", self.stderr)
