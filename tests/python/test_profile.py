"""The package with no other beside it, against what the command gives."""

import concurrent.futures
import gc
import html
import pickle
import re
import weakref

import waveprof
from jobs import slow_training
from models import Model
from package_case import PackageCase, uneven_job
from support import CHECKOUT, snapshot
from thread_traces import op, write_trace
from waveprof import _arrow, _options

MARKUP = "<img src=x onerror=alert(1)>"


def kernels_of(*times, name="k{}"):
    """Gives a trace in which each kernel runs 30 times, for so many microseconds."""
    model = Model()
    for _ in range(30):
        for number, us in enumerate(times):
            model.kernel(name.format(number), us)
    return model.files()


class WithoutPyarrow(PackageCase):
    def setUp(self):
        super().setUp()
        self.hide_pyarrow()

    def column(self, profile, table, name):
        return profile.table(table).to_pydict()[name]


class Results(WithoutPyarrow):
    def test_findings_have_every_field_of_the_json(self):
        for path in self.root / self.sample(), self.path(slow_training()):
            expected = self.json(path)["findings"]
            self.assertTrue(expected)
            self.assertEqual([{name: getattr(finding, name) for name in expected[0]}
                              for finding in waveprof.open(path).findings()], expected)

    def test_a_metric_that_is_text_has_it_as_its_note(self):
        figures = {(figure.value, figure.note)
                   for figure in waveprof.open(self.root / self.sample()).metrics("1.1")}
        self.assertIn((None, "made-up sample"), figures)

    def test_any_command_is_written_as_a_page(self):
        path = self.path(slow_training())
        waveprof.open(path).show("operators", output=self.root / "ours.html")
        self.waveprof("operators", path, "-o", self.root / "theirs.html")
        self.assertEqual((self.root / "ours.html").read_bytes(),
                         (self.root / "theirs.html").read_bytes())

    def test_a_finding_has_its_values_as_attributes(self):
        (finding,) = waveprof.open(self.root / self.sample()).findings()
        self.assertEqual(finding.rule, "mem.lds-conflict")
        self.assertAlmostEqual(finding.values.conflict_percent, 100 * 31 / 33)
        self.assertIn("lds_busy_percent", self.message_of(AttributeError, getattr, finding.values,
                                                          "busy"))

    def test_every_table_has_the_rows_of_query(self):
        filled = set()
        for path in self.root / self.sample(), self.path(slow_training()):
            profile = waveprof.open(path)
            for name in profile.tables:
                with self.subTest(path=path.name, table=name):
                    rows = self.json("query", path, f"select * from {name}", "-b", "17.1")["rows"]
                    ours = profile.table(name, block="17.1").to_pylist()
                    if name == "attributes":  # SQLite has them in the order of its index.
                        ours.sort(key=lambda row: (row.attribute_set, row.key))
                    self.assertEqual(ours, rows)
                    filled |= {name} if rows else set()
        self.assertLessEqual({"dispatches", "calls", "copies", "ranges", "counters", "metrics",
                              "operators", "steps", "collectives"}, filled)

    def test_a_table_of_several_batches_is_read_whole_and_again(self):
        count = 66_000
        rows = "".join(f"k{i % 3},{10 * i},{10 * i + i % 7 + 1}\n" for i in range(count))
        table = waveprof.open(self.path({
            "kernel_trace.csv": "Kernel_Name,Start_Timestamp,End_Timestamp\n" + rows
        })).table("dispatches")
        self.assertEqual(len(table), count)
        self.assertEqual(table.to_pydict()["duration_ns"], [i % 7 + 1 for i in range(count)])

    def test_metrics_are_the_rows_of_the_csv(self):
        path = self.root / self.sample()
        expected = [(row["id"], row["metric"], row["column"], row["unit"], row["note"] or None,
                     float(row["value"]) if row["value"] else None)
                    for row in self.rows("metrics", path, "-k", "2", "-b", "12", "-b", "17.1")]
        self.assertEqual([(m.id, m.metric, m.column, m.unit, m.note, m.value)
                          for m in waveprof.open(path, kernel=2).metrics([12, "17.1"])], expected)

    def test_documents_are_those_of_the_commands(self):
        path = self.path(slow_training())
        profile = waveprof.open(path)
        self.assertEqual(str(profile), self.waveprof(path))
        self.assertEqual(profile.show("operators", by="class", format="md").text,
                         self.waveprof("operators", path, "--by", "class", "--format", "md"))
        self.assertEqual(profile.show(details=True).text, self.waveprof(path, "--details"))
        self.assertEqual(profile.report().text, self.waveprof("report", path, "-o", "-"))

    def test_files_are_written_in_the_format_of_their_ending(self):
        path = self.path(slow_training())
        profile = waveprof.open(path)
        profile.report(self.root / "page.html")
        for _ in range(2):
            profile.show("kernels", output=self.root / "kernels.csv")
        self.assertEqual((self.root / "page.html").read_text("utf-8"), profile.report().text)
        self.assertEqual((self.root / "kernels.csv").read_text(),
                         self.waveprof("kernels", path, "--format", "csv"))

    def test_a_report_goes_by_its_ending_as_the_command_s_does(self):
        path = self.path(slow_training())
        profile = waveprof.open(path)
        for ending in "json", "md", "csv", "txt", "page":
            profile.report(self.root / f"ours.{ending}")
            self.waveprof("report", path, "-o", f"theirs.{ending}")
            self.assertEqual((self.root / f"ours.{ending}").read_bytes(),
                             (self.root / f"theirs.{ending}").read_bytes(), ending)
        profile.report(self.root / "page.json", format="html")
        self.assertEqual((self.root / "page.json").read_text("utf-8"), profile.report().text)

    def test_an_ending_that_it_cannot_write_is_refused(self):
        profile = waveprof.open(self.path(kernels_of(10)))
        for name, way in ("a.svg", "roofline"), ("a.DB", "export"), ("a.parquet", "table()"):
            for write in (profile.report, lambda path: profile.show(output=path),
                          lambda path: waveprof.diff(profile, profile, output=path)):
                self.assertIn(way, self.message_of(waveprof.UsageError, write, self.root / name))
            self.assertFalse((self.root / name).exists())

    def test_rows_become_columns_of_one_type_each(self):
        rows = waveprof.Document("""{"rows": [
            {"count": 1, "time": 2, "dims": [[1], []], "sure": true, "name": null},
            {"count": null, "time": 2.5, "dims": [[[2]], [3]], "sure": false, "name": "k"}]}""",
                                 "json").json().rows
        self.assertEqual(repr(rows.to_pydict()), repr(dict(
            count=[1, None], time=[2.0, 2.5], dims=["[[1],[]]", "[[[2]],[3]]"], sure=[True, False],
            name=[None, "k"])))

    def test_no_input_or_recording_is_written_over(self):
        path, other = self.path(kernels_of(10)), self.path(kernels_of(20))
        before = snapshot(self.root)
        for directory, reason in (path, "is an input"), (other, "looks like a recording"):
            self.assertIn(reason, self.message_of(waveprof.UsageError, waveprof.open(path).report,
                                                  directory / "trace.pt.trace.json"))
        self.assertEqual(snapshot(self.root), before)

    def test_a_notebook_shows_a_profile_s_text_as_text(self):
        profile = waveprof.open(self.path(kernels_of(10, name=MARKUP)))
        bundle = profile._repr_mimebundle_(include=None, exclude=None)
        self.assertIn("<img", bundle["text/plain"])
        for page, text in ((bundle["text/html"], str(profile)),
                           (profile.show("kernels")._repr_html_(), profile.show("kernels").text),
                           (waveprof.diff(profile, profile)._repr_html_(),
                            waveprof.diff(profile, profile).text)):
            inner = re.fullmatch(r"<pre [^<>]*>([^<>]*)</pre>", page).group(1)
            self.assertEqual(html.unescape(inner), text)

    def test_a_notebook_shows_the_report_in_a_sandbox(self):
        report = waveprof.open(self.path(kernels_of(10, name=MARKUP))).report()
        frame = re.fullmatch(r'<iframe sandbox="([^"]*)" srcdoc="([^"<>]*)"[^<>]*></iframe>',
                             report._repr_html_())
        self.assertNotIn("allow-same-origin", frame.group(1))
        self.assertEqual(html.unescape(frame.group(2)), report.text)

    def test_a_note_is_kept_and_logged_once(self):
        ((name, text),) = kernels_of(10).items()
        path = self.path({name: text[:-200]})
        with self.assertLogs("waveprof") as logged:
            profile = waveprof.open(path)
            profile.findings()
            str(profile)
        notes = [note["text"] for note in self.json(path)["notes"]]
        self.assertTrue(notes)
        self.assertEqual(profile.notes, notes)
        self.assertEqual(logged.output, [f"WARNING:waveprof:note: {note}" for note in notes])


