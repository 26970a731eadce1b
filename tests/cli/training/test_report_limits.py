"""What bounds the report of a model with very many kernels, shapes or calls."""

import contextlib

import traces
from models import Model
from test_report_pages import Pages


class Limits(Pages):
    def test_only_the_findings_that_it_holds_add_rows_of_operators(self):
        model = Model()
        for number in range(400):
            model.run("custom", [64 + number], us=200, kernel=f"k{number}", groups=2)
        report = self.report(self.trace(model.files()), "--max-stat-num", 1)
        self.assertEqual(len(report.rows("operators", "operators")), 300)
        self.assertIn("100 of 400 rows", report.section("operators", "operators")["footer"])

    def test_the_names_of_kernels_take_the_room_of_blocks(self):
        kernels = [traces.Kernel(f"k{i}{'x' * 9000}" if i < 200 else "k", 3 * i, 3 * i + 1, i + 1)
                   for i in range(125_001)]
        report = self.report(self.trace(traces.rocprofv3_csv(traces.Run(kernels))))
        self.assertIn("Summarised: 125,001 events", report.section("timeline", "names")["caption"])

    def test_a_flame_graph_says_when_it_is_too_deep(self):
        def footer(depth):
            model = Model()
            with contextlib.ExitStack() as calls:
                for line in range(depth):
                    calls.enter_context(model.python(f"net.py({line + 1}): call"))
                model.mm(64, 64, 64, us=10)
            return self.report(self.trace(model.files())).section("flame", "frames").get("footer")

        self.assertIsNone(footer(40))
        self.assertIn("Beyond a depth of 40", footer(41))
