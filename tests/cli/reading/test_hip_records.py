"""Reading and diagnosing the HIP tracer's records, on made-up files."""

import gzip
import hashlib

import binaries
from record_writer import (APPROXIMATE, FILLING, HIP_MI210, IN_GRAPH, MARK, NO_CALLS, NO_COPIES,
                           ON_DEVICE, PAGEABLE, PINNED, POP, PUSH, START, STOP, TO_DEVICE, TO_HOST,
                           TO_PEER, UNFINISHED, UNKNOWN, UNSUPPORTED, HipRecords)
from support import Case, launch

US = 1000


def steps(records, count=3, name="step", first=0, **how):
    for at in range(first * 100 * US, (first + count) * 100 * US, 100 * US):
        records.launch(name, at, at + 10 * US, at + 90 * US, **how)
    return records


class HipCase(Case):
    def save(self, records, name="77.wpr"):
        (self.root / name).parent.mkdir(exist_ok=True, parents=True)
        (self.root / name).write_bytes(getattr(records, "data", records))
        return name

    def rules(self, records):
        return {f["rule"]: f for f in self.json(self.save(records.exit()))["findings"]}

    def query(self, sql, path="77.wpr"):
        return [tuple(row.values()) for row in self.json("query", path, sql)["rows"]]


class Events(HipCase):
    def test_kernels_copies_allocations_and_their_calls(self):
        records = HipRecords().call("hipMalloc", -9 * US, -2 * US).memory(4096, -9 * US, -2 * US)
        steps(records, name="_Z4stepPf", grid=(64, 32, 2), group=(8, 4, 2), lds=512, scratch=48)
        for i, direction in enumerate([TO_DEVICE, TO_HOST, ON_DEVICE, TO_PEER, FILLING], 4):
            records.call("hipMemcpyAsync", i * 100 * US, i * 100 * US + 9)
            records.move(direction, 1000 * i, i * 101 * US, i * 102 * US)
        records.call("hipFree", 900 * US, 901 * US).memory(4096, 900 * US, 901 * US, frees=True)
        for name, data in ("77.wpr", records.exit().data), ("x.gz", gzip.compress(records.data)):
            report = self.json(self.save(data, name))
            self.assertEqual(self.stderr, "")
            self.assertEqual([(row["bytes"], row["total_ns"]) for row in report["copies"]],
                             [(size, size) for size in range(8000, 3000, -1000)])
            self.assertEqual([row["kind"] for row in report["copies"]],
                             ["fill", "peer_to_peer", "device_to_device", "device_to_host",
                              "host_to_device"])
            self.assertEqual({row["name"]: row["gpu_ns"] for row in report["calls"]
                              if row["gpu_ns"]},
                             dict(hipLaunchKernel=240 * US, hipMemcpyAsync=30 * US))
        (step,) = self.json("kernels", "77.wpr")["kernels"]
        self.assertEqual([step[key] for key in ("name", "count", "grid", "workgroup", "lds_bytes",
                                                "scratch_bytes")],
                         ["step(float*)", 3, 4096, 64, 512, 48])
        shown = self.waveprof("77.wpr")
        self.assert_mentions(shown, "(HIP trace)", "MI210 (gfx90a), 104 CUs",
                             "1 allocation for 4 KiB")
        self.assertNotIn("OpenCL", shown)

    def test_a_radeons_units_are_cus_already(self):
        radeon = dict(HIP_MI210, name="gfx1100", board="Radeon RX 7900 XTX", compute_units=96,
                      chip_id=0x744c, wave_size=32, simds_per_cu=2)
        self.assertIn(" 96 CUs", self.waveprof(self.save(steps(HipRecords(radeon)).exit())))

    def test_dispatches_are_numbered_as_they_began_and_keep_their_gpu_and_stream(self):
        records = HipRecords(dict(HIP_MI210, index=2), dict(HIP_MI210, index=5))
        records.launch("late", 0, 50, 60, device=1, stream=3, queue=1).launch("early", 9, 20, 70)
        self.save(records.exit())
        self.assertEqual(self.query("SELECT id, gpu, stream FROM dispatches ORDER BY 1"),
                         [(1, 2, 0), (2, 5, 3)])

    def test_without_hip_the_queues_are_the_streams(self):
        records = HipRecords().dispatch("a", 5, 50, queue=0).dispatch("b", 9, 60, queue=1)
        self.assertEqual(self.kernels(self.save(records.exit()), "--stream", "1"), [("b", 1, 51)])
        self.assertIn("(HSA trace)", self.waveprof("77.wpr"))

    def test_sizes_that_the_callback_lacks_are_not_known(self):
        records = steps(HipRecords(), grid=(0, 0, 0), group=(0, 0, 0), lds=UNKNOWN)
        (row,) = self.json("kernels", self.save(records.exit()))["kernels"]
        self.assertEqual((row["count"], row["grid"], row["workgroup"]), (3, None, None))

    def test_a_graphs_kernels_belong_to_its_launch_and_none_is_missed_for_its_capture(self):
        records = steps(HipRecords(), 1)
        records.call("hipLaunchKernel", 100 * US, 101 * US, captured=True)
        for at in 200 * US, 300 * US:
            records.call("hipGraphLaunch", at, at + US)
            for node in range(3):
                records.dispatch("node", at + (node + 1) * 10 * US, at + (node + 2) * 10 * US,
                                 flags=IN_GRAPH)
        self.assertEqual(self.times("calls", self.save(records.exit())),
                         dict(hipLaunchKernel=80 * US, hipGraphLaunch=60 * US))
        self.assertEqual(self.stderr, "")

    def test_ranges_nest_on_their_thread_and_an_open_one_ends_with_the_trace(self):
        records = HipRecords().marker(POP, -9).marker(STOP, -8, number=4)
        records.marker(START, -7, "process", 5, thread=78).marker(PUSH, -6, "other", thread=78)
        records.marker(PUSH, -5, "open").marker(PUSH, -4, "inner").marker(MARK, -3, "mark")
        steps(records, 1).marker(POP, 5 * US, thread=78).marker(POP, 6 * US)
        steps(records, 1, first=1).marker(STOP, 150 * US, number=5)
        self.save(steps(records, 1, first=2))
        self.assertEqual([self.kernels("77.wpr", "--range", name)[0][1]
                          for name in ("inner", "process", "open")], [1, 2, 3])
        self.assertIn('"open" was never closed', self.stderr)
        self.assertEqual(self.query("SELECT name, end_ns - start_ns FROM ranges ORDER BY start_ns"),
                         [("process", 150 * US + 7), ("other", 5 * US + 6), ("open", 290 * US + 5),
                          ("inner", 6 * US + 4)])

    def test_a_copy_by_the_cpu_counts_in_the_bytes_and_not_in_the_rate(self):
        records = steps(HipRecords()).move(TO_DEVICE, 20_000, 300 * US, 301 * US)
        records.move(TO_DEVICE, 1_000_000, 400 * US, 400 * US)
        [row] = self.json(self.save(records.exit()))["copies"]
        self.assertEqual((row["bytes"], row["gb_per_s"]), (1_020_000, 20))

    def test_every_export_and_a_comparison_give_the_same_figures(self):
        records = HipRecords().marker(PUSH, -5, "all")
        steps(records).call("hipMemcpy", 300 * US, 320 * US).move(TO_HOST, 64, 301 * US, 310 * US)
        self.save(records.marker(POP, 400 * US).exit())
        for name in "out.db", "out.json", "out.pftrace":
            self.waveprof("export", "77.wpr", "-o", name)
            self.assertEqual(self.kernels(name, "--range", "all"), [("step", 3, 240 * US)])
            self.assertEqual(self.split(name), self.split("77.wpr"))
        self.waveprof("report", "77.wpr", "-o", "out.html")
        self.assertIn("HIP trace", (self.root / "out.html").read_text())
        self.assertIn("step", self.waveprof("diff", "77.wpr", "out.db"))


