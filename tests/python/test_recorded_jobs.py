"""Which jobs are read in digests: among them, the directories that `waveprof profile` records."""

import hashlib
import json

import binaries
import traces
import waveprof
from loops import eager
from models import Model
from package_case import PackageCase
from record_writer import HipRecords
from waveprof import _handle, _job

US = 1000
COMMANDS = "analyze", "kernels", "operators", "steps"


def recorded(ranks, kind="trace", gpu=()):
    """Gives the files of a directory, from those of each rank's trace."""
    files = {f"rank_{rank}/trace/{name}": content
             for rank, own in enumerate(ranks) for name, content in own.items()}
    runs = [dict(name="trace", kind="trace", state="done", files=list(files))]
    if kind != "trace":
        runs.append(dict(name=kind, kind=kind, state="done", files=[]))
    return {**files, "waveprof.json": json.dumps(dict(
        format="waveprof profile", version=2, command=["./app"], launcher="mpirun", runs=runs,
        gpu=[dict(key=key, value=value) for key, value in gpu]))}


def hip_rank(*codes, first_us=80, process=77):
    """Launches `step` four times from each code object, and keeps those."""
    records, files = HipRecords(process=process), {}
    for number, code in enumerate(codes):
        digest = hashlib.md5(code).hexdigest()
        records.code(number, digest=digest, bytes=len(code))
        files[f"code/{digest}.co"] = code
    now = 0
    for turn in range(4 * len(codes)):
        length = (80 if turn else first_us) * US
        records.launch("step", now, now + 5 * US, now + 5 * US + length, code=turn // 4)
        now += length + 10 * US
    return {**files, f"{process}.wpr": records.exit().data}


def code(*others, **resources):
    return binaries.code_object("gfx90a", binaries.kernel("step", **resources),
                                *map(binaries.kernel, others))


def ranked(*models):
    return {name: text for rank, model in enumerate(models) for name, text in model.files(
        f"rank{rank}.json", distributedInfo=dict(rank=rank, world_size=len(models))).items()}


class Reading(PackageCase):
    def digested(self, files, commands=COMMANDS, **options):
        """Gives the summary, once digests have served the job as well as a whole reading."""
        path = self.path(files)
        job, whole = waveprof.open_job(path, **options), waveprof.open(path, **options)
        self.assertNotIn("dispatches", job.tables)
        for command in commands:
            self.assertEqual(job.show(command, format="json"), whole.show(command, format="json"))
        return json.loads(str(job.show(format="json")))

    def rounds(self, files, *options):
        """Gives the number of tasks of each time that the runner is called."""
        counts = []

        def run(tasks):
            counts.append(len(tasks))
            for task in range(len(tasks)):
                tasks.done(task, _job.digest_all([tasks.content(task)])[0][0])

        _job.open_with(_handle.Handle(list(options)), [str(self.path(files))], run)
        return counts


class Recorded(Reading):
    def test_rocpd(self):
        summary = self.digested(recorded([traces.rocpd(traces.RUN)] * 3), COMMANDS[:3])
        self.assertEqual({kernel["name"]: kernel["count"] for kernel in summary["kernels"]},
                         {name: 3 * count for name, count, _ in traces.KERNELS})

    def test_the_tracers_records_keep_each_version_of_a_kernel(self):
        ranks = [hip_rank(code(registers=24)), hip_rank(code(registers=256, spills=7), first_us=90)]
        kernel, = self.digested(recorded(ranks), COMMANDS[:3])["kernels"]
        self.assertEqual([kernel[key] for key in ("count", "median_ns", "occupancy_percent",
                                                  "occupancy_percent_max", "vgpr_spills")],
                         [8, 80 * US, 25, 100, 7])

    def test_like_code_in_two_files_is_one_kernel_with_one_warm_up(self):
        """Either file alone has too few launches to tell a warm-up."""
        rank = hip_rank(code(), code("other"), first_us=5080)
        summary = self.digested(recorded([rank, rank]), COMMANDS[:3])
        self.assertEqual([row["bound_ns"] for row in summary["findings"]
                          if row["rule"] == "time.warm-up"], [5000 * US])

    def test_a_binary_gives_the_registers(self):
        rank = {name: data for name, data in hip_rank(code()).items() if name.endswith(".wpr")}
        binary = self.path({"app.co": code(registers=128)}) / "app.co"
        kernel, = self.digested(recorded([rank, rank]), COMMANDS[:2], binary=binary)["kernels"]
        self.assertEqual(kernel["occupancy_percent"], 50)

    def test_each_rank_is_judged_on_the_gpu_and_roofs_that_the_directory_has(self):
        """20 ms for this product is slow on an MI300X, but not under the lower roof."""
        model = Model(device={})
        for _ in range(10):
            model.mm(8192, 8192, 8192, us=20_000)
        files = recorded([model.files()] * 2, gpu=[
            ("gpu_arch", "gfx942"), ("cu_per_gpu", "304"), ("gpu_model", "AMD Instinct MI300X")])
        roofs = {"roofline.csv": "device,HBMBw,MFMABF16Flops\n0,4000,60000\n"}
        self.assertEqual(["op.slow-shape" in [row["rule"] for row in summary["findings"]]
                          for summary in (self.digested(files, COMMANDS[:1]),
                                          self.digested(files | roofs, COMMANDS[:1]))],
                         [True, False])


class Rounds(Reading):
    def test_ranks_without_operators_are_read_again_beside_one_that_has_some(self):
        bare = eager()
        bare.events = [event for event in bare.events if event["cat"] != "cpu_op"]
        self.assertEqual([self.rounds(ranked(*models)) for models in
                          ((bare, eager(), bare), (bare, bare), (eager(), eager()))],
                         [[3, 2], [2], [2]])

    def test_no_task_is_run_for_a_job_that_is_known_to_need_a_whole_reading(self):
        first, second = hip_rank(code()), hip_rank(code(), process=78)
        for files in (recorded([first, first], kind="pc_samples"), recorded([first | second]),
                      recorded([first | second, first])):
            self.assertEqual(self.rounds(files), [])
        self.assertEqual(self.rounds(recorded([first, second])), [2])

    def test_ranks_that_cannot_be_chosen_before_reading_are_read_only_once(self):
        files = hip_rank(code()) | hip_rank(code(), process=78) | hip_rank(code(), process=79)
        self.assertEqual([self.rounds(files, (b"rank", chosen)) for chosen in (b"0-1", b"0-2")],
                         [[], [3]])
