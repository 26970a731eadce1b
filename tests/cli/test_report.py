"""The HTML report as a file, and the data in it. tests/web/ opens it in a browser."""

import json
import re

import traces
from support import Case, launch


def embedded(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])


def keyed(data, key):
    return [section for section in data["sections"] if section.get("key") == key]


def blocks(track):
    """Start, length, count and busy time of each."""
    start = 0
    for step, length, _, count, busy, _ in zip(*[iter(track["series"])] * 6):
        start += step
        yield start, length, count, busy if count > 1 else length


class Report(Case):
    def data(self, *arguments):
        return embedded(self.waveprof("report", *arguments, "-o", "-"))

    def run_of(self, kernels):
        return self.trace(traces.rocprofv3_csv(traces.Run(kernels)))

    def test_without_a_name_it_replaces_only_a_report(self):
        path = self.trace(traces.rocprofv3_csv(traces.RUN))
        for _ in range(2):
            self.assertEqual(self.waveprof("report", path), "")
            self.assertIn("Wrote report.html", self.stderr)
        (self.root / "report.html").write_text("<!doctype html>\nmine")
        self.assert_mentions(self.refusal("report", path), "report.html", "-o")
        self.assertEqual((self.root / "report.html").read_text(), "<!doctype html>\nmine")

    def test_no_name_can_end_the_script(self):
        page = self.waveprof("report", self.workload(launch("</script><!--<script>")), "-o", "-")
        self.assertEqual((page.count("</script"), page.count("<!--")), (2, 1))
        self.assertIn("</script><!--<script>", embedded(page)["texts"])

    def test_tracks_count_from_the_first_work_and_nest(self):
        tracks = keyed(self.data(self.trace(traces.rocprofv3_csv(traces.RUN))), "track")
        self.assertEqual([track["id"] for track in tracks],
                         ["Kernels", "Kernels", "Copies", "Ranges", "Ranges", "Calls"])
        self.assertEqual([block[:2] for block in blocks(tracks[0])],
                         [(40_000, 100_000), (290_000, 50_000)])
        self.assertEqual([block[:2] for block in blocks(tracks[4])], [(0, 30_000)])

    def test_filters_apply(self):
        data = self.data(self.trace(traces.rocprofv3_csv(traces.RUN)), "-k", "relu")
        self.assertEqual([page["id"] for page in keyed(data, "kernel")], ["2"])
        self.assertEqual([len(list(blocks(track))) for track in keyed(data, "track")
                          if track["id"] == "Kernels"], [1])

    def test_a_long_trace_is_summarised_and_loses_no_time(self):
        count = 260_000
        data = self.data(self.run_of([traces.Kernel("k", 3 * i, 3 * i + 1 + i % 2, i + 1)
                                      for i in range(count)]))
        drawn = list(blocks(*keyed(data, "track")))
        self.assertEqual(len(drawn), count // 2)
        self.assertEqual([sum(block[i] for block in drawn) for i in (2, 3)], [count, count * 1500])
        self.assert_mentions(keyed(data, "names")[0]["caption"], "Summarised", "260,000", "5 us")
        bins = keyed(data, "histogram")[0]["series"][2:]
        self.assertEqual((bins[0], bins[-1]), (count // 2, count // 2))

    def test_thousands_of_long_names_make_a_small_file(self):
        path = self.run_of([traces.Kernel(f"void k{i}<{'Long, ' * 300}int>()", 2 * i, 2 * i + 1, i)
                            for i in range(1, 5101)])
        page = self.waveprof("report", path, "-o", "-")
        self.assertLess(len(page), 12e6)
        self.assertGreater(embedded(page)["widestName"], 0)
        self.assertIn("and 100 more", page)

    def test_only_the_hottest_kernels_have_tables_and_it_says_so(self):
        data = self.data(self.sample(), "--max-stat-num", 2)
        self.assertEqual([table["id"] for table in keyed(data, "tables")].count("2.1"), 2)
        self.assertIn("The hottest 2 of", keyed(data, "kernels")[1]["caption"])

    def test_the_occupancy_curve_holds_the_kernel(self):
        data = self.data(self.workload(launch(Arch_VGPR=100, Workgroup_Size=256, SQ_WAVES=16)))
        rows = [[cell[1:] for cell in row["cells"]] for row in keyed(data, "curve")[0]["rows"]]
        self.assertEqual([row for row in rows if row[3]], [[[128], [4], [8], [100]]])

    def test_three_ways_to_a_comparison_agree(self):
        base, new = (self.workload(*[launch(ns=ns + i) for i in range(9)]) for ns in (900, 2000))
        self.waveprof("diff", base, new, "-o", "d.html", "--fail-over", 5, status=3)
        self.assertIn("FAILED", (self.root / "d.html").read_text())
        self.assertEqual(embedded(self.waveprof("diff", base, new, "--format", "html"))["sections"],
                         self.data("-p", base, "-p", new)["sections"])
        self.refusal("report", "-p", base, "-p", new, "-p", new, status=2)