class Findings(HipCase):
    def test_a_blocking_copy_or_polling_after_each_kernel_is_a_stall(self):
        for name, blocks, found in (("hipMemcpy", True, True), ("hipMemcpyAsync", True, True),
                                    ("hipMemcpyAsync", False, False),
                                    ("hipEventQuery", True, True)):
            records = HipRecords()
            for at in range(0, 200 * 300 * US, 300 * US):
                records.launch("step", at, at + 5 * US, at + 200 * US)
                records.call(name, at + 3 * US, at + (205 if blocks else 4) * US, blocks=blocks)
                records.move(TO_HOST, 4, at + 200 * US, at + 201 * US)
            self.assertEqual("time.sync-stall" in self.rules(records), found)

    def test_only_pageable_memory_is_blamed_for_a_slow_copy(self):
        for flags, found in (PAGEABLE, True), (PINNED, False):
            records = HipRecords()
            for at in range(0, 20 * 5000 * US, 5000 * US):
                records.call("hipMemcpy", at, at + 4001 * US)
                records.move(TO_DEVICE, 16 << 20, at + US, at + 4000 * US, flags=flags)
                records.launch("step", at + 4002 * US, at + 4005 * US, at + 4999 * US)
            self.assertEqual("time.copy-pageable" in self.rules(records), found)


