"""Jobs through their digests, with no Dask."""

import sys
from unittest import mock

import waveprof
from models import Model
from package_case import PackageCase, uneven_job
from waveprof import _handle, _job


class OnThisMachine(PackageCase):
    def test_the_results_are_those_of_the_whole_job(self):
        path = self.path(uneven_job(6, late=4))
        job, whole = waveprof.open_job(path), waveprof.open(path)
        self.assertEqual(job.findings(), whole.findings())
        self.assertIn(("time.rank-imbalance", 4), [(one.rule, one.rank) for one in job.findings()])
        for command in "analyze", "kernels", "operators", "steps", "collectives":
            self.assertEqual(job.show(command), whole.show(command))

    def test_several_paths_are_one_job(self):
        path = self.path(uneven_job(4))
        files = [path / "rank1.json", path / "rank3.json"]
        job = waveprof.open_job(files)
        self.assertNotIn("dispatches", job.tables)
        self.assertEqual(job.show(format="json"), waveprof.open(files).show(format="json"))

    def test_ranks_are_chosen(self):
        self.hide_pyarrow()
        job = waveprof.open_job(self.path(uneven_job(6)), rank=[1, 5])
        self.assertEqual([row.count for row in job.table("kernels")], [8, 8])
        self.assertEqual({row.rank for row in job.show(format="json").json().ranks}, {1, 5})

    def test_the_collectives_of_chosen_ranks_are_matched_with_all_others(self):
        self.hide_pyarrow()
        path = self.path(uneven_job(6, late=4))
        for ranks in "1,5", "1":
            job = waveprof.open_job(path, rank=ranks)
            self.assertEqual(job.show("collectives").text,
                             self.waveprof("collectives", path, "--rank", ranks))
            self.assertEqual([(row.late_rank, row.ranks_seen) for row in job.table("collectives")],
                             [(4, 6)] * 4)

    def test_its_tables_are_those_of_the_whole_job(self):
        self.hide_pyarrow()
        path = self.path(uneven_job(3))
        job, whole = waveprof.open_job(path), waveprof.open(path)
        self.assertLessEqual({"kernels", "operators", "steps", "collectives"}, set(job.tables))
        for name in job.tables:
            ours, theirs = job.table(name).to_pydict(), whole.table(name).to_pydict()
            if "dispatch" in theirs:
                theirs["dispatch"] = [None] * len(theirs["dispatch"])
            self.assertEqual(ours, theirs, name)
        self.assertRaises(waveprof.Error, job.table, "dispatches")

    def test_a_compiled_kernel_keeps_its_source_and_tuning(self):
        self.hide_pyarrow()
        model = Model()
        with model.op("triton_poi_fused_add_0", [8, 8], kernel_file="/tmp/a.py", num_warps=4):
            model.kernel("triton_poi_fused_add_0", 100)
        files = {name: text for rank in (0, 1) for name, text in model.files(
            f"rank{rank}.json", distributedInfo=dict(rank=rank, world_size=2)).items()}
        row, = waveprof.open_job(self.path(files)).table("operators")
        self.assertEqual((row.kernel_file, row.num_warps, row.num_stages), ("/tmp/a.py", 4, None))

    def test_ranks_that_were_not_chosen_are_not_called_missing(self):
        job = waveprof.open_job(self.path(uneven_job(6)), rank=[1, 5])
        self.assertEqual([note[:23] for note in job.notes if note.startswith("Only")],
                         ["Only 2 ranks of 6 were "])

    def test_an_interrupt_passes_through_the_library(self):
        def interrupted(tasks):
            tasks.done(0, _job.digest_all([tasks.content(0)])[0][0])
            raise KeyboardInterrupt

        self.assertRaises(KeyboardInterrupt, _job.open_with, _handle.Handle(),
                          [str(self.path(uneven_job(3)))], interrupted)

    def test_a_cluster_takes_dask(self):
        with mock.patch.dict(sys.modules, distributed=None):
            self.assertIn("pip install", self.message_of(waveprof.ClusterError, waveprof.open_job,
                                                         self.root, client="tcp://127.0.0.1:0"))

    def test_wrong_usage_is_refused_before_any_connection(self):
        for words in (["metrics", "job"], ["kernels"], ["job", "--rnak", "3"], ["job", "--tui"],
                      ["job", "--average", "median"], ["-p", "base", "-p", "new"]):
            self.python("-m", "waveprof", *words, "--scheduler", "tcp://127.0.0.1:0", status=2)
            self.assertRegex(self.stderr, r"\Awaveprof: [^\n]+\n\Z")
