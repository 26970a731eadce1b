"""The program hands --scheduler to Python, or says what that takes. A script stands for Python."""

import subprocess

from support import WAVEPROF, Case, write

COMMANDS = ["analyze", "kernels", "operators", "steps", "collectives"]


class Scheduler(Case):
    def as_in_a_wheel(self, script, *words):
        write(self.root / "python-waveprof", script).chmod(0o755)
        return subprocess.run([self.root / "waveprof", *words], executable=WAVEPROF,
                              capture_output=True, text=True)

    def test_without_the_wheel_it_says_what_to_install(self):
        for command in COMMANDS:
            self.assert_mentions(self.refusal(command, "job", "--scheduler", "unused", status=2),
                                 "pip install", "distributed")

    def test_python_gets_every_word_and_gives_the_status(self):
        words = ["kernels", "a job", "--scheduler=unused", "--format", "csv"]
        done = self.as_in_a_wheel('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 7\n', *words)
        self.assertEqual((done.returncode, done.stdout.splitlines()), (7, words))

    def test_a_python_that_is_gone_is_an_error(self):
        done = self.as_in_a_wheel("#!/absent/python\n", "steps", "job", "--scheduler", "unused")
        self.assertEqual(done.returncode, 1)
        self.assertIn("python-waveprof cannot start Python", done.stderr)

    def test_only_the_commands_that_take_it_offer_it(self):
        for command in [*COMMANDS, "report", "profile"]:
            for offered in (self.waveprof(command, "--help"),
                            self.waveprof("__complete", command, "--sch")):
                self.assertEqual("--scheduler" in offered, command in COMMANDS, command)
        self.assertIn("does not apply to `waveprof report`",
                      self.refusal("report", "job", "--scheduler", "unused", status=2))