class Trust(HipCase):
    def test_launches_without_any_dispatch_name_rocprofv3(self):
        blind = HipRecords().call("hipLaunchKernel", 0, 9).call("hipGraphLaunch", 10, 19).exit()
        for command in "kernels", "steps", "analyze":
            self.assert_mentions(self.refusal(command, self.save(blind)), "2 launches",
                                 "no dispatch", "rocprofv3")
        self.save(blind, "run/76.wpr")
        self.assert_mentions(self.refusal("run"), "no dispatch", "rocprofv3")
        self.save(steps(HipRecords()).exit(), "run/77.wpr")
        self.assertEqual(self.kernels("run"), [("step", 3, 240 * US)])
        self.assert_mentions(self.stderr, "76.wpr", "no dispatch", "rocprofv3")

    def test_a_launch_that_had_no_chance_to_run_does_not_blame_the_runtime(self):
        for records in (HipRecords().call("hipLaunchKernel", 0, 9),
                        HipRecords().call("hipLaunchKernel", 0, 9).loss(UNFINISHED, 1).exit(),
                        HipRecords().call("hipLaunchKernel", 0, 9, captured=True).exit(),
                        HipRecords().call("hipLaunchKernel", 0, 9, status=9).exit()):
            self.assertNotIn("rocprofv3", self.refusal("kernels", self.save(records)))

    def test_a_runtime_that_was_not_traced_is_said(self):
        records = HipRecords(runtime=dict(refusal="it is too new")).loss(UNSUPPORTED, 1).exit()
        self.assert_mentions(self.refusal(self.save(records)), "untraced, because it is too new",
                             "rocprofv3")

    def test_a_launch_is_missed_unless_it_failed(self):
        for status, note in (0, "1 launch call has no kernel"), (9, "1 HIP call failed"):
            records = steps(HipRecords(), 1)
            records.call("hipLaunchKernel", 95 * US, 96 * US, status=status)
            self.waveprof(self.save(steps(records, 1, first=1).exit()))
            self.assertEqual((self.stderr.count("note:"), note in self.stderr), (1, True))

    def test_doubts_and_losses_are_said(self):
        records = HipRecords().call("hipGraphLaunch", 0, 1).loss(NO_COPIES, 2).loss(NO_CALLS, 1)
        self.waveprof(self.save(records.dispatch("node", 5, 9, flags=APPROXIMATE).exit()))
        self.assert_mentions(self.stderr, "1 of 1 dispatches are approximate",
                             "2 copies that could not be timed", "could not follow")

    def test_any_beginning_of_a_file_gives_its_whole_records(self):
        records = steps(HipRecords(), 1)
        first = len(records.data)
        whole = steps(records, 1, "other", first=1).data
        for size in range(first, len(whole), 23):
            self.assertEqual(self.kernels(self.save(whole[:size])), [("step", 1, 80 * US)])
            self.assertIn("cut short", self.stderr)
        self.assertIn("within its header", self.refusal(self.save(whole[:100])))

    def test_a_record_that_refers_to_nothing_ends_the_reading(self):
        for spoil in (lambda records: records.dispatch("lost", 0, 1, device=9),
                      lambda records: records.marker(PUSH, 0),
                      lambda records: records.code(0, digest="../" * 10 + "ab")):
            self.assertEqual(self.kernels(self.save(steps(spoil(steps(HipRecords(), 2))).exit())),
                             [("step", 2, 160 * US)])
            self.assertIn("damaged at byte", self.stderr)

    def test_the_records_of_another_api_need_a_newer_release(self):
        data = steps(HipRecords()).exit().data
        self.assertIn("newer waveprof", self.refusal(self.save(data[:96] + b"\7" + data[97:])))


