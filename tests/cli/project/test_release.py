"""What is too old is named when configuring, and a release is refused when its parts disagree."""

import re
import shlex
import shutil
import unittest

from installed import CC, Installed
from support import CHECKOUT, write

CHANGES = "# Changelog\n\n## Unreleased\n\n{}\n## {} (2027-01-01)\n\n{}\n\n## 0.0.1\n\n- Older.\n"


class Configuring(Installed):
    def refusal_of(self, *options, **variables):
        return self.run_tool("cmake", "-S", CHECKOUT, "-B", "out", *options, status=1, **variables)

    def test_an_old_compiler(self):
        pretence = ("-U__GNUC__ -U__GNUC_MINOR__ -U__GNUC_PATCHLEVEL__ -U__clang__ -D__GNUC__=7 "
                    "-D__GNUC_MINOR__=5 -D__GNUC_PATCHLEVEL__=0 -w")
        old = write(self.root / "old-cc", f'#!/bin/sh\nexec {shlex.join(CC)} {pretence} "$@"\n')
        old.chmod(0o755)
        self.assert_mentions(self.refusal_of(CC=str(old)), "old-cc) is too old: version 7.5.0 was "
                                                           "found, and waveprof needs 8 or later")

    def test_an_old_glibc(self):
        old = write(self.root / "features.h",
                    "#define\t__GLIBC__\t2\n#define\t__GLIBC_MINOR__\t17\n")
        self.assert_mentions(self.refusal_of(f"-Dlibc_FEATURES={old}"), "glibc", "2.17", "2.28")

    def test_old_libraries(self):
        for name, header, text, found, needed in [
                ("opencl", "CL/cl.h", "#define CL_VERSION_2_2 1\n#define CL_VERSION_1_2 1",
                 "2.2", "3.0"),
                ("sqlite", "sqlite3.h", '#define SQLITE_VERSION        "3.7.17"',
                 "3.7.17", "3.26.0"),
                ("zstd", "zstd.h", "#define ZSTD_VERSION_MAJOR 1\n#define ZSTD_VERSION_MINOR    3\n"
                                   "#define ZSTD_VERSION_RELEASE  8", "1.3.8", "1.4.0"),
                ("zlib", "zlib.h", '#define ZLIB_VERSION "1.2.7"', "1.2.7", "1.2.11")]:
            write(self.root / "old" / header, text + "\n")
            self.assert_mentions(self.refusal_of(f"-D{name}_INCLUDE_DIR={self.root}/old"),
                                 f"{header}) is too old: version {found} was found, and waveprof "
                                 f"needs {needed} or later")


@unittest.skipUnless(shutil.which("git"), "needs git")
class Agreement(Installed):
    def tag(self, tag, version="1.2.3", newest="1.2.3", unreleased="", entries="- New."):
        shutil.copytree(CHECKOUT / "scripts", self.root / "scripts", dirs_exist_ok=True)
        write(self.root / "CMakeLists.txt", f"project(waveprof VERSION {version} LANGUAGES C)\n")
        write(self.root / "CHANGELOG.md", CHANGES.format(unreleased, newest, entries))
        for words in (["init"], ["add", "."], ["commit", "--allow-empty", "-m", tag],
                      ["tag", "-f", tag]):
            self.run_tool("git", "-c", "user.name=test", "-c", "user.email=test@invalid", *words,
                          GIT_CONFIG_GLOBAL="/dev/null")

    def test_only_the_tag_counts(self):
        self.tag("v1.2.3")
        self.tag("later", version="2.0.0", unreleased="- Newer.")
        self.assertEqual(self.run_tool("scripts/release", "--check", "v1.2.3"), "")

    def test_any_disagreement_is_refused(self):
        for cause, how in [("CMakeLists.txt says 1.2.4", dict(version="1.2.4")),
                           ("CHANGELOG.md is 1.2.2", dict(newest="1.2.2")),
                           ("under Unreleased", dict(unreleased="- Forgotten.")),
                           ("says nothing of 1.2.3", dict(entries=""))]:
            self.tag("v1.2.3", **how)
            self.assertIn(cause, self.run_tool("scripts/release", "v1.2.3", status=1))
        self.assertIn("no tag v9.9.9", self.run_tool("scripts/release", "v9.9.9", status=1))
        self.assertIn("looks like v0.1.0", self.run_tool("scripts/release", "HEAD", status=1))
        self.assertFalse((self.root / "build-release").exists())

    def test_the_changelog_and_the_manual_have_this_version(self):
        version = self.waveprof("--version").split()[1]
        releases = re.findall(r"^## (\d\S*)", (CHECKOUT / "CHANGELOG.md").read_text(), re.M)
        self.assertEqual(releases[0], version)
        self.assertEqual(set(re.findall(r"waveprof[-_](\d+\.\d+\.\d+)",
                                        (CHECKOUT / "docs/installing.md").read_text())), {version})
