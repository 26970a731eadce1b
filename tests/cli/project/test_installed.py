"""What `cmake --install` gives works from wherever it is moved to."""

import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from collecting import wait_for
from installed import BUILD, CC, IS_SANITIZED, Installed
from jobs import slow_training
from support import CHECKOUT, launch, write

MODULES = [path for path in map(Path, ["/usr/share/modules/init/bash",
                                       "/usr/share/Modules/init/bash",
                                       "/usr/share/lmod/lmod/init/bash"]) if path.exists()]
SANITIZE = ["-fsanitize=address,undefined"] * IS_SANITIZED
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]

PROJECT = """\
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(waveprof 0.1 REQUIRED)
add_executable(summary summary.c)
target_link_libraries(summary waveprof::waveprof)
add_library(folded MODULE folded.c)
target_link_libraries(folded waveprof::plugin)
"""

# Both headers at once, in a host whose numbers have a decimal comma.
IN_GERMAN = r"""
#include <locale.h>
#include <stdio.h>
#include <waveprof/plugin.h>
#include <waveprof/waveprof.h>
int main(int argc, char **argv)
{
    struct waveprof *wp = waveprof_new();
    struct waveprof_metric *metric;
    if (argc != 2 || !setlocale(LC_ALL, "de_DE.UTF-8") || waveprof_set(wp, "threads", "4") ||
        waveprof_open(wp, argv[1]) ||
        waveprof_metric_new(wp, 0, "10.1", "SALU", &metric))
        return 1;
    printf("%.2f\n", waveprof_metric_value(metric, WAVEPROF_VALUE) * 1e30);
    waveprof_metric_free(metric);
    waveprof_free(wp);
    return 0;
}
"""


class Tree(Installed):
    def test_no_file_names_where_it_was_built_or_first_installed(self):
        for path in self.prefix.rglob("*"):
            content = path.read_bytes() if path.is_file() else b""
            self.assertNotIn(bytes(self.prefix.with_name("first")), content, path)
            if not (content.startswith(b"\x7fELF") and IS_SANITIZED):
                self.assertFalse(any(bytes(top) + b"/" in content for top in (CHECKOUT, BUILD)),
                                 path)

    def test_the_program_finds_its_plugin_also_through_a_link(self):
        (self.root / "link").symlink_to(self.prefix / "bin/waveprof")
        self.assertIn("heat::stencil", self.run_tool("./link", "export", self.sample(), "--plugin",
                                                     "folded", "-o", "-"))

    def test_the_program_finds_its_tracers_which_need_only_libc(self):
        (self.root / "link").symlink_to(self.prefix / "bin/waveprof")
        for name in "hip", "opencl":
            library = self.prefix / f"lib/waveprof/libwaveprof-{name}.so"
            told = subprocess.run([self.root / "link", "doctor", "--collector", name, "--format",
                                   "json"], capture_output=True).stdout
            self.assertEqual(json.loads(told)["summary"]["collector_path"], str(library))
            needed = re.findall(r"NEEDED.*\[(\w+)", self.run_tool("readelf", "-d", library))
            self.assertLessEqual(set(needed), {"libc", "libdl", "libpthread", "ld"})

    def test_no_mock_of_a_gpu_is_installed(self):
        self.assertEqual([path for path in self.prefix.rglob("*")
                          if re.search("null.?gpu", path.name)], [])
        self.assertEqual(sorted(path.name for path in self.prefix.glob("lib/waveprof/*.so")),
                         ["libwaveprof-hip.so", "libwaveprof-opencl.so"])

    @unittest.skipUnless(MODULES, "needs Environment Modules or Lmod")
    def test_the_module_loads_and_unloads_also_through_a_link(self):
        (own,) = (self.prefix / "share/modulefiles/waveprof").iterdir()
        (self.root / "site/waveprof").mkdir(parents=True)
        (self.root / "site/waveprof" / own.name).symlink_to(own)
        for directory in self.prefix / "share/modulefiles", self.root / "site":
            shown = self.run_tool("bash", "-c", f"""
                source {MODULES[0]}; module use {directory}; before=$PATH
                module load waveprof && type -P waveprof && waveprof --version
                module unload waveprof && [[ $PATH == "$before" ]]""", HOME=str(self.root))
            self.assertEqual(shown, f"{self.prefix}/bin/waveprof\nwaveprof {own.name}\n")

    @unittest.skipUnless(shutil.which("groff"), "needs groff")
    def test_each_command_has_a_clean_manual_page_with_all_its_options(self):
        commands = re.findall(r"^  ([a-z]+) ", self.waveprof("--help").split("Examples")[0], re.M)
        pages = self.prefix / "share/man/man1"
        self.assertCountEqual([page.stem for page in pages.iterdir()],
                              ["waveprof", *(f"waveprof-{name}" for name in commands)])
        for page in pages.iterdir():
            self.assertEqual(self.run_tool("groff", "-man", "-ww", "-Tutf8", "-z", page), "")
            text = self.run_tool("groff", "-man", "-Tascii", "-P-cbou", "-rLL=300n", page)
            helped = self.waveprof(*page.stem.split("-")[1:], "--help")
            self.assert_mentions(text, *re.findall(r"^  (-\S+|waveprof .*)", helped, re.M))
            (further,) = re.findall(r"docs/\S+\.md", text)
            self.assertTrue((self.prefix / "share/doc/waveprof" / further).exists(), further)


