"""scripts/check-hardware on the null GPU, with the real known work under the collector hip.

rocprofv3 is the stand-in, which records what a scenario says that the program does.
"""

import json
import shutil

import null_gpu
from collecting import APP, STANDIN
from live import Live
from support import CHECKOUT, WAVEPROF, write

TIMES = {"copy_floats": "300us", "Li4096": "100us", "Li32768": "1ms", "": "1us"}
# The time between two events includes whatever else keeps this machine busy, so it is replaced.
PROGRAM = f"""#!/bin/bash
set -o pipefail
[[ -n $STANDIN_SPOOL ]] && exec {APP} "$1.json"
./real "$@" | sed "s/^nanoseconds .*/nanoseconds $EVENTS/; $EDIT"
"""
HIPCC = '#!/bin/sh\ncase "$*" in *=gfx90a) cp program "$4";; *) false;; esac'


class Script(Live):
    def check(self, status, *modes, events=10**6, edit="", **variables):
        del self.variables["WAVEPROF_SYSROOT"]
        real = null_gpu.program(CHECKOUT / "examples/known_work.hip")
        shutil.copy(real, self.root / "real")
        write(self.root / "program", PROGRAM).chmod(0o755)
        write(self.root / "hipcc", HIPCC).chmod(0o755)
        done = null_gpu.run(CHECKOUT / "scripts/check-hardware", self.root, *modes, status=None,
                            times=TIMES, options=["--link-time=2ms"],
                            env=dict(self.variables, HIPCC="./hipcc", WAVEPROF=WAVEPROF,
                                     EVENTS=events, EDIT=edit, **variables))
        self.report = (self.root / "report.txt").read_text()
        self.assertEqual(done.returncode, status, self.report + done.stderr)
        return [" ".join(line.split()).rpartition(": ")[0] for line in self.report.splitlines()
                if line.startswith(("FAILED", "skipped"))]

    def test_alone_it_fails_on_other_times_and_results(self):
        lines = self.check(1, "default", "agreement", "hip-varied", events=2 * 10**6,
                           edit="s/^least.*/least 20129/; s/^most.*/most 20130/")
        self.assertEqual(lines, ["skipped default", "skipped agreement",
                                 "FAILED hip-varied: ns of a kernel, beside the program's events",
                                 "FAILED hip-varied: the least that a work-item counted"])

    def test_it_fails_just_where_rocprofv3_disagrees(self):
        def launch(name, ns, grid=2**22, **more):
            return dict(launch=name, ns=ns, grid=grid, **{"vgpr": 4, **more})
        scenarios = dict(
            varied=[dict(copy=4 << 20, ns=2 * 10**6),
                    launch("count_up(float*)", 1000, [128, 128, 64], workgroup=[16, 8, 2],
                           count=130),
                    launch("void iterate<float, 65536>(float*)", 1000),
                    launch("void iterate<float, 32768>(float*)", 1_100_000)],
            work=[dict(copy=47 << 20, ns=2 * 10**6),
                  launch("reverse(float*)", 1000, dynamic_lds=24 << 10, vgpr=40),
                  launch("copy_floats(float*, float const*)", 300_000, 2**27, count=29),
                  launch("void iterate<float, 4096>(float*)", 150_000, count=30)])
        for name, steps in scenarios.items():
            write(self.root / f"{name}.json", json.dumps(dict(steps=steps)))
        self.assertEqual(self.check(1, "agreement", "hip", "hip-varied",
                                    ROCPROF=STANDIN / "rocprofv3", STANDIN_GPU="gfx90a"), [
            "FAILED agreement-work: rows of names, counts and sizes that differ",
            "FAILED agreement-work: rows of registers that differ",
            "FAILED agreement-work: rows of copies that differ",
            "FAILED agreement-work: ns of iterate, beside rocprofv3",
            "skipped hip-varied"])
        self.assertRegex(self.report, r"rocprofv3: .copy_floats.*,29\n.*hip: .copy_floats.*,30\n")