class Diffs(WithoutPyarrow):
    def setUp(self):
        super().setUp()
        self.base, self.new = self.path(kernels_of(100, 50)), self.path(kernels_of(100, 80))

    def test_it_is_the_command_s(self):
        for sides in (self.base, self.new), (waveprof.open(self.base), waveprof.open(self.new)):
            diff = waveprof.diff(*sides)
            self.assertEqual(diff.json, self.json("diff", self.base, self.new))
            self.assertEqual(str(diff), self.waveprof("diff", self.base, self.new))
            self.assertEqual({row.base_name: row.change_ns for row in diff.kernels},
                             {"k0": 0, "k1": 30 * 30_000})

    def test_a_note_is_logged_once(self):
        ((name, text),) = kernels_of(10).items()
        cut = self.path({name: text[:-200]})
        for opened in str, waveprof.open:
            with self.assertLogs("waveprof") as logged:
                base = waveprof.open(self.base)
                waveprof.diff(base, opened(cut))
            self.assertEqual(sum("cut short" in line for line in logged.output), 1)
            self.assertEqual(base.notes, [])

    def test_the_gate_fails_only_above_its_percentage(self):
        self.assertEqual([waveprof.diff(self.base, self.new, fail_over=percent).fails
                          for percent in (None, 2.5, 90)], [False, True, False])

    def test_filters_apply_to_both_paths_and_to_no_open_profile(self):
        self.assertEqual(waveprof.diff(self.base, self.new, kernel="k0").summary.change_ns, 0)
        self.assertIn("give it to waveprof.open", self.message_of(
            waveprof.UsageError, waveprof.diff, waveprof.open(self.base), self.new, kernel="k0"))

    def test_a_kernel_s_number_is_the_base_s(self):
        base, new = (self.path(kernels_of(*times, name="k{}(int*, a[2]) ^$"))
                     for times in ((100, 50), (20, 50)))
        for kernel in 0, "0", iter([0]):
            self.assertEqual(waveprof.diff(base, new, kernel=kernel).json.kernels,
                             self.json("diff", base, new, "-k", "0")["kernels"])

    def test_it_replaces_neither_input(self):
        base, new = self.root / "base.json", self.root / "new.json"
        for path in base, new:
            self.waveprof("export", self.base, "--to", "chrome", "-o", path)
        for path in base, new:
            self.assertIn("is an input", self.message_of(waveprof.UsageError, waveprof.diff, base,
                                                         new, output=path))

    def test_thread_traces_alone_have_cycles_and_no_kernels(self):
        for name, stall in ("slow", 96), ("quick", 0):
            write_trace(self.root / name, {"k": [op("v_add_f32_e32 v0, v0, v1", stall=stall),
                                                 op("s_endpgm")]})
        diff = waveprof.diff(self.root / "slow", self.root / "quick")
        self.assertEqual(diff.kernels, [])
        self.assertEqual([row.base - row.new for row in diff.traced
                          if (row.scope, row.figure) == ("kernel", "wave_cycles")], [96])

    def test_it_is_written_as_a_page(self):
        waveprof.diff(self.base, self.new, output=self.root / "change.html")
        self.assertEqual((self.root / "change.html").read_text("utf-8"),
                         self.waveprof("diff", self.base, self.new, "--format", "html"))


