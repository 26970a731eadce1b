"""The bands of the report's timeline are the very times that a finding adds up."""

import jobs
import models
import traces
from support import Case
from test_report import embedded, keyed
from traces import COLLECTIVE, Call, Copy, Kernel, Run

TURNS = range(60)


def bands(section, gpu=0):
    """Start, length, count and covered time of those of one GPU, in microseconds."""
    start, series = 0, section["series"]
    for _ in range(gpu):
        series = series[2 + 4 * series[1]:]
    for step, length, count, covered in zip(*[iter(series[2:2 + 4 * series[1]])] * 4):
        start += step
        yield start / 1000, length / 1000, count, (covered if count > 1 else length) / 1000


def ranks(*kernels):
    return {f"node1/{11 + rank}_{name}": text for rank, own in enumerate(kernels)
            for name, text in traces.rocprofv3_csv(Run(own), "").items()}


class Bands(Case):
    def section(self, run, rule):
        files = traces.rocprofv3_csv(run) if isinstance(run, Run) else run
        data = embedded(self.waveprof("report", self.trace(files), "-o", "-"))
        table = keyed(data, "findings")[0]
        at = [column["key"] for column in table["columns"]].index("rule")
        place = [data["texts"][row["cells"][at][0]] for row in table["rows"]].index(rule)
        return next(one for one in keyed(data, "finding") if one["id"] == str(place))

    def marked(self, run, rule):
        return [band[:2] for band in bands(self.section(run, rule))]

    def of_two_ranks(self, files, rule):
        section = self.section(files, rule)
        return [[band[:2] for band in bands(section, gpu)] for gpu in range(2)]

    def test_a_stall_marks_the_gap_after_each_wait(self):
        run = Run([Kernel("k", 300 * i, 300 * i + 200, i + 1) for i in TURNS],
                  [Call("hipDeviceSynchronize", 300 * i, 300 * i + 201, 100 + i) for i in TURNS])
        self.assertEqual(self.marked(run, "time.sync-stall"),
                         [(300 * i + 200, 100) for i in TURNS[:-1]])

    def test_allocations_mark_only_their_part_of_a_gap(self):
        calls = [Call(name, 400 * i + at, 400 * i + at + 50, 1000 + 400 * i + at)
                 for i in TURNS[:-1] for name, at in (("hipFree", 210), ("hipMalloc", 300))]
        run = Run([Kernel("k", 400 * i, 400 * i + 200, i + 1) for i in TURNS], calls)
        self.assertEqual(self.marked(run, "time.alloc-in-loop"),
                         [(call.start, 50) for call in calls])

    def test_allocations_too_few_for_a_finding_are_marked_as_idle_time(self):
        run = Run([Kernel("k", 1200 * i, 1200 * i + 200, i + 1) for i in TURNS],
                  [Call("hipMalloc", 12_100, 13_300, 1000)])
        self.assertEqual(self.marked(run, "time.idle-gap"),
                         [(1200 * i + 200, 1000) for i in TURNS[:-1]])

    def test_a_late_rank_marks_the_waits_of_the_others(self):
        job = jobs.Job(2, numbered=True)
        for _ in range(4):
            job.compute([1000, 2500])
            job.collective(jobs.MIB, 40)
        self.assertEqual(self.of_two_ranks(job.files(), "time.rank-imbalance"),
                         [[(1000 + 2540 * i, 1500) for i in range(4)], []])

    def test_a_slow_stage_marks_the_waits_of_the_other(self):
        job = jobs.Job(2)
        for _ in range(8):
            job.compute([3000, 1000])
            job.meet({0: job.launch(0, "send", jobs.MIB, range(2), "0", **{"Dst Rank": 1}),
                      1: job.launch(1, "recv", jobs.MIB, range(2), "0", **{"Src Rank": 0})}, 50)
        self.assertEqual(self.of_two_ranks(job.files(), "time.rank-imbalance"),
                         [[], [(1000 + 3050 * i, 2000) for i in range(8)]])

    def test_without_collectives_the_busiest_rank_has_its_kernels_marked(self):
        files = ranks(*[[Kernel("k", 200 * i, 200 * i + us, i + 1) for i in TURNS]
                        for us in (100, 190)])
        self.assertEqual(self.of_two_ranks(files, "time.rank-imbalance"),
                         [[], [(200 * i, 190) for i in TURNS]])

    def test_a_slow_collective_has_its_excess_marked_at_its_end(self):
        job = jobs.Job(2, numbered=True)
        for _ in range(4):
            job.compute(1000)
            job.collective(1024, 1030)
        for own in self.of_two_ranks(job.files(), "comm.slow"):
            self.assertEqual([(round(start), round(length)) for start, length in own],
                             [(1030 + 2030 * i, 1000) for i in range(4)])

    def test_a_shared_gpu_is_marked_while_both_ranks_use_it(self):
        files = ranks(*[[Kernel("k", late + 200 * i, late + 200 * i + 100, i + 1) for i in TURNS]
                        for late in (0, 700)])
        for name in files:
            if "agent" in name:
                files[name] += files[name].splitlines()[-1].replace("2,2,", "3,3,", 1) + "\n"
        self.assertEqual(self.of_two_ranks(files, "time.shared-gpu"),
                         [[(700, 11_200)], [(0, 11_200)]])

    def test_each_chain_of_small_operators_is_marked_whole(self):
        self.assertEqual(self.marked(models.chains(3), "op.elementwise-chain"),
                         [(500 + 700 * i, 200) for i in range(3)])

    def test_each_unfused_attention_is_marked_from_product_to_product(self):
        model = models.Model()
        for _ in range(3):
            model.mm(4096, 4096, 4096, us=500)
            model.bmm(16, 4096, 4096, 64, us=300)
            model.run("aten::_softmax", [16, 4096, 4096], -1, False, us=1000)
            model.bmm(16, 4096, 64, 4096, us=300)
        self.assertEqual(self.marked(model.files(), "op.unfused-attention"),
                         [(500 + 2100 * i, 1600) for i in range(3)])

    def test_what_a_kernel_hides_is_not_marked(self):
        kernels = [Kernel("k", 100 * i, 100 * i + 30, i + 1) for i in TURNS]
        beside = [(100 * i + 10, 100 * i + 110, 100 + i) for i in TURNS[:-1]]
        exposed = [(100 * i + 30, 70) for i in TURNS[:-1]]
        exchanges = [Kernel(COLLECTIVE, *one, stream=2) for one in beside]
        self.assertEqual(self.marked(Run(kernels + exchanges), "time.comm-exposed"), exposed)
        copies = [Copy(*one, 1 << 23, stream=2) for one in beside]
        self.assertEqual(self.marked(Run(kernels, [], copies), "time.copy-exposed"), exposed)

    def test_too_many_gaps_share_bands_and_none_is_lost(self):
        gaps = 70_000
        run = Run([Kernel("k", 5 * i, 5 * i + 2, i + 1) for i in range(gaps + 1)])
        section = self.section(run, "time.launch-bound")
        merged = list(bands(section))
        self.assertEqual(len(merged), gaps // 2)
        self.assertEqual([sum(band[i] for band in merged) for i in (2, 3)], [gaps, 3 * gaps])
        self.assertIn("within 10", section["footer"])
