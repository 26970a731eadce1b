"""`waveprof collectives`: matching across ranks, sizes and links. Times are microseconds."""

import json
import random

import traces
from corpus import CORPUS, needs_corpus
from jobs import KERNEL, MIB, Job
from support import Case
from traces import Call, Kernel, Run


def uneven(job, calls=30, seed=1):
    """Runs like collectives, and gives each one's transfer, late rank and kernels."""
    chance, truth = random.Random(seed), []
    for _ in range(calls):
        late, us = chance.randrange(len(job.ranks)), chance.randrange(100, 400)
        job.compute([1000 + (chance.randrange(200, 900) if rank == late else 0)
                     for rank in range(len(job.ranks))])
        truth.append((1000 * us, late, job.collective(MIB, us)))
    return truth


class Collectives(Case):
    def calls(self, files, *options, fields="transfer_ns late_rank ranks_seen"):
        path = self.trace(files) if isinstance(files, dict) else files
        return [tuple(row[field] for field in fields.split())
                for row in self.json("collectives", path, *options)["collectives"]]

    def matched(self, files, *options):
        return [row for row in self.calls(files, *options) if row[2] > 1]


class Matching(Collectives):
    def test_the_figures_wherever_the_arguments_stand(self):
        for recorded in "kernel", "operator", "shapes":
            with self.subTest(recorded):
                job = Job(4, recorded)
                job.compute([1000, 1000, 1800, 1200])
                job.collective(8_000_000, 100)
                self.assertEqual(
                    self.calls(job.files(), fields="kind bytes ranks transfer_ns wait_ns late_rank "
                                                   "algorithm_gbs bus_gbs link_gbs"),
                    [("all_reduce", 8_000_000, 4, 100_000, 550_000, 2, 80, 120, 144)])

    def test_traces_that_begin_and_end_apart_on_any_clocks(self):
        for recorded in "kernel", "nowhere":
            for clocks in None, [0, 1300, -700], [0, 5_000_000, 9_000_000]:
                with self.subTest(recorded=recorded, clocks=clocks):
                    job = Job(3, recorded)
                    truth = uneven(job)
                    for number, call in [(0, 0), (0, 1), (1, 29), (2, 0), (2, 12)]:
                        job.drop(number, truth[call][2][number])
                    found = self.calls(job.files(clocks=clocks))
                    self.assertEqual([row[2] for row in found],
                                     [1, 2] + [3] * 10 + [2] + [3] * 16 + [2])
                    self.assertEqual([row[:2] for row in found if row[2] == 3],
                                     [call[:2] for call in truth[2:12] + truth[13:29]])

    def test_traces_of_different_times_match_nowhere(self):
        for numbered in False, True:
            job = Job(2, numbered=numbered)
            for index, (_, _, kernels) in enumerate(uneven(job)):
                job.drop(index // 15, kernels[index // 15])
            self.assertEqual(self.matched(job.files()), [])
            self.assertIn("30 of 30 calls were found on one rank only", self.stderr)

    def test_numbers_decide_where_all_calls_look_alike(self):
        job = Job(2, numbered=True)
        kernels = []
        for _ in range(6):
            job.compute([1000, 1200])
            kernels.append(job.collective(MIB, 100))
        job.drop(0, kernels[0][0])
        job.drop(1, kernels[5][1])
        self.assertEqual(self.calls(job.files(clocks=[0, 1300]), fields="number ranks_seen"),
                         [(1, 1), (2, 2), (3, 2), (4, 2), (5, 2), (6, 1)])

    def test_groups_side_by_side(self):
        for recorded in "kernel", "shapes":
            with self.subTest(recorded):
                job = Job(4, recorded)
                for step in range(5):
                    job.compute([1000, 1100 + 50 * step, 1500 - 70 * step, 1000])
                    job.collective(MIB, 50, members=[0, 1], group="1")
                    job.collective(MIB, 60, members=[2, 3], group="2")
                    job.synchronize()
                    job.collective(4 * MIB, 300, members=[0, 2], group="3", stream=1)
                    job.collective(4 * MIB, 700, members=[1, 3], group="4", stream=1)
                    job.synchronize()
                self.assertEqual(
                    sorted(self.calls(job.files(), fields="transfer_ns ranks ranks_seen")),
                    sorted([(1000 * us, 2, 2) for us in (50, 60, 300, 700)] * 5))

    def test_nameless_groups_that_run_nearly_in_step(self):
        job, chance = Job(4, "shapes"), random.Random(2)
        for _ in range(200):
            job.compute([200 + 10 * chance.random() for _ in range(4)])
            job.collective(MIB, 400, members=[0, 1])
            job.collective(MIB, 400, members=[2, 3])
        self.assertEqual(self.calls(job.files(), fields="ranks_seen"), [(2,)] * 400)

    def test_a_filter_leaves_the_matching_whole(self):
        job = Job(3)
        truth = uneven(job, 6)
        path = self.trace(job.files())
        self.assertEqual(self.calls(path, "--rank", 1), [(*call[:2], 3) for call in truth])
        self.assertEqual(self.calls(path, "--time", "0-2200us"), [(*truth[0][:2], 3)])
        self.assertIn("select none of the 6", self.refusal("collectives", path, "-k", "gemm"))

    def test_a_missing_rank(self):
        job = Job(3)
        job.compute([1000, 1100, 1500])
        job.collective(MIB, 100)
        self.assertEqual(self.calls(job.files(only=[0, 1]), fields="ranks ranks_seen transfer_ns"),
                         [(3, 2, 500_000)])
        self.assertIn("may lack some of their ranks", self.stderr)

    def test_sends_meet_their_receives(self):
        job = Job(3)
        for _ in range(3):
            job.compute([1400, 1000, 1000])
            for sender, us in (0, 50), (1, 70):
                job.meet({sender: job.launch(sender, "send", 1000, range(3), "0",
                                             **{"Dst Rank": sender + 1}),
                          sender + 1: job.launch(sender + 1, "recv", 1000, range(3), "0",
                                                 **{"Src Rank": sender})}, us)
        self.assertEqual(self.calls(job.files(), fields="kind transfer_ns late_rank ranks"),
                         [("send_recv", 50_000, 0, 2)] * 3 + [("send_recv", 70_000, 1, 2)] * 3)

    def test_a_rank_with_little_to_exchange_is_not_the_late_one(self):
        job = Job(3)
        for _ in range(3):
            job.compute([1000, 1100, 1000])
            job.collective([8 * MIB, 4 * MIB, 1024], 900, "all_to_allv")[2]["dur"] = 150
        self.assertEqual(self.calls(job.files(), fields="bytes transfer_ns late_rank ranks_seen"),
                         [(8 * MIB, 900_000, 1, 3)] * 3)

    def test_an_engines_all_reduce_in_two_kernels(self):
        job = Job(2)
        job.compute([1000, 1300])
        first = {}
        for number, rank in enumerate(job.ranks):
            with rank.op("_C_custom_ar::all_reduce", 7, [32, 4096], [32, 4096]):
                rank.kernel("void vllm::cross_device_reduce_2stage<bf16, 2>(int)", 0)
                first[number] = rank.events[-1]
                rank.free[0] = 2340
                rank.kernel("void vllm::cross_device_reduce_2stage<bf16, 2>(int)", 10)
        job.meet(first, 2340 - first[1]["ts"])
        (kind, size, wait), = self.calls(job.files(), fields="kind bytes wait_ns")
        self.assertEqual((kind, size, wait), ("all_reduce", 32 * 4096 * 2, 150_000))

    def test_an_all_gather_counts_its_output(self):
        job = Job(4, "shapes")
        job.collective(MIB, 100, "_all_gather_base")
        self.assertEqual(self.calls(job.files(), fields="kind bytes"), [("all_gather", 4 * MIB)])

    def test_two_kernels_that_wait_at_once_count_once(self):
        job = Job(2)
        job.ranks[1].pause(1000)
        job.collective(MIB, 100, group="1", stream=1)
        job.collective(MIB, 100, group="2", stream=2)
        waits = self.json("collectives", self.trace(job.files()))["ranks"][0]
        self.assertAlmostEqual(waits["wait_ns"], 1_000_000, delta=1000)
        self.assertAlmostEqual(waits["exposed_wait_ns"], 1_000_000, delta=1000)

    def test_a_kernel_alone_does_not_tell_its_kind(self):
        job = Job(2, "nowhere")
        job.collective(MIB, 100)
        self.assertEqual(self.calls(job.files(), fields="kind bytes"), [("unknown", None)])
        self.assertIn("--rccl-trace", self.stderr)

    def test_a_trace_without_collectives(self):
        job = Job(1)
        job.compute(100)
        self.assertIn("has no collectives", self.refusal("collectives", self.trace(job.files())))

    def test_text_fits_a_screen(self):
        job = Job(8)
        for call in range(60):
            job.compute([100 + 10 * (rank == call % 8) for rank in range(8)])
            job.collective(4 << call % 30, 50)
        text = self.waveprof("collectives", self.trace(job.files()))
        narrow = self.waveprof("collectives", self.trace(job.files()), COLUMNS="70")
        self.assertIn("Late rank", narrow)
        self.assertLess(len(text.splitlines()), 32)
        self.assert_mentions(text, "xGMI, 336 GB/s among 8 GPUs", "and 20 more; --max-stat-num 0")
        whole = self.waveprof("collectives", self.trace(job.files()), "--max-stat-num", "0")
        self.assertEqual(whole.count("all_reduce"), 30)


class Links(Collectives):
    def link(self, size, *options, hosts=None, only=None, **device):
        job = Job(size, **dict(device=dict(id=0, **device)) if device else {})
        job.collective(MIB, 100)
        return self.calls(job.files(only, hosts=hosts), *options, fields="link_gbs")[0][0]

    def test_a_mesh_has_a_link_for_each_peer(self):
        self.assertEqual([self.link(size) for size in (2, 4, 8)], [48, 144, 336])

    def test_other_gpus(self):
        self.assertEqual(self.link(2, name="NVIDIA H100 80GB HBM3", computeMajor=9, computeMinor=0,
                                   numSms=132), 370)
        self.assertEqual(self.link(2, name="AMD Radeon RX 7900 XTX", computeMajor=11,
                                   computeMinor=0, numSms=48), 24)

    def test_across_hosts_only_the_user_knows(self):
        self.assertIsNone(self.link(2, hosts=["a", "b"]))
        self.assertIsNone(self.link(16, only=[0]))
        self.assertEqual(self.link(2, "--network", 12.5, "--link", 7, hosts=["a", "b"]), 12.5)
        self.assertEqual(self.link(2, "--network", 12.5, "--link", 7), 7)
        self.assertIn("takes a rate", self.refusal("collectives", ".", "--link", "0", status=2))


class Rccl(Collectives):
    """Each rank runs an all-gather, and then two all-reduces as one group."""

    CALLS = [Call("ncclAllGather", 10, 20, 1), Call("hipExtLaunchKernel", 12, 15, 2),
             Call("ncclGroupStart", 30, 31, 3), Call("ncclAllReduce", 32, 33, 4),
             Call("ncclAllReduce", 34, 35, 5), Call("ncclGroupEnd", 36, 45, 6),
             Call("hipExtLaunchKernel", 40, 43, 7)]
    ARGUMENTS = {1: dict(sendcount="1000", datatype="9", comm="0x10"),
                 4: dict(count="100", datatype="7", comm="0x10"),
                 5: dict(count="50", datatype="ncclFloat64", comm="0x10")}

    def job(self, write):
        runs = [Run([Kernel(KERNEL, start, 400, 2), Kernel(KERNEL, 900 - start, 950, 7)],
                    self.CALLS) for start in (100, 300)]
        return {f"rank_{rank}/{name}": content for rank, run in enumerate(runs)
                for name, content in write(run).items()}

    def check(self, write, *sizes):
        self.assertEqual(self.calls(self.job(write), fields="kind transfer_ns late_rank bytes"),
                         [("all_gather", 100_000, 1, sizes[0]),
                          ("all_reduce", 150_000, 0, sizes[1])])

    def test_without_arguments(self):
        for write in traces.rocprofv3_csv, traces.rocprofv3_json, traces.rocpd:
            with self.subTest(write.__name__):
                self.check(write, None, None)
                self.assertIn("2 of 2 calls have no size", self.stderr)

    def test_arguments_in_json(self):
        def write(run):
            (name, text), = traces.rocprofv3_json(run).items()
            document = json.loads(text)
            records = document["rocprofiler-sdk-tool"][0]["buffer_records"]
            records["rccl_api"] = records.pop("hip_api")
            for record in records["rccl_api"]:
                given = self.ARGUMENTS.get(record["correlation_id"]["internal"], {})
                record["args"] = [dict(type="", name=k, value=v) for k, v in given.items()]
            return {name: json.dumps(document)}
        self.check(write, 4000, 800)

    def test_arguments_in_rocpd(self):
        def write(run):
            tables = traces.rocpd_tables(run)
            columns, strings = tables["rocpd_string_a1"]
            tables["rocpd_string_a1"] = columns, [
                (*row[:2], row[2].replace("HIP_RUNTIME_API", "RCCL_API_EXT")) for row in strings]
            tables["rocpd_arg_a1"] = "guid event_id name value", [
                ("a1", event[1], *argument) for event in tables["rocpd_event_a1"][1]
                for argument in self.ARGUMENTS.get(event[3], {}).items()]
            return {"results.db": traces.sqlite(tables)}
        self.check(write, 4000, 800)


@needs_corpus
class RealTraces(Collectives):
    def test_dlrm(self):
        found = self.calls(CORPUS / "kineto/dlrm-8rank", fields="transfer_ns late_rank ranks_seen")
        self.assertEqual(found, [(1000 * us, rank, 8) for us, rank in [
            (10, 7), (8, 7), (7, 7), (7, 7), (86, 7), (10, 5), (20, 5), (69, 4)]])

    def test_sampled_traces_match_only_where_both_have_the_call(self):
        self.assertEqual(sorted(row[0] for row in self.matched(CORPUS / "kineto/hta-old-2rank")),
                         [8_370_000, 13_838_000, 42_496_000, 57_924_000, 62_163_000])

    def test_calls_without_kernels(self):
        self.assertEqual(set(self.calls(CORPUS / "rocprofv3/sdk-docs/rccl_trace.csv",
                                        fields="kind transfer_ns")), {("all_reduce", None)})
