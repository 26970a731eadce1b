"""The HTML report as a file, and the data in it. tests/web/ opens it in a browser."""

import json
import re

import binaries
import pc_samples
import traces
from support import Case, launch, write


def embedded(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])


def keyed(data, key):
    return [section for section in data["sections"] if section.get("key") == key]


def column(data, table, heading):
    """The texts of its cells."""
    place = [each["heading"] for each in table["columns"]].index(heading)
    return [data["texts"][row["cells"][place][0]] for row in table["rows"]]


def blocks(data, track):
    """Start, length, count and busy time of each."""
    size = keyed(data, "places")[0]["series"][4 * keyed(data, "track").index(track)]
    start = 0
    for step, length, _, count, busy, *_ in zip(*[iter(track["series"])] * size):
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
        data = self.data(self.trace(traces.rocprofv3_csv(traces.RUN)))
        tracks = keyed(data, "track")
        self.assertEqual([track["id"] for track in tracks],
                         ["Kernels", "Kernels", "Copies", "Ranges", "Ranges", "Calls"])
        self.assertEqual([block[:2] for block in blocks(data, tracks[0])],
                         [(40_000, 100_000), (290_000, 50_000)])
        self.assertEqual([block[:2] for block in blocks(data, tracks[4])], [(0, 30_000)])

    def test_filters_apply(self):
        data = self.data(self.trace(traces.rocprofv3_csv(traces.RUN)), "-k", "relu")
        self.assertEqual([page["id"] for page in keyed(data, "kernel")], ["2"])
        self.assertEqual([len(list(blocks(data, track))) for track in keyed(data, "track")
                          if track["id"] == "Kernels"], [1])

    def test_a_long_trace_is_summarised_and_loses_no_time(self):
        count = 260_000
        # The rare kernel is the shorter of any two neighbours.
        data = self.data(self.run_of(
            [traces.Kernel("k" if i % 50_000 else "rare", 3 * i, 3 * i + 1 + i % 2, i + 1)
             for i in range(count)]))
        drawn = list(blocks(data, *keyed(data, "track")))
        self.assertAlmostEqual(len(drawn), count // 2, delta=1006)
        self.assertEqual([block[:3] for block in drawn if block[0] % 150_000_000 == 0],
                         [(3000 * i, 1000, 1) for i in range(0, count, 50_000)])
        self.assertEqual([sum(block[i] for block in drawn) for i in (2, 3)], [count, count * 1500])
        self.assert_mentions(keyed(data, "names")[0]["caption"], "Summarised", "260,000", "5 us")
        bins = keyed(data, "histogram")[0]["series"][2:]
        self.assertEqual((bins[0], bins[-1]), (count // 2 - 6, count // 2))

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
        self.assertEqual([row for row in rows if row[3]], [[[128], [4], [8], [100], []]])
        self.assertEqual([row for row in rows if row[4]], [[[96], [5], [8], [], [96]]])

    def test_three_ways_to_a_comparison_agree(self):
        base, new = (self.workload(*[launch(ns=ns + i) for i in range(9)]) for ns in (900, 2000))
        self.waveprof("diff", base, new, "-o", "d.html", "--fail-over", 5, status=3)
        self.assertIn("FAILED", (self.root / "d.html").read_text())
        self.assertEqual(embedded(self.waveprof("diff", base, new, "--format", "html"))["sections"],
                         self.data("-p", base, "-p", new)["sections"])
        self.refusal("report", "-p", base, "-p", new, "-p", new, status=2)

    def test_a_comparison_lists_more_than_a_screen(self):
        base, new = (self.run_of([traces.Kernel(f"k{i}", 99 * i, 99 * i + us, i + 1)
                                  for i in range(40)]) for us in (10, 20))
        data = self.data("-p", base, "-p", new)
        changes = next(each for each in data["sections"] if each["kind"] == "table")
        self.assertEqual(column(data, changes, "Change").count("+10 us"), 40)

    def test_compared_metrics_are_headed_base_and_new(self):
        base, new = (self.workload(launch(SQ_WAVES=waves)) for waves in (16, 32))
        table = keyed(self.data("-p", base, "-p", new), "tables")[0]
        self.assertEqual([each["heading"] for each in table["columns"]],
                         ["Metric", "Base", "New", "Change", "Unit"])

    def test_a_kernel_has_its_shapes_and_by_groups_only_the_summary(self):
        path = self.run_of([traces.Kernel("k", 0, 30, 1, groups=8),
                            traces.Kernel("k", 40, 50, 2, groups=2),
                            traces.Kernel("once", 60, 65, 3)])
        data = self.data(path, "--by", "shape")
        (shapes,) = keyed(data, "shapes")
        self.assertEqual(column(data, shapes, "Grid"), ["512", "128"])
        self.assertEqual(column(data, shapes, "Share"), ["75.0 %", "25.0 %"])
        self.assertEqual([len(table["rows"]) for table in keyed(data, "kernels")], [3, 0, 2])
        self.assertEqual(len(keyed(data, "histogram")), 1)
        self.refusal("report", "-p", path, "-p", path, "--by", "shape", status=2)

    def test_by_range_keeps_the_pages_of_kernels(self):
        data = self.data(self.trace(traces.rocprofv3_csv(traces.RUN)), "--by", "range")
        self.assertEqual(column(data, keyed(data, "kernels")[0], "Range")[0], "step 10")
        self.assertEqual([page["id"] for page in keyed(data, "kernel")], ["0", "1", "2"])

    def test_pc_samples_are_shown_with_or_without_a_trace(self):
        samples = pc_samples.table(pc_samples.hits(30, "s_barrier", "/old/a.hip:2", 2) +
                                   pc_samples.hits(10, "s_nop 0", "/old/a.hip:1", 2))
        write(self.root / "src/a.hip", "first();\nsecond();\n")
        files = {"7_pc_sampling_stochastic.csv": samples}
        trace = {"7_kernel_trace.csv": pc_samples.kernel_trace([("unsampled", 2), ("hot", 2)])}
        for path in self.trace(files), self.trace({**files, **trace}):
            data = self.data(path, "--source", "src")
            tables = keyed(data, "hotspots")
            self.assertEqual(len(tables), 3)
            self.assertEqual(column(data, tables[-2], "Source"), ["second();", "first();"])
            self.assertEqual(column(data, tables[-1], "Share"), ["75.0 %", "25.0 %"])
        self.assertEqual(column(data, tables[0], "Hottest line"), ["a.hip:2"])

    def test_an_empty_profile_is_not_blamed_for_its_samples(self):
        header = "Kind,Kernel_Name,Start_Timestamp,End_Timestamp\n"
        path = self.trace({"1_kernel_trace.csv": header})
        self.assertEqual(self.refusal("report", path), self.refusal("analyze", path))

    def binary(self, name, *kernels):
        write(self.root / name, binaries.program(binaries.bundle_for("gfx942", *kernels)))
        return name

    def test_binaries_have_a_page_with_every_row(self):
        base, new = (self.binary(name, *(binaries.kernel(f"k{i}", spills=spills, scratch=4 * spills)
                                         for i in range(40)))
                     for name, spills in (("base.so", 0), ("new.so", 3)))
        data = embedded(self.waveprof("diff", base, new, "--format", "html"))
        self.assertEqual(column(data, data["sections"][1], "Spills"), 40 * ["0→3"])
        self.assertTrue(all(row["isWorse"] for row in data["sections"][1]["rows"]))
        self.assertEqual(self.data(base, new)["sections"], data["sections"])
        self.assertTrue(self.data(new, base)["sections"][1]["rows"][0]["isBetter"])
        data = self.data(new)
        self.assertEqual(column(data, data["sections"][1], "Spills"), 40 * ["3"])

    def test_a_binary_adds_its_spills_to_a_profile(self):
        binary = self.binary("app", binaries.kernel("k", registers=24, lds=512, spills=7))
        data = self.data(self.run_of([traces.Kernel("k", 0, 30, 1)]), "--binary", binary)
        self.assertEqual(column(data, keyed(data, "kernels")[2], "Spills"), ["7"])

    def test_it_is_never_written_over_a_binary(self):
        binary = self.binary("app", binaries.kernel("k", registers=24, lds=512))
        before = (self.root / binary).read_bytes()
        path = self.run_of([traces.Kernel("k", 0, 30, 1)])
        self.waveprof("report", path, "--binary", binary, "-o", binary, status=2)
        self.assertIn("app is an input", self.stderr)
        self.assertEqual((self.root / binary).read_bytes(), before)

    def test_a_kernel_has_your_panels_whatever_their_number(self):
        write(self.root / "mine.txt", "[panel 2000]\ntitle = Mine\n[table 2000.1]\ntitle = Waves\n"
              "[metric Launched]\nvalue = SQ_WAVES\n")
        data = self.data(self.sample(), "--metrics-file", "mine.txt", "--max-stat-num", 2)
        self.assertEqual([table["id"] for table in keyed(data, "tables")].count("2000.1"), 2)
