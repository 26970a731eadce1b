"""Jobs without collectives, with ranks that are cut short or missing. Times are microseconds."""

import gzip

import traces
from models import Model
from support import Case
from traces import Kernel, Run


def table(count, us=100):
    """Gives rocprofv3's trace of so many kernels in a row."""
    run = Run([Kernel("f", 1 + us * i, 1 + us * (i + 1), i, groups=4864) for i in range(count)])
    return traces.rocprofv3_csv(run, "")["kernel_trace.csv"]


def cut(text):
    return text[:-40]


def tables(*texts):
    return {f"rank{rank}/7_kernel_trace.csv": text for rank, text in enumerate(texts)}


def stepping(count, us=1000, pause_us=0):
    """Each step has two kernels, and its host waits for them."""
    model = Model(host_us=0.25)
    for step in range(count):
        with model.range(f"ProfilerStep#{step}"):
            model.run("aten::relu", us=us / 2)
            model.run("aten::relu", us=us / 2)
            model.synchronize()
            model.pause(pause_us)
    return model


def job(models, size=None, form="rank{}.json"):
    """Takes the models by rank."""
    return {name: text for rank, model in models.items() for name, text in model.files(
        form.format(rank), distributedInfo=dict(rank=rank, world_size=size or len(models))).items()}


class Imbalance(Case):
    def found(self, files):
        """Gives the rank and its excess, which digests and a whole reading must agree on."""
        path = self.trace(files)
        digested, whole = ([(row["rank"], round(row["values"]["excess_percent"]))
                            for row in self.json(path, *options)["findings"]
                            if row["rule"] == "time.rank-imbalance"]
                           for options in ((), ("--gpu-id", "0-2")))
        self.assertEqual(digested, whole)
        return digested

    def test_a_rank_that_is_cut_short_has_no_light_load(self):
        self.assertEqual(self.found(tables(table(100), cut(table(50)))), [])

    def test_the_other_ranks_are_still_compared(self):
        self.assertEqual(self.found(tables(table(100), cut(table(20)), table(100, us=150))),
                         [(2, 20)])

    def test_a_whole_rank_with_fewer_launches_has_a_light_load(self):
        self.assertEqual(self.found(tables(table(100), table(50), cut(table(20)))), [(0, 33)])

    def test_ranks_that_are_all_cut_at_one_point_are_compared(self):
        self.assertEqual(self.found(tables(cut(table(100)), cut(table(100, us=150)))), [(1, 20)])

    def test_an_export_still_knows(self):
        self.waveprof("export", self.trace(tables(table(100), cut(table(50)))), "--to", "sqlite",
                      "-o", "job.db")
        self.assertNotIn("time.rank-imbalance",
                         [row["rule"] for row in self.json("job.db")["findings"]])

    def test_a_rank_with_fewer_steps_counts_by_the_step(self):
        self.assertEqual(self.found(job({0: stepping(6), 1: stepping(2)})), [])
        self.assertEqual(self.found(job({0: stepping(6), 1: stepping(2, us=2000)})), [(1, 60)])

    def test_fewer_steps_in_the_same_time_are_a_light_load(self):
        self.assertEqual(self.found(job({0: stepping(6), 1: stepping(3, pause_us=1500)})),
                         [(0, 33)])


class Steps(Case):
    def test_a_step_that_is_cut_on_one_rank_has_the_times_of_another(self):
        slow = stepping(3, us=1200)
        slow.events.sort(key=lambda event: event["cat"] == "kernel")
        files = job({0: stepping(3), 1: slow})
        files["rank1.json"] = cut(files["rank1.json"])
        path = self.trace(files)
        for options in (), ("--gpu-id", "0"):
            self.assertEqual([row["gpu_ns"] for row in self.rows("steps", path, *options)],
                             ["1200000", "1200000", "1000000"])


class Files(Case):
    def test_the_missing_ranks_are_named(self):
        for ranks, size, words in (((0, 1, 3), 4, "rank 2 has none"),
                                   ((1, 3), 12, "ranks 0, 2, 4-11 have none"),
                                   (range(0, 20, 2), 20, "13, 15 and others have none")):
            self.waveprof("kernels", self.trace(job(dict.fromkeys(ranks, stepping(1)), size)))
            self.assert_mentions(self.stderr, words)

    def test_a_missing_rank_cannot_be_chosen(self):
        path = self.trace(job(dict.fromkeys((0, 2), stepping(1)), 3))
        self.assertIn("0 and 2, but no dispatch was recorded there",
                      self.refusal(path, "--rank", "1"))
        self.assertIn("no rank or host has that name", self.refusal(path, "--rank", "node7"))

    def test_a_file_that_ends_before_its_rank_is_said_to_be_cut_short(self):
        files = job(dict.fromkeys(range(3), stepping(1)))
        start = files.pop("rank2.json").partition("distributedInfo")[0]
        self.waveprof(self.trace(files | {"last.json.gz": gzip.compress(start.encode())[:-8]}))
        self.assert_mentions(self.stderr, "last.json.gz, which is cut short, has no kernels")

    def test_each_job_in_a_directory_is_one_run(self):
        ranks = dict.fromkeys(range(3), stepping(1))
        path = self.trace(job(ranks, form="a{}.json") | job(ranks, form="b{}.json")
                          | stepping(1).files("c.json"), at="d")
        self.assertRegex(self.refusal(path), "d holds 3 runs; .*: 3 ranks such as d/a0.json, "
                                             "3 ranks such as d/b0.json, d/c.json\n")
