"""pip builds and installs a git URL, with this machine's compiler and libraries."""

import functools
import shlex
import shutil
import unittest

import venvs
from installed import CC
from support import CHECKOUT, Case, write
from venvs import OLDEST_PYTHON, QUICK_BUILD, needs_oldest_python, run

needs_git = unittest.skipUnless(shutil.which("git"), "needs git")


@functools.lru_cache(maxsize=None)
def url():
    """Of a repository with the working tree, which need not be committed."""
    top = venvs.lasting_directory()
    git = ["git", f"--git-dir={top}/.git", "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for words in (["init"], [f"--work-tree={CHECKOUT}", "add", "."], ["commit", "-m", "All"]):
        run(*git, *words, cwd=CHECKOUT if "add" in words else top, GIT_CONFIG_GLOBAL="/dev/null")
    return f"git+file://{top}"


def install(**how):
    """There is no index to fetch the back end from, so the environment sees its Python's copy."""
    venv = venvs.new_venv(OLDEST_PYTHON, "--system-site-packages")
    return venv, venvs.pip(venv / "bin/python", "install", "--no-index", "--no-build-isolation",
                           url(), **QUICK_BUILD, **how)


@needs_git
@needs_oldest_python
class FromGit(venvs.InVenv):
    @classmethod
    def setUpClass(cls):
        cls.venv, _ = install()

    def test_the_wheel_claims_only_this_machine(self):
        (described,) = self.package.parent.glob("waveprof-*.dist-info/WHEEL")
        self.assertRegex(described.read_text(), r"Tag: py3-none-linux_\w+\n")


@needs_git
@needs_oldest_python
class WithoutLibraries(Case):
    def test_all_missing_packages_are_named_at_once(self):
        for header in "yaml.h", "sqlite3.h":
            write(self.root / "hidden" / header, "#error absent\n")
        compiler = write(self.root / "cc",
                         f'#!/bin/sh\nexec {shlex.join(CC)} -I{self.root}/hidden "$@"\n')
        compiler.chmod(0o755)
        _, said = install(status=1, CC=str(compiler), SKBUILD_CMAKE_DEFINE="yaml_INCLUDE_DIR=OFF")
        self.assert_mentions(said, "yaml (yaml.h, libyaml) was not found",
                             "The wheel of a release needs none of them")
        self.assertRegex(said, r"sudo .* install .* libyaml-dev\w* \w*sqlite3?-dev\w*\n")
