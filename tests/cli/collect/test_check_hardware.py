"""scripts/check-hardware, with a compiler whose program launches what the real one would."""

import getpass
import json
import re
import socket
import subprocess

from collecting import APP, Collecting
from support import CHECKOUT, WAVEPROF, environment, write

ITERATE = {"launch": "void iterate<float, 4096>(float*)", "ns": 100_000}


def scenarios(fetched):
    copy = {"launch": "copy_floats(float*, float const*)", "grid": 2**27, "ns": 300_000,
            "counters": {"TCC_EA0_RDREQ": fetched // 128, "TCC_BUBBLE": fetched // 128,
                         "TCC_EA0_RDREQ_32B": 0}}
    work = [{"copy": 48 << 20}, {"launch": "reverse(float*)", "dynamic_lds": 24 << 10},
            {"repeat": 30, "steps": [copy, ITERATE]}]
    serve = [ITERATE, {"serve": [copy], "ready": "serving"}]
    return {
        "work": work, "abort": [*work, {"signal": "ABRT"}], "serve": serve,
        "regions": [dict(copy, grid=2**22, count=90), {"resume": True}, dict(copy, count=30),
                    {"pause": True}],
        "twins": [{"launch": "twin(float*)", "grid": n << 22, "code_object": n, "count": 5}
                  for n in (1, 2, 3)],
        "children": [{"fork": work}, {"fork": work}],
        "serve-in-worker": [{"spawn": serve, "session": True}, {"sleep": 100}]}


class Script(Collecting):
    def check(self, status, *modes, fetched=2**29, compiler='cp program "$4"', **variables):
        for name, steps in scenarios(fetched).items():
            write(self.root / f"{name}.json", json.dumps({"steps": steps}))
        write(self.root / "program", f'#!/bin/sh\nexec {APP} "${{1:-work}}.json"\n').chmod(0o755)
        write(self.root / "hipcc", f'#!/bin/sh\ntest -f "$2" && {compiler}\n').chmod(0o755)
        self.with_gpus()
        done = subprocess.run([CHECKOUT / "scripts/check-hardware", self.root, *modes], text=True,
                              env=environment(**self.variables, **variables, HIPCC="./hipcc",
                                              WAVEPROF=WAVEPROF, WARM_UP_SECONDS="0.3"),
                              capture_output=True)
        self.report = (self.root / "report.txt").read_text()
        self.assertEqual(done.returncode, status, self.report + done.stderr)
        return [line for line in self.report.splitlines() if line.startswith(("FAILED", "skipped"))]

    def test_every_mode_of_amds_collectors_passes(self):
        """Those of the collector hip need a real HIP program, and are tested on the null GPU."""
        write(self.root / "librocprof-trace-decoder.so", "")
        modes = re.search(r"all_modes=\((.*)", (CHECKOUT / "scripts/check-hardware").read_text())[1]
        self.assertEqual(self.check(0, *modes.split(), STANDIN_ROCM="7.2",
                                    ROCPROF_ATT_LIBRARY_PATH=str(self.root)), [])
        self.assertIn("threads: instructions of reverse", self.report)
        self.assertIn("attach-again: launches", self.report)
        self.assertLess(len(self.report), 8000)

    def test_it_fails_on_half_the_bytes(self):
        (failed,) = self.check(1, "default", fetched=2**28)
        self.assertIn("read from memory: 262144", failed)

    def test_what_an_old_rocm_lacks_is_skipped(self):
        lines = self.check(0, "regions", "threads", "window", "attach", STANDIN_ROCM="6.3")
        self.assertEqual([line.partition(":")[0] for line in lines],
                         ["skipped regions", "skipped threads", "skipped window", "skipped attach"])

    def test_the_report_tells_of_nobody(self):
        self.check(1, compiler='echo "broke for $(id -un) on $(uname -n) with $KEY in $PWD/x.h" '
                               '&& false', KEY="a+very(secret")
        self.assertIn("| broke for * on * with * in */x.h\n", self.report)
        for word in getpass.getuser(), socket.gethostname(), str(self.root), str(CHECKOUT):
            self.assertNotIn(word, self.report)