@unittest.skipUnless(shutil.which("pkg-config"), "needs pkg-config")
class Library(Installed):
    def build(self, source):
        flags = self.run_tool("pkg-config", "--cflags", "--libs", "waveprof",
                              PKG_CONFIG_PATH=str(self.prefix / "lib/pkgconfig")).split()
        self.run_tool(*CC, "-std=c99", *STRICT, *SANITIZE, source, *flags,
                      f"-Wl,-rpath,{self.prefix}/lib", "-o", "program")

    def test_the_manual_s_code_compiles_and_its_runner_reads_a_job(self):
        _, *fragments, runner = re.findall(r"^```c\n(.*?)^```",
                                           (CHECKOUT / "docs/library.md").read_text(), re.S | re.M)
        self.build(write(self.root / "manual.c", runner + "#include <waveprof/arrow.h>\n"
                         "void fragments(struct waveprof *wp);\n"
                         f"void fragments(struct waveprof *wp) {{ {''.join(fragments)} }}\n"))
        job = self.trace(slow_training())
        self.assertEqual(self.run_tool("./program", job),
                         f"{len(self.rows('kernels', job))} kernels\n")

    def test_the_example_agrees_with_the_program(self):
        self.build(self.prefix / "share/doc/waveprof/examples/summary.c")
        shown = self.run_tool("./program", self.sample())
        told = self.json("sample")
        hits = self.metrics("sample", "-k", 0, "-b", "17.1").value("17.1", "Hit Rate")
        self.assert_mentions(shown, f"L2 hit rate {hits:.1f} %",
                             *(f"{row['rule']}: {row['evidence']}" for row in told["findings"]))
        self.assertEqual(re.findall(r"verdict (\w+)", shown),
                         [row["verdict"] for row in told["kernels"]])
        self.assertIn("absent", self.run_tool("./program", "absent", status=1))

    def test_cmake_finds_the_package(self):
        write(self.root / "CMakeLists.txt", PROJECT)
        for name in "summary.c", "folded.c":
            shutil.copy(self.prefix / "share/doc/waveprof/examples" / name, self.root)
        self.run_tool("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={self.prefix}",
                      CFLAGS=" ".join(SANITIZE))
        self.run_tool("cmake", "--build", "out")
        self.assertIn("mem.lds-conflict", self.run_tool("out/summary", self.sample()))

    @unittest.skipUnless(os.path.exists("/usr/share/i18n/locales/de_DE"), "needs locale sources")
    def test_the_callers_locale_is_neither_used_nor_changed(self):
        self.run_tool("localedef", "-i", "de_DE", "-f", "UTF-8", self.root / "de_DE.UTF-8")
        self.build(write(self.root / "german.c", IN_GERMAN))
        path = self.workload(launch(SQ_INSTS_SALU="2.5e-30"))
        self.assertEqual(self.run_tool("./program", path, LOCPATH=str(self.root)), "2,50\n")

    def test_it_exports_the_header_and_can_neither_print_nor_exit(self):
        header = re.sub(r"/\*.*?\*/", "", "".join(
            (self.prefix / "include/waveprof" / name).read_text()
            for name in ("waveprof.h", "job.h")), flags=re.S)
        symbols = [line.split()[-2:] for line in
                   self.run_tool("nm", "-D", self.prefix / "lib/libwaveprof.so").splitlines()]
        self.assertCountEqual([name.partition("@@WAVEPROF_")[0] for kind, name in symbols
                               if kind not in "UwA"],
                              re.findall(r"(waveprof_\w+)\(", re.sub(r"typedef .*;", "", header)))
        self.assertFalse({name.partition("@")[0] for kind, name in symbols if kind == "U"} &
                         {"exit", "_exit", "abort", "stdout", "stderr", "printf", "puts"})


