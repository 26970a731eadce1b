"""Every format gives the same answers for the same run."""

import gzip
import json
import os
import shutil
import subprocess
import threading
import unittest

import traces
from support import L2_HIT, Case, snapshot, write
from traces import GEMM, KERNELS, RANGE_TIMES, RELU, RUN, SPLIT, Call, Kernel, Run, table

COUNTED = traces.counted(RUN, TCC_HIT_sum=3000, TCC_MISS_sum=1000)


class EveryFormat(Case):
    def each(self, writers, run=RUN):
        for writer in writers:
            yield writer.__name__, self.trace(writer(run), at=writer.__name__)

    def test_kernels_and_their_launches(self):
        for name, path in self.each([*traces.WITH_TIMELINE, traces.rocprofv1_csv,
                                     traces.rocprofv2_text, traces.ncu_csv]):
            with self.subTest(name):
                self.assertEqual(sorted(self.kernels(path)), sorted(KERNELS))
                self.assertEqual({(row["grid"], row["workgroup"])
                                  for row in self.rows("kernels", path)}, {("512", "64")})
                self.assertEqual(self.stderr, "")

    def test_wall_time_ranges_calls_and_copies(self):
        for name, path in self.each(traces.WITH_TIMELINE):
            with self.subTest(name):
                before = snapshot(self.root)
                self.assertEqual(self.split(path), SPLIT)
                self.assertEqual(self.stderr, "")
                self.assertEqual(self.times("ranges", path), RANGE_TIMES)
                report = self.json(path)
                self.assertEqual(
                    [(c["name"], c["count"], c["total_ns"], c["gpu_ns"]) for c in report["calls"]],
                    [("hipDeviceSynchronize", 1, 95_000, 0),
                     ("hipLaunchKernel", 4, 12_000, 330_000),
                     ("hipMemcpyAsync", 1, 6000, 50_000)])
                size = None if name in ("rocprofv3_csv", "rocprofv2_csv") else 4096
                self.assertEqual([(c["kind"], c["total_ns"], c["bytes"]) for c in report["copies"]],
                                 [("host_to_device", 50_000, size)])
                self.assertEqual(snapshot(self.root), before)

    def test_filters_apply_after_the_fact(self):
        for name, path in self.each(traces.WITH_TIMELINE):
            with self.subTest(name):
                self.assertEqual(self.kernels(path, "--stream", 1), [(GEMM, 2, 150_000)])
                self.assertEqual(self.kernels(path, "--range", "step 1"),
                                 [(GEMM, 1, 100_000), (RELU, 1, 30_000)])
                self.assertEqual(self.kernels(path, "--time", "100-200us"), [(RELU, 1, 30_000)])

    def test_counters_feed_the_tables(self):
        for name, path in self.each(traces.WITH_COUNTERS, COUNTED):
            with self.subTest(name):
                self.assertEqual(sorted(self.kernels(path)), sorted(KERNELS))
                cells = self.metrics(path, "--counters", "-k", "gemm")
                self.assertEqual(cells.value("0.3", "TCC_HIT_sum"), 7500)
                self.assertEqual(self.json(path)["timeline"], [])
                if name != "ncu_csv":
                    cells = self.metrics(path, "--specs-correction", "gpu_model:MI300X")
                    self.assertEqual(cells.value(*L2_HIT), 75)

    @unittest.skipUnless(shutil.which("zstd"), "needs the zstd command")
    def test_names_do_not_matter_nor_does_compression(self):
        packers = {"plain": bytes, "gzip": gzip.compress,
                   "zstd": lambda data: subprocess.check_output(["zstd", "-c"], input=data)}
        for writer in [*traces.WITH_TIMELINE, traces.ncu_csv, traces.rocprofv2_text]:
            content = next(iter(writer(RUN).values()))
            for packing, pack in packers.items():
                with self.subTest(writer=writer.__name__, packing=packing):
                    write(self.root / "data", pack(content if isinstance(content, bytes)
                                                   else content.encode()))
                    self.assertEqual(sorted(self.kernels("data")), sorted(KERNELS))

    def test_a_pipe_is_read_once(self):
        for writer in traces.rocprofv3_csv, traces.kineto:
            pipe = self.root / writer.__name__
            os.mkfifo(pipe)
            feeder = threading.Thread(target=pipe.write_text,
                                      args=[next(iter(writer(RUN).values()))])
            feeder.start()
            self.assertEqual(sorted(self.kernels(pipe)), sorted(KERNELS))
            feeder.join()

    def test_the_gpu_is_described_and_the_cpu_is_not_taken_for_it(self):
        for name, path in self.each([traces.rocprofv3_csv, traces.rocprofv3_json, traces.rocpd,
                                     traces.kineto]):
            with self.subTest(name):
                profile = self.json(path)["profile"]
                self.assertEqual([profile[key] for key in ("gpu_model", "gpu_arch", "cu_per_gpu")],
                                 ["MI300X", "gfx942", 304])