class Filters(WithoutPyarrow):
    def test_ranks_are_numbers_lists_ranges_or_text(self):
        path = self.path(uneven_job(5))
        for given, expected in ((0, {0}), (3.0, {3}), ([0, 4], {0, 4}), ({2}, {2}), ("1-2", {1, 2}),
                                (range(1, 4), {1, 2, 3}), (range(0, 5, 2), {0, 2, 4}),
                                (iter([1, "3"]), {1, 3}), (None, {0, 1, 2, 3, 4})):
            ranks = self.column(waveprof.open(path, rank=given), "dispatches", "rank")
            self.assertEqual(set(ranks), expected, given)

    def test_corrections_are_a_dict(self):
        profile = waveprof.open(self.root / self.sample(), specs_correction={"max_sclk": 1234})
        self.assertEqual(profile.show(format="json").json().profile.max_sclk, 1234)

    def test_several_paths_are_one_profile(self):
        path = self.path(uneven_job(3))
        profile = waveprof.open([path / "rank0.json", str(path / "rank2.json")])
        self.assertEqual(self.column(profile, "ranks", "rank"), [0, 2])

    def test_a_path_may_begin_at_home_and_outlasts_a_change_of_directory(self):
        self.sample()
        self.set_variables(HOME=str(self.root))
        self.go_to(self.root)
        relative = waveprof.open("sample")
        self.go_to("/")
        self.assertEqual(relative.metrics(), waveprof.open("~/sample").metrics())

    def test_what_cannot_be_meant_is_refused(self):
        path = self.path(kernels_of(10))
        for filters, message in (
                (dict(rnak=3), 'there is no option "rnak"; did you mean "rank"?'),
                (dict(rnak=None), 'did you mean "rank"?'),
                (dict(colour="red"), "there are average, binary,"),
                (dict(max_stat_num=0), "give it to the profile's show()"),
                (dict(scheduler="unused"), "the client of waveprof.open_job"),
                (dict(rank=[]), "would select nothing"),
                (dict(rank=True), "takes text or a number"),
                (dict(rank=[[1]]), "takes text or a number"),
                (dict(step=[1, 2]), "takes one value"),
                (dict(kernel="k0\0x"), "NUL"),
                (dict(average="median"), 'average takes pooled|mean, not "median"')):
            self.assertIn(message, self.message_of(waveprof.UsageError, waveprof.open, path,
                                                   **filters))
        for wrong in [], "", None, 3:
            self.assertRaises(waveprof.UsageError, waveprof.open, wrong)

    def test_every_setting_of_the_library_is_a_filter(self):
        rows = re.findall(r'^    \{"([a-z-]+)", (\w+)', (CHECKOUT / "src/session/settings.c")
                          .read_text(), re.M)
        self.assertEqual(
            {name.replace("-", "_"): kind in ("OF_INPUT", "LIST") for name, kind in rows},
            {name: name in _options.REPEATABLE for name in _options.FILTERS})