class Completion(Installed):
    # What is typed, what must be offered, and what must not.
    CASES = [("waveprof ker", ["kernels"], ["diff"]),
             ("waveprof diff --fail", ["--fail-over"], ["--format"]),
             ("waveprof kernels --format ", ["json", "md"], ["svg", "trace.csv"]),
             ("waveprof roofline --format=s", ["svg"], ["json"]),
             ("waveprof kernels --gpu MI300", ["MI300A", "MI300X"], ["MI210"]),
             ("waveprof kernels -k 0 tr", ["trace.csv"], []),
             ("waveprof tr", ["trace.csv"], []),
             ("waveprof profile --collector h", ["hip"], ["opencl"]),
             ("waveprof export --to f", ["folded"], []),
             ("waveprof explain launch.t", ["launch.tail"], []),
             ("waveprof profile -- ./app --fo", [], ["--format"])]

    def check(self, offered_for):
        write(self.root / "trace.csv", "")
        for typed, wanted, unwanted in self.CASES:
            offered = offered_for(typed)
            for word in wanted:
                self.assertIn(word, offered, typed)
            for word in unwanted:
                self.assertNotIn(word, offered, typed)

    @unittest.skipUnless(shutil.which("fish"), "needs fish")
    def test_fish(self):
        self.check(lambda typed: self.run_tool(
            "fish", "-c", f"complete -C {json.dumps(typed)}", HOME=str(self.root / "home"),
            XDG_DATA_DIRS=str(self.prefix / "share"), **self.on_path))

    def check_by_typing(self, shell, setup):
        """The line and any list are on the screen once the shell has echoed a later key."""
        def tmux(*words):
            return self.run_tool("tmux", "-f", "/dev/null", "-S", ".socket", *words, TMUX="",
                                 HOME=str(self.root), **self.on_path)

        def screen_after(text, *keys):
            tmux("send-keys", "-l", text)
            tmux("send-keys", *keys, "%")
            wait_for(lambda: "%" in tmux("capture-pane", "-p"))
            screen = tmux("capture-pane", "-p")
            tmux("send-keys", "C-u", "C-l")
            wait_for(lambda: tmux("capture-pane", "-p").strip() == ">")
            return screen

        tmux("new-session", "-d", "-x", "120", "-y", "40", "env", "PS1=>", *shell)
        self.addCleanup(subprocess.run, ["tmux", "-S", self.root / ".socket", "kill-server"])
        screen_after(f"{setup}; touch .ready", "Enter")
        wait_for((self.root / ".ready").exists)
        self.check(lambda typed: screen_after(typed, "Tab"))

    @unittest.skipUnless(shutil.which("tmux"), "needs tmux")
    def test_bash(self):
        self.check_by_typing(["bash", "--norc"], "bind 'set show-all-if-ambiguous on'; source "
                             f"{self.prefix}/share/bash-completion/completions/waveprof")

    @unittest.skipUnless(shutil.which("tmux") and shutil.which("zsh"), "needs tmux and zsh")
    def test_zsh(self):
        self.check_by_typing(["zsh", "-f", "+o", "promptsp", "+o", "listambiguous"],
                             f"bindkey -e; fpath+={self.prefix}/share/zsh/site-functions; "
                             "autoload compinit; compinit -u -D")
