"""Writes made-up workloads in every layout, and runs the program on them."""

import csv
import gzip
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
WAVEPROF = os.path.abspath(os.environ["WAVEPROF"])
csv.field_size_limit(1 << 24)


def gpu(arch, model, cus, engines, xcds, channels, sclk, mclk, waves=32):
    return dict(
        gpu_model=model, gpu_arch=arch, cu_per_gpu=cus, simd_per_cu=4, se_per_gpu=engines,
        wave_size=64, max_waves_per_cu=waves, max_sclk=sclk, max_mclk=mclk,
        total_l2_chan=channels, lds_banks_per_cu=32, pipes_per_gpu=4, num_xcd=xcds,
        compute_partition="SPX" if xcds > 1 else "NA",
        memory_partition="NPS1" if xcds > 1 else "NA")


GPUS = {
    "gfx906": dict(gpu("gfx906", "MI50", 60, 4, 1, 16, 1725, 1000, waves=40), num_hbm_channels=32),
    "gfx908": gpu("gfx908", "MI100", 120, 8, 1, 32, 1502, 1200, waves=40),
    "gfx90a": gpu("gfx90a", "MI200", 104, 8, 1, 32, 1700, 1600),
    "gfx940": gpu("gfx940", "MI300A_A0", 228, 24, 6, 96, 2100, 1300),
    "gfx941": gpu("gfx941", "MI300X_A0", 304, 32, 8, 128, 2100, 1300),
    "gfx942": gpu("gfx942", "MI300X_A1", 304, 32, 8, 128, 2100, 1300),
    "gfx950": gpu("gfx950", "MI350", 256, 32, 8, 128, 2200, 2000),
    "gfx1030": dict(gpu_arch="gfx1030", cu_per_gpu=80, wave_size=32),
    "gfx1100": dict(gpu_arch="gfx1100", cu_per_gpu=96, wave_size=32),
    "gfx1201": dict(gpu_arch="gfx1201", cu_per_gpu=64, wave_size=32),
}

SYSINFO_1X = """\
workload_name,command,host_name,host_cpu,host_distro,host_kernel,host_rocmver,date,gpu_soc,numSE,\
numCU,numSIMD,waveSize,maxWavesPerCU,maxWorkgroupSize,L1,L2,sclk,mclk,cur_sclk,cur_mclk,L2Banks,\
LDSBanks,name,numSQC,hbmBW,ip_blocks
made-up,"./app -n 1,2",node1,A CPU,A Linux,5.15,5.4.0,lun. 2 janv. 2023,gfx90a,8,\
104,4,64,32,1024,16,8192,1700,1600,800,1600,32,\
32,mi200,56,1638.4,SQ|TCC"""

NAMES_1X = dict(
    Dispatch_ID="Index", Kernel_Name="KernelName", GPU_ID="gpu-id", Grid_Size="grd",
    Workgroup_Size="wgr", LDS_Per_Workgroup="lds", Scratch_Per_Workitem="scr",
    Arch_VGPR="arch_vgpr", Accum_VGPR="accum_vgpr", SGPR="sgpr", Start_Timestamp="BeginNs",
    End_Timestamp="EndNs")


def launch(name="copy", ns=1000, grid=1024, gpu=2, **columns):
    """One dispatch. `columns` holds its counters, and any launch column to be set."""
    return dict(Kernel_Name=name, ns=ns, Grid_Size=grid, GPU_ID=gpu, **columns)


def wide(launches, first_id=0, clock=1_000_000):
    """A row for each dispatch, the dispatches running one after another from `clock`."""
    rows = []
    for number, given in enumerate(launches, first_id):
        row = dict(
            Dispatch_ID=number, Kernel_Name="", GPU_ID=0, Grid_Size=0, Workgroup_Size=256,
            LDS_Per_Workgroup=0, Scratch_Per_Workitem=0, Arch_VGPR=8, Accum_VGPR=0, SGPR=16,
            Start_Timestamp=clock, End_Timestamp=clock + given["ns"])
        row.update(given)
        clock += row.pop("ns") + 500
        rows.append(row)
    return rows


def wide_1x(launches):
    return [{NAMES_1X.get(key, key): value for key, value in row.items()} for row in wide(launches)]


def long(launches, first_id=1, clock=1_000_000):
    """One pass, with a row for each dispatch and counter."""
    return [
        {**{key: row[key] for key in NAMES_1X}, "Counter_Name": name, "Counter_Value": value}
        for row in wide(launches, first_id, clock)
        for name, value in row.items() if name not in NAMES_1X]


def only(launches, *counters):
    """Returns the dispatches as a pass with just these counters records them."""
    kept = {"ns", *NAMES_1X, *counters}
    return [{key: value for key, value in row.items() if key in kept} for row in launches]