class Code(HipCase):
    def keep(self, records, number, target="gfx90a", **resources):
        code = binaries.code_object(target, binaries.kernel("step", **resources),
                                    binaries.kernel("unused"))
        digest = hashlib.md5(code).hexdigest()
        records.code(number, digest=digest, bytes=len(code))
        return self.root / self.save(code, f"code/{digest}.co")

    def test_each_launch_is_judged_by_its_own_version(self):
        records = HipRecords()
        self.keep(records, 0, registers=24)
        self.keep(records, 1, registers=256, spills=7, scratch=64)
        steps(steps(records, 1, code=0), 2, first=1, code=1, scratch=64)
        (row,) = self.json("kernels", self.save(steps(records, 1, first=3).exit()))["kernels"]
        self.assertEqual([row[key] for key in ("count", "occupancy_percent",
                                               "occupancy_percent_max", "vgpr_spills")],
                         [4, 25, 100, 7])
        self.assertIn("step ran in several versions", self.stderr)
        self.assertEqual(self.query("SELECT vgprs FROM dispatches ORDER BY start_ns"),
                         [(24,), (256,), (256,), (None,)])

    def test_dynamic_lds_that_looks_like_rounding_is_kept(self):
        records = HipRecords()
        self.keep(records, 0, lds=256)
        self.save(steps(records, 1, code=0, lds=512).exit())
        self.assertEqual(self.query("SELECT lds_bytes FROM dispatches"), [(512,)])

    def test_code_for_another_model_of_gpu_is_no_second_version(self):
        records = HipRecords(HIP_MI210, dict(HIP_MI210, index=1, name="gfx908", compute_units=120,
                                             board="MI100", chip_id=0x738c))
        self.keep(records, 0, registers=24, bound=256)
        self.keep(records, 1, "gfx908", registers=40, bound=512)
        steps(steps(records, 3, code=0), 1, first=3, code=1, device=1)
        self.save(records.exit())
        self.assertEqual(self.query("SELECT DISTINCT gpu, vgprs FROM dispatches ORDER BY 1"),
                         [(0, 24), (1, 40)])
        self.assertNotIn("versions", self.stderr)

    def test_code_that_is_damaged_or_gone_leaves_a_note_and_a_binary_stands_in(self):
        records = HipRecords()
        kept = self.keep(records, 0, registers=24)
        self.save(steps(records, code=0).exit())
        whole = self.save(kept.read_bytes(), "whole")
        for change, word in ((lambda: kept.write_bytes(b"\x7fELF"), "damaged"),
                             (kept.unlink, "missing")):
            change()
            self.assertIsNone(self.json("kernels", "77.wpr")["kernels"][0]["vgprs"])
            self.assertIn(f"{kept.name} is {word}", self.stderr)
            self.assertIn(kept.name, self.refusal("inspect", "77.wpr"))
            self.assertEqual(
                self.json("kernels", "77.wpr", "--binary", whole)["kernels"][0]["vgprs"], 24)

    def test_inspect_shows_only_the_kernels_that_ran(self):
        records = HipRecords()
        self.keep(records, 0, registers=24)
        self.save(steps(records, code=0).exit())
        for path in "77.wpr", ".":
            self.assertEqual([row["name"] for row in self.json("inspect", path)["kernels"]],
                             ["step"])
        self.assertIn("Next: waveprof analyze 77.wpr", self.waveprof("inspect", "77.wpr"))
        self.assertIn("give the program", self.refusal("inspect", self.workload(launch())))

    def test_no_output_overwrites_the_code(self):
        records = HipRecords()
        kept = self.keep(records, 0)
        before = kept.read_bytes()
        self.refusal("kernels", self.save(steps(records, code=0).exit()), "-o", kept, status=2)
        self.assertEqual(kept.read_bytes(), before)
