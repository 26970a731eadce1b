"""Profiles in which both of waveprof's tracers recorded, on made-up files."""

from record_writer import CPU, HIP_MI210, MI210, HipRecords, Records
from support import Case, write

US = 1000
SECOND = dict(HIP_MI210, index=1, pci="0000:13:00.0")


class TwoTracers(Case):
    def gpus(self, *devices):
        """HIP uses the first of two GPUs, and OpenCL each of its devices."""
        hip = HipRecords(HIP_MI210, SECOND).launch("hip", 0, 5 * US, 900 * US)
        opencl = Records(*devices, process=78)
        for number in range(len(devices)):
            opencl.kernel(f"cl{number}", 10 * US, 20 * US, 30 * US, device=number, queue=number)
        write(self.root / "p" / "77.wpr", hip.exit().data)
        write(self.root / "p" / "78.wpr", opencl.exit().data)
        rows = self.json("query", "p", "SELECT name, gpu FROM dispatches")["rows"]
        return {row["name"]: row["gpu"] for row in rows}

    def test_a_device_that_hip_lacks_gets_a_number_of_its_own(self):
        self.assertEqual(self.gpus(dict(CPU, index=0)), dict(hip=0, cl0=2))
        self.assertEqual(self.kernels("p", "--gpu-id", "0"), [("hip", 1, 895 * US)])
        self.assert_mentions(self.waveprof("p"), "(HIP and OpenCL trace)", "MI210")

    def test_an_export_keeps_the_cpu_apart(self):
        self.gpus(dict(CPU, index=0))
        for name in "out.db", "out.json":
            self.waveprof("export", "p", "-o", name)
            self.assertIn("MI210", self.waveprof(name))
            self.assertIn("different models", self.stderr)
            self.assertNotIn("MI210", self.waveprof(name, "--gpu-id", "2"))

    def test_a_gpu_of_both_has_hips_number(self):
        devices = (dict(MI210, index=0, pci=SECOND["pci"]), dict(CPU, index=1),
                   dict(MI210, index=2, pci=HIP_MI210["pci"]))
        self.assertEqual(self.gpus(*devices), dict(hip=0, cl0=1, cl1=3, cl2=0))