class Errors(WithoutPyarrow):
    def test_each_has_its_class_and_the_command_s_message(self):
        trace = self.path(kernels_of(10))
        for kind, path, filters in ((waveprof.FileError, self.root / "absent", {}),
                                    (waveprof.FormatError, self.path({"a": "a poem"}) / "a", {}),
                                    (waveprof.EmptyError, trace, dict(kernel="absent"))):
            message = self.message_of(kind, waveprof.open, path, **filters)
            self.assertEqual(f"waveprof: {message}\n", self.refusal(
                "analyze", path, *(f"--{name}={value}" for name, value in filters.items())))

    def test_a_profile_is_still_of_use_after_one(self):
        profile = waveprof.open(self.path(kernels_of(10)))
        self.assertIn('"kernel"', self.message_of(waveprof.UsageError, profile.table, "kernel"))
        self.assertIn("findings()", self.message_of(waveprof.UsageError, profile.table, "findings"))
        self.assertIn("collectives", self.message_of(waveprof.UsageError, profile.show, "doctor"))
        for mistake in (profile.show().json, lambda: profile.table(3),
                        lambda: profile.report(output=self.root / "a.html")):
            self.assertRaises(waveprof.UsageError, mistake)
        self.assertEqual(self.column(profile, "kernels", "name"), ["k0"])

    def test_a_missing_library_is_named_on_first_use(self):
        self.python("-c", "import waveprof; print(1); waveprof.open('x')", status=1,
                    WAVEPROF_LIBRARY=str(self.root / "absent.so"))
        self.assertRegex(self.stderr, r"waveprof\.LibraryError: cannot load .*absent\.so")


class Lifetimes(WithoutPyarrow):
    def test_results_and_errors_can_be_pickled(self):
        path = self.root / self.sample()
        profile = waveprof.open(path)
        for result in (profile.findings(), profile.metrics(2), profile.show(),
                       waveprof.diff(profile, profile)):
            self.assertEqual(pickle.loads(pickle.dumps(result)), result)
        table = profile.table("kernels")
        copy = pickle.loads(pickle.dumps(table))
        self.assertEqual((len(copy), copy.to_pylist()), (4, table.to_pylist()))
        for kind in waveprof.Error.__subclasses__():
            error = pickle.loads(pickle.dumps(kind("why")))
            self.assertEqual((type(error), str(error)), (kind, "why"))
        self.assertIn("its path", self.message_of(TypeError, pickle.dumps, profile))

    def test_memory_goes_with_the_closed_profile_s_last_table(self):
        with waveprof.open(self.path(kernels_of(10, 5))) as profile:
            table, handle = profile.table("kernels"), weakref.ref(profile._handle)
        self.assertEqual(self.message_of(waveprof.UsageError, profile.findings),
                         "the profile is closed")
        self.assertEqual([[row.name for row in table] for _ in range(2)], [["k0", "k1"]] * 2)
        gc.disable()
        self.addCleanup(gc.enable)
        del table
        self.assertIsNone(handle())

    def test_a_stream_lasts_as_long_as_its_capsule(self):
        table = waveprof.open(self.path(kernels_of(10))).table("kernels")
        kept = table.__arrow_c_stream__()
        for _ in range(5):
            table.__arrow_c_stream__()
        del table
        self.assertEqual(list(_arrow._capsules._held), [id(kept)])

    def test_threads_may_share_profiles(self):
        paths = self.path(slow_training()), self.path(uneven_job(2))

        def ask(first, second):
            return (first.findings(), first.table("operators").to_pylist(),
                    waveprof.diff(first, second))

        expected = [ask(*map(waveprof.open, sides)) for sides in (paths, paths[::-1])]
        profiles = [waveprof.open(path) for path in paths]
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            self.assertEqual(list(pool.map(ask, profiles * 8, profiles[::-1] * 8)), expected * 8)


class Command(PackageCase):
    def test_the_module_is_the_program(self):
        self.assertEqual(self.python("-m", "waveprof", "--version").split()[:2],
                         ["waveprof", waveprof.__version__])
        self.python("-m", "waveprof", "kernels", "--no-such-option", status=2)