class Particulars(Case):
    def test_the_oldest_counter_file_gets_its_times_from_the_trace(self):
        trace = table("Kind Agent_Id Queue_Id Kernel_Id Kernel_Name Correlation_Id Start_Timestamp "
                      "End_Timestamp Workgroup_Size_X Grid_Size_X",
                      [("KERNEL_DISPATCH", 2, 1, 5, "f", call, 1000 * call, 1001 * call, 64, 128)
                       for call in (30, 10, 20)])
        counters = table("Correlation_Id Dispatch_Id Agent_Id Grid_Size Kernel_Name VGPR_Count "
                         "Counter_Name Counter_Value", [(20, 1, 2, 128, "f", 12, "SQ_WAVES", 2)])
        path = self.trace({"7_kernel_trace.csv": trace, "7_counter_collection.csv": counters})
        for given in path, f"{path}/7_counter_collection.csv":
            self.assertEqual(self.kernels(given), [("f", 3, 60)])
            self.assertEqual(self.kernels(given, "-d", 20), [("f", 1, 20)])
            self.assertEqual(self.metrics(given, "-d", 20).value("0.3", "SQ_WAVES"), 2)
            self.assertEqual(self.rows("kernels", given)[0]["vgprs"], "12")

    def test_rotated_groups_are_pooled_for_each_kernel(self):
        groups = [dict(TCC_HIT_sum=30), dict(TCC_MISS_sum=10)]
        run = Run([Kernel("f", 10 * i, 10 * i + 5, i, counters=groups[i % 2]) for i in range(6)])
        for writer in traces.rocprofv3_csv, traces.rocprofv3_json, traces.rocpd:
            path = self.trace(writer(run))
            self.assertEqual(self.kernels(path), [("f", 6, 30_000)])
            self.assertEqual(self.metrics(path, "-b", "17.1").value(*L2_HIT), 75)

    def test_an_unknown_gpu_still_gets_its_counters(self):
        cells = self.metrics(self.trace(traces.rocprofv1_csv(COUNTED)))
        self.assert_mentions(self.stderr, "does not say which GPU")
        self.assertEqual([cells.value("0.3", "TCC_MISS_sum", column)
                          for column in ("Avg", "Min", "Max", "Sum")], [2500, 1000, 4000, 10_000])
        rows = self.rows("metrics", self.trace(traces.rocprofv1_csv(COUNTED)))
        self.assertIn(("TCC_HIT_sum", RELU, "6000"),
                      [(row["metric"], row["kernel"], row["value"]) for row in rows])

    def test_a_trace_without_counters_says_how_to_get_some(self):
        self.assertIn("--pmc", self.refusal("metrics", self.trace(traces.kineto(RUN))))

    def test_the_gpu_that_ran_the_kernels_is_the_one_described(self):
        files = traces.rocprofv3_csv(RUN)
        files["4242_agent_info.csv"] = table(
            "Node_Id Logical_Node_Id Agent_Type Cu_Count Name",
            [(0, 0, "CPU", 16, "A CPU"), (1, 1, "GPU", 2, "gfx1036"), (5, 2, "GPU", 96, "gfx1100")])
        self.assertEqual(self.json(self.trace(files))["profile"]["gpu_arch"], "gfx1100")

    def test_json_with_sorted_keys_has_its_names_last(self):
        path = self.trace(traces.rocprofv3_json(RUN, sort_keys=True))
        self.assertEqual(self.times("ranges", path), RANGE_TIMES)

    def test_a_grid_in_work_items_is_told_by_its_call(self):
        run = Run([Kernel("f", 10, 20, 1)], [Call("hipExtModuleLaunchKernel", 1, 2, 1)])
        for writer in traces.kineto, traces.rpd:
            self.assertEqual(self.rows("kernels", self.trace(writer(run)))[0]["grid"], "512")

    def test_microseconds_since_1970_keep_their_nanoseconds(self):
        events = ",".join('{"ph":"X","cat":"kernel","name":"f","pid":0,"tid":7,'
                          f'"ts":{ts},"dur":0.002}}'
                          for ts in ("1682725898634709.001", "1682725898634709.008"))
        split = self.split(self.trace({"t.json": f'{{"traceEvents":[{events}]}}'}))
        self.assertEqual((split["wall_ns"], split["idle_ns"]), (9, 5))

    def test_radeon_multiprocessors_are_pairs_of_compute_units(self):
        device = dict(name="AMD Radeon RX 7900 XT", computeMajor=11, computeMinor=0, numSms=42)
        profile = self.json(self.trace(traces.kineto(RUN, deviceProperties=[device])))["profile"]
        self.assertEqual([profile[key] for key in ("gpu_model", "gpu_arch", "cu_per_gpu")],
                         ["RX 7900 XT", "gfx1100", 84])

    def test_an_nvidia_gpu_is_not_taken_for_the_amd_one_of_its_version(self):
        device = dict(name="NVIDIA H100", computeMajor=9, computeMinor=0, numSms=132)
        profile = self.json(self.trace(traces.kineto(RUN, deviceProperties=[device])))["profile"]
        self.assertEqual((profile["gpu_vendor"], profile["gpu_arch"]), ("NVIDIA", "sm_90"))

    def test_the_oldest_text_of_rocprofv2(self):
        text = ('dispatch[0], gpu_id(0), queue_id(1), grd(128), wgr(64), '
                'kernel-name("f(int, g(x))"), '
                "start_time(100), end_time(350)\n, SQ_WAVES (2.000000)\n")
        path = self.trace({"results.txt": text})
        self.assertEqual(self.kernels(path), [("f(int, g(x))", 1, 250)])
        self.assertEqual(self.metrics(path).value("0.3", "SQ_WAVES"), 2)

    def test_rocprofv2_lists_kernels_twice_when_it_traces_hip(self):
        files = traces.rocprofv2_csv(RUN)
        files["hcc_ops_trace_4242.csv"] = table(
            "Domain Operation Kernel_Name Start_Timestamp Stop_Timestamp Correlation_ID",
            [("HIP_OPS_DOMAIN", "KernelExecution", k.name, *traces.times(k), k.id)
             for k in RUN.kernels] + [("HIP_OPS_DOMAIN", "Marker", "", 5, 6, 9)])
        path = self.trace(files)
        self.assertEqual(sorted(self.kernels(path)), sorted(KERNELS))
        self.assertEqual(self.rows("kernels", path)[0]["grid"], "512")
        self.assertEqual(self.times("ranges", path), RANGE_TIMES)

    def test_rocprofv2_with_a_row_for_each_die(self):
        path = self.trace({"results_1.csv": table(
            "Dispatch_ID Kernel_Name Start_Timestamp End_Timestamp XCC_Index SQ_WAVES VALUBusy",
            [(number, "f", 100 * number, 100 * number + 7, die, number + die, 10 * die)
             for number in (1, 2, 3) for die in (0, 1, 2)])})
        self.assertEqual(self.kernels(path), [("f", 3, 21)])
        cells = self.metrics(path, "--counters")
        self.assertEqual([cells.value("0.3", "SQ_WAVES", key) for key in ("Min", "Max")], [6, 12])
        self.assertEqual(cells.value("0.3", "VALUBusy"), 10)

    def test_nsight_compute_with_decimal_commas(self):
        path = self.trace({"de.csv": table(
            ["ID", "Process ID", "Process Name", "Kernel Name", "Metric Name", "Metric Unit",
             "Metric Value"],
            [("0", "1", "a", "f", "Duration", "nsecond", "5.312"),
             ("1", "1", "a", "g", "Duration", "usecond", "1.000,50")])})
        self.assertEqual(self.kernels(path), [("g", 1, 1_000_500), ("f", 1, 5312)])

    def test_all_summaries_of_nsight_systems_in_one_file(self):
        def report(title, count, last, row):
            return (f"Processing [r.sqlite] with [{title}.py]...\n"
                    f"Time (%),Total Time (ns),{count},{last}\n100.0,{row}\n\n")
        reports = [report("nvtx_sum", "Instances", "Style,Range", "900,1,PushPop,step"),
                   report("osrt_sum", "Num Calls", "Name", "800,5,poll"),
                   report("cuda_api_sum", "Num Calls", "Name", "30,3,cudaLaunchKernel"),
                   report("cuda_gpu_kern_sum", "Instances", "Name", "200,2,f"),
                   report("cuda_gpu_mem_time_sum", "Count", "Operation", "9,1,[CUDA memset]")]
        for order in reports, reports[::-1], reports[2:] + reports[:2]:
            path = self.trace({"stats.csv": "".join(order)})
            self.assertEqual(self.kernels(path), [("f", 2, 200)])
            self.assertEqual([c["name"] for c in self.json(path)["calls"]], ["cudaLaunchKernel"])

    def test_nsight_compute_keeps_a_short_last_row_that_has_no_line_break(self):
        text = ('"ID","Process ID","Process Name","Kernel Name","Metric Name","Metric Unit",'
                '"Metric Value","Rule Name"\n"0","1","a","f","Duration","nsecond","500"')
        self.assertEqual(self.kernels(self.trace({"r.csv": text})), [("f", 1, 500)])

    def test_nsight_compute_in_both_pages(self):
        cells = self.metrics(self.trace(traces.ncu_csv(RUN)))
        self.assertEqual(cells.value("0.3", "Memory Throughput (byte/s)"), 1250.5e9)
        raw = table(["ID", "Process ID", "Process Name", "Kernel Name", "gpu__time_duration.sum",
                     "launch__block_size", "launch__grid_size"],
                    [("", "", "", "", "msecond", "", ""),
                     ("0", "1", "a", "f", "1.5", "32", "2,048")])
        (row,) = self.rows("kernels", self.trace({"raw.csv": raw}))
        self.assertEqual((row["total_ns"], row["grid"]), ("1500000", "65536"))

    def test_statistics_give_what_they_can(self):
        header = "Name,Calls,TotalDurationNs,AverageNs,Percentage\n"
        path = self.trace({
            "results.stats.csv": header + "f(int, float),4,1000,250,80\n<barrier packet>,9,9,1,0\n"
                                          '"g",1,250,250,20\nTotal,14,1259,,100\n',
            "results.hip_stats.csv": header + "hipMalloc,2,700,350,100\n",
            "results.copy_stats.csv": header + "CopyDeviceToHost,3,90,30,100\n"})
        for given in path, f"{path}/results.stats.csv":
            report = self.json(given)
            self.assertEqual([(k["name"], k["count"], k["mean_ns"], k["median_ns"], k["percent"])
                              for k in report["kernels"]],
                             [("f(int, float)", 4, 250, None, 80), ("g", 1, 250, 250, 20)])
            self.assertEqual(report["profile"]["dispatches"], 5)
            self.assertEqual([(c["name"], c["count"]) for c in report["calls"]], [("hipMalloc", 2)])
            self.assertEqual(report["copies"][0]["kind"], "device_to_host")
            self.assertEqual(report["timeline"], [])
            self.assert_mentions(self.stderr, "only totals")

    def test_the_summary_of_nsight_systems(self):
        path = self.trace({"sum.csv": "Time (%),Total Time (us),Instances,Min (us),Max (us),Name\n"
                                      '100,"1,200.5",3,100,900,"f(int, int)"\n'})
        (row,) = self.rows("kernels", path)
        self.assertEqual([row[key] for key in ("count", "total_ns", "max_ns")],
                         ["3", "1200500", "900000"])

    def test_allocations_and_scratch(self):
        path = self.trace({
            "1_memory_allocation_trace.csv": table(
                "Kind Operation Allocation_Size Start_Timestamp End_Timestamp",
                [("M", "MEMORY_ALLOCATION_ALLOCATE", 1024, 10, 30),
                 ("M", "MEMORY_ALLOCATION_FREE", 0, 40, 45)]),
            "1_scratch_memory_trace.csv": table(
                "Kind Operation Alloc_flags Start_Timestamp End_Timestamp",
                [("S", "SCRATCH_MEMORY_ALLOC", 0, 50, 57)])})
        activity = self.json(path)["activity"]
        self.assertEqual([activity[key] for key in ("allocations", "allocated_bytes",
                                                    "scratch_allocations_ns", "scratch_bytes")],
                         [1, 1024, 7, None])

    def test_filters_choose_among_the_allocations(self):
        files = {}
        for rank in (0, 1):
            # Each has a size of its own. The GPU begins at 10 us, and "inner" lasts until 40 us.
            rows = [("M", "MEMORY_ALLOCATION_ALLOCATE", size * 10**rank,
                     *traces.times(Call("", start, start + 1, 0)))
                    for size, start in ((1, 20), (2, 60), (4, 150), (8, 260))]
            own = {**traces.rocprofv3_csv(RUN), f"{traces.PID}_memory_allocation_trace.csv": table(
                "Kind Operation Allocation_Size Start_Timestamp End_Timestamp", rows)}
            files.update({f"rank{rank}/{name}": text for name, text in own.items()})
        path = self.trace(files)
        for filters, total in (((), 165), (("--rank", "1"), 150), (("--time", "100-200us"), 44),
                               (("--range", "step 1"), 33), (("--range", "step"), 121),
                               (("--range", "inner", "--rank", "0"), 1), (("-k", "0"), None)):
            with self.subTest(filters):
                self.assertEqual(self.json(path, *filters)["activity"]["allocated_bytes"], total)

    def test_a_trace_without_kernels_shows_the_host(self):
        path = self.trace(traces.kineto(Run([], RUN.calls[-1:])))
        self.assert_mentions(self.waveprof(path), "no kernel was recorded", "hipDeviceSynchronize")
        self.assertIn("no kernel was recorded", self.refusal("kernels", path))

    def test_what_cannot_be_read_is_named_with_a_remedy(self):
        cases = {"a": (b"NVIDIA Tegra Profiler Report 2023\n\0\1", "nsys export --type sqlite"),
                 "b": (b"NVR\0\2\0\0\0", "ncu --import"),
                 "c": (b"\n\2\x50\1" * 8, "waveprof profile --set trace"),
                 "d": (traces.sqlite({"compute_workload": ("id", [])}), "workload directory"),
                 "e.nsys-rep": (b"\1\2\3", "nsys export"),
                 "f": (b"PK\3\4....", "unpack it")}
        for name, (content, advice) in cases.items():
            write(self.root / name, content)
            self.assert_mentions(self.refusal(name), name, advice)

    def test_a_chrome_trace_of_another_program_is_not_guessed_at(self):
        events = [dict(ph="X", cat="v8", name="parse", pid=1, tid=1, ts=1, dur=2)]
        write(self.root / "t.json", json.dumps({"traceEvents": events}))
        self.assertIn("not one of PyTorch", self.refusal("t.json"))
