"""Jobs on a real cluster of worker processes, on the loopback interface."""

import logging
import os
import shutil
import socket
import tempfile
import time
from pathlib import Path
from unittest import mock

import dask
import distributed
import waveprof
from package_case import PackageCase, uneven_job
from support import write

RANKS, LATE = 40, 7


class OnACluster(PackageCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.faults = cls.scratch / "faults"
        cls.job = cls.scratch / "job"
        for name, text in uneven_job(RANKS, LATE).items():
            write(cls.job / f"{name}.gz", text)
        cls.enterClassContext(mock.patch.dict(os.environ, WORKER_FAULTS=str(cls.faults)))
        # One death is forgiven, and not three, since a worker takes a while to start again.
        cls.enterClassContext(dask.config.set({
            "distributed.scheduler.allowed-failures": 1,
            "distributed.worker.multiprocessing-method": "forkserver",
            "temporary-directory": str(cls.scratch)}))
        cls.cluster = cls.enterClassContext(distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1",
            dashboard_address="127.0.0.1:0", silence_logs=logging.CRITICAL,
            preload=[str(Path(__file__).with_name("worker_faults.py"))]))
        cls.client = cls.enterClassContext(distributed.Client(cls.cluster, set_as_default=False))

    def setUp(self):
        super().setUp()
        self.faults.mkdir()
        self.addCleanup(shutil.rmtree, self.faults)
        self.addCleanup(self.assert_no_task_is_left)
        self.client.wait_for_workers(2)

    def assert_no_task_is_left(self):
        deadline = time.monotonic() + 30
        while self.cluster.scheduler.tasks and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertEqual(self.cluster.scheduler.tasks, {})
        # What a worker has begun, it finishes. That must not reach into the next test.
        while any(self.client.run(lambda dask_worker: len(dask_worker.state.tasks),
                                  on_error="ignore").values()):
            self.assertLess(time.monotonic(), deadline)

    def ranks_of(self, profile):
        return [row.rank for row in profile.show(format="json").json().ranks]

    def batch_sizes(self):
        return sorted(map(int, (self.faults / "reads").read_text().split()))

    def whole_without(self, rank):
        return waveprof.open([path for path in self.job.iterdir()
                              if path.name != f"rank{rank}.json.gz"])

    def test_the_results_are_those_of_one_process(self):
        job, whole = waveprof.open_job(self.job, client=self.client), waveprof.open(self.job)
        self.assertEqual(job.findings(), whole.findings())
        self.assertIn(LATE, [finding.rank for finding in job.findings()])
        for name in "kernels", "operators", "steps", "collectives":
            self.assertEqual(job.show(name, format="json"), whole.show(name, format="json"))
        self.assertEqual(sum(self.batch_sizes()), RANKS)

    def test_quick_ranks_go_in_batches(self):
        with mock.patch("waveprof._dask._BATCH_SECONDS", 1000):
            waveprof.open_job(self.job, client=self.cluster)
        self.assertEqual(self.batch_sizes(), [1] * 5 + [5] * 7)

    def test_a_worker_that_is_killed_midway_loses_nothing(self):
        order = write(self.faults / "kill-once/rank20.json.gz", "")
        job = waveprof.open_job(self.job, client=self.client)
        self.assertFalse(order.exists())
        self.assertEqual(job.show(format="json"), waveprof.open(self.job).show(format="json"))

    def test_a_rank_that_kills_every_worker_is_the_only_one_left_out(self):
        write(self.faults / "kill-all/rank20.json.gz", "")
        job = waveprof.open_job(self.job, client=self.client)
        self.assertEqual(self.ranks_of(job), [rank for rank in range(RANKS) if rank != 20])
        self.assertEqual(job.findings(), self.whole_without(20).findings())
        self.assertRegex("\n".join(job.notes), r"rank20.*each worker that read it died")

    def test_it_gives_up_when_all_ranks_kill_their_workers(self):
        write(self.faults / "kill-all/rank", "")
        with mock.patch("waveprof._dask._MAX_FUTILE_TRIES", 1):
            self.assertIn("workers keep dying", self.message_of(
                waveprof.ClusterError, waveprof.open_job, self.path(uneven_job(2)), self.client))

    def test_an_unreadable_rank_is_left_out_with_a_note(self):
        copy = shutil.copytree(self.job, self.root / "job")
        packed = (copy / "rank20.json.gz").read_bytes()
        write(copy / "rank20.json.gz", packed[:10] + b"\xff" * 500)
        job = waveprof.open_job(copy, client=self.client)
        self.assertEqual(self.ranks_of(job), [rank for rank in range(RANKS) if rank != 20])
        self.assertEqual(job.findings(), self.whole_without(20).findings())
        self.assertIn("rank20.json.gz", "\n".join(job.notes))
        self.assertEqual(job.notes[:1], waveprof.open_job(copy).notes[:1])

    def test_an_interrupt_withdraws_the_work(self):
        with mock.patch("waveprof._job._Tasks.done", side_effect=[None] * 5 + [KeyboardInterrupt]):
            self.assertRaises(KeyboardInterrupt, waveprof.open_job, self.job, self.client)

    def test_work_that_is_cancelled_is_an_error(self):
        def cancel(task, digest):
            self.client.cancel([distributed.Future(key, self.client)
                                for key in list(self.client.futures)])

        with mock.patch("waveprof._job._Tasks.done", side_effect=cancel):
            self.assertIn("the work cancelled", self.message_of(
                waveprof.ClusterError, waveprof.open_job, self.job, self.client))

    def test_a_worker_of_another_version_is_named(self):
        self.client.run(exec, "import waveprof; waveprof.__version__ = '0.0.1'")
        self.addCleanup(self.client.run, exec, "import waveprof; del waveprof.__version__")
        self.assertEqual(
            self.message_of(waveprof.ClusterError, waveprof.open_job, self.job, self.client),
            f"a worker on {socket.gethostname()} has waveprof 0.0.1, and this is "
            f"{waveprof.__version__}; all need the same")

    def test_the_command_writes_what_it_would_without_a_scheduler(self):
        (self.root / "job").symlink_to(self.job)
        scheduler = "--scheduler", self.cluster.scheduler_address
        words = "job", "--link=50", "-t", "us"
        self.assertEqual(self.python("-m", "waveprof", *words, *scheduler, COLUMNS="70"),
                         self.waveprof(*words, COLUMNS="70"))
        files = "job/rank3.json.gz", "job/rank7.json.gz"
        self.assertEqual(self.python("-m", "waveprof", "collectives", *scheduler, *files, "-o",
                                     "out.csv"), "")
        self.assertEqual((self.root / "out.csv").read_text(),
                         self.waveprof("collectives", *files, "--format", "csv"))
        self.assertEqual(sum(self.batch_sizes()), RANKS + 2)

    def test_the_command_takes_what_the_workers_cannot_do_and_says_so(self):
        scheduler = "--scheduler", self.cluster.scheduler_address
        for words in (["operators", "--by", "class", self.job],
                      ["collectives", "--rank", "1", "2", self.job]):
            shown, notes = self.python("-m", "waveprof", *words, *scheduler), self.stderr
            self.assertRegex(notes, r"\Anote: This is read .*on this machine.*\n\Z")
            self.assertEqual(shown, self.waveprof(*words))

    def test_one_rank_is_read_here_and_a_note_says_why(self):
        self.assertIn("there is only one to read",
                      waveprof.open_job(self.job, self.client, rank=3).notes[-1])

    def test_a_wrong_address_makes_no_client(self):
        with mock.patch.object(distributed.Client, "__init__", side_effect=AssertionError):
            self.assertIn("unknown address scheme", self.message_of(
                waveprof.ClusterError, waveprof.open_job, self.job, "nonsense://"))

    def test_chosen_ranks_are_read_by_the_workers(self):
        job = waveprof.open_job(self.job, self.client, rank=range(5, 9))
        self.assertEqual(job.findings(), waveprof.open(self.job, rank=range(5, 9)).findings())
        self.assertEqual(sum(self.batch_sizes()), 4)

    def test_a_filter_has_the_job_read_here_and_a_note_says_so(self):
        job = waveprof.open_job(self.job, self.client, kernel="gemm")
        self.assertEqual(job.findings(), waveprof.open(self.job, kernel="gemm").findings())
        self.assertIn("read whole, on this machine", "\n".join(job.notes))

    def test_a_scheduler_that_does_not_answer_is_an_error(self):
        with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": 0.1}):
            deaf.bind(("127.0.0.1", 0))
            address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
            self.assertIn(f"cannot reach Dask's scheduler at {address}", self.message_of(
                waveprof.ClusterError, waveprof.open_job, self.job, address))
