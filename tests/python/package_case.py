"""What the tests of the Python package share."""

import logging
import os
import subprocess
import sys
from unittest import mock

from jobs import MIB, Job
from support import Case, environment

logging.getLogger("waveprof").addHandler(logging.NullHandler())


def uneven_job(size, late=1):
    """Gives the files of a job of four steps, in which all ranks wait 1.5 ms for one."""
    job = Job(size, numbered=True)
    for _ in job.steps(4):
        job.compute([1000 + 1500 * (rank == late) for rank in range(size)])
        job.collective(64 * MIB, 2000)
    return job.files()


class PackageCase(Case):
    def path(self, files):
        return self.root / self.trace(files)

    def hide_pyarrow(self):
        earlier = sys.modules.get("pyarrow")
        sys.modules["pyarrow"] = None
        self.addCleanup(lambda: sys.modules.update(pyarrow=earlier) if earlier
                        else sys.modules.pop("pyarrow"))

    def go_to(self, directory):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory)

    def set_variables(self, **variables):
        patch = mock.patch.dict(os.environ, variables)
        patch.start()
        self.addCleanup(patch.stop)

    def python(self, *arguments, status=0, **variables):
        """Gives standard output, and keeps standard error in `self.stderr`."""
        done = subprocess.run([sys.executable, *map(str, arguments)], cwd=self.root, timeout=120,
                              env=environment(**variables), capture_output=True, encoding="utf-8")
        self.stderr = done.stderr
        self.assertEqual(done.returncode, status, self.stderr)
        return done.stdout

    def message_of(self, kind, function, *arguments, **options):
        with self.assertRaises(kind) as caught:
            function(*arguments, **options)
        return str(caught.exception)