def csv_text(rows, delimiter=","):
    text = io.StringIO()
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(text, columns, delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def write(path, content):
    """Takes rows, text or bytes. Rows and text are compressed if the name ends in .gz."""
    if isinstance(content, list):
        content = csv_text(content)
    if isinstance(content, str):
        content = gzip.compress(content.encode(), 1) if path.suffix == ".gz" else content.encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def sysinfo(arch="gfx90a", **changes):
    """A change to None leaves the column out."""
    facts = {"workload_name": "made-up", "command": "./app", "version": 3, "hostname": "node1",
             **GPUS[arch], **changes}
    return [{key: value for key, value in facts.items() if value is not None}]


def snapshot(directory):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
            for path in [directory, *directory.rglob("*")]}


def environment(**changes):
    steering = ("COLUMNS", "NO_COLOR", "TERM", "WAVEPROF_SIMD")
    return {**{key: value for key, value in os.environ.items() if key not in steering}, **changes}


def has_curses():
    return b"without ncursesw" not in subprocess.run(
        [WAVEPROF, "view"], stdin=subprocess.DEVNULL, capture_output=True).stderr


def unwrapped(text):
    return " ".join(text.split())


class Cells(dict):
    """The rows of `metrics --format csv` by table, metric and column."""

    def __init__(self, output):
        super().__init__(((row["table"], row["metric"], row["column"]), row)
                         for row in csv_rows(output))

    def value(self, table, metric, column="Avg"):
        text = self[table, str(metric), column]["value"]
        return float(text) if text else None

    def note(self, table, metric, column="Avg"):
        return self[table, str(metric), column]["note"]

    def tables(self):
        return {table for table, _, _ in self}


class Case(unittest.TestCase):
    """Each test has a directory of its own, and the program runs in it."""

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)
        self.made = 0
        self.stderr = ""

    @classmethod
    def class_directory(cls):
        """Gives one that lasts for all tests of the class."""
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        return Path(directory.name).resolve()

    def directory(self, files, arch="gfx90a", at=None, **system):
        """Writes the files and, unless `arch` is None, a sysinfo.csv. Gives the relative path."""
        self.made += 1
        at = at or f"w{self.made}"
        described = {"sysinfo.csv": sysinfo(arch, **system)} if arch else {}
        for name, content in {**described, **files}.items():
            write(self.root / at / name, content)
        return at

    def workload(self, *launches, **options):
        return self.directory({"pmc_perf.csv": wide(launches)}, **options)

    def sample(self):
        subprocess.run([os.path.abspath(os.environ["WAVEPROF_MAKE_SAMPLE"]), "sample"],
                       cwd=self.root, check=True, capture_output=True)
        return "sample"

    def waveprof(self, *arguments, status=0, **variables):
        """Gives standard output, and keeps standard error in `self.stderr`."""
        done = subprocess.run(
            [WAVEPROF, *map(str, arguments)], cwd=self.root, env=environment(**variables),
            stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
        self.stderr = done.stderr.decode()
        self.assertEqual(done.returncode, status, f"{arguments}: {self.stderr[:2000]}")
        return done.stdout.decode()

    def refusal(self, *arguments, status=1, **variables):
        """The message, which must be one line and all that the program printed."""
        self.assertEqual(self.waveprof(*arguments, status=status, **variables), "")
        self.assertRegex(self.stderr, r"\Awaveprof: [^\n]{10,1000}\n\Z")
        return self.stderr

    def rows(self, *arguments):
        return csv_rows(self.waveprof(*arguments, "--format", "csv"))

    def json(self, *arguments):
        return json.loads(self.waveprof(*arguments, "--format", "json"),
                          parse_constant=lambda word: self.fail(f"{word} is not JSON"))

    def metrics(self, *arguments):
        return Cells(self.waveprof("metrics", *arguments, "--format", "csv"))

    def kernels(self, *arguments):
        """Name, count and total time of each kernel, in the order shown."""
        return [(row["name"], int(row["count"]), row["total_ns"] and float(row["total_ns"]))
                for row in self.rows("kernels", *arguments)]

    def trace(self, files, at=None):
        return self.directory(files, arch=None, at=at)

    def split(self, *arguments):
        (row,) = self.json(*arguments)["timeline"]
        return {key: value for key, value in row.items() if key.endswith("_ns")}

    def times(self, key, *arguments, field="gpu_ns"):
        return {row["name"]: row[field] for row in self.json(*arguments)[key]}

    def assert_close(self, actual, expected):
        self.assertIsNotNone(actual)
        self.assertAlmostEqual(actual, expected, delta=abs(expected) * 1e-9)

    def assert_mentions(self, text, *parts):
        for part in parts:
            self.assertIn(part, unwrapped(text))


L2_HIT = ("17.1", "Hit Rate")  # 100 * TCC_HIT_sum / (TCC_HIT_sum + TCC_MISS_sum)
SALU = ("10.1", "SALU")  # SQ_INSTS_SALU, normalised
SMEM = ("10.1", "SMEM")  # SQ_INSTS_SMEM, normalised
TIME = ("7.2", "Kernel Time")
