"""The bands of the report's timeline are the very times that a finding adds up."""

import traces
from support import Case
from test_report import embedded, keyed
from traces import COLLECTIVE, Call, Copy, Kernel, Run

TURNS = range(60)


def bands(section):
    """Start, length, count and covered time of those of the first GPU, in microseconds."""
    start, series = 0, section["series"]
    for step, length, count, covered in zip(*[iter(series[2:2 + 4 * series[1]])] * 4):
        start += step
        yield start / 1000, length / 1000, count, (covered if count > 1 else length) / 1000


class Bands(Case):
    def section(self, run, rule):
        data = embedded(self.waveprof("report", self.trace(traces.rocprofv3_csv(run)), "-o", "-"))
        table = keyed(data, "findings")[0]
        at = [column["key"] for column in table["columns"]].index("rule")
        place = [data["texts"][row["cells"][at][0]] for row in table["rows"]].index(rule)
        return next(one for one in keyed(data, "finding") if one["id"] == str(place))

    def marked(self, run, rule):
        return [band[:2] for band in bands(self.section(run, rule))]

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
