"""The terminal UI, used through tmux as a person would use it."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import binaries
import jobs
import loops
import pc_samples
from collecting import is_alive, wait_for
from counted import CYCLES, counted
from models import Model
from support import WAVEPROF, Case, environment, has_curses, launch, wide, write
from thread_traces import loop, op, write_trace

PATIENCE_S = 60
RUDE = "\x1b]0;owned\x07\x1b[2J行列積"
LONG = "void long_one<" + ", ".join(f"Argument{n}" for n in range(400)) + ">(int*)"

# Says how the program ended, and whether the terminal's modes are as they were.
WRAPPER = """\
trap : INT
ulimit -c 0
before=$(stty -g </dev/tty)
sh -c 'echo $$ >pid; exec "$@"' sh "$@"
status=$?
[ "$before" = "$(stty -g </dev/tty)" ] && modes=kept || modes=changed
echo "ended $status, modes $modes"
"""


class Refusals(Case):
    def test_without_a_terminal_it_names_analyze(self):
        for words in (["view"], ["analyze", "--tui", "-p"]):
            message = self.refusal(*words, self.workload(launch()), status=2 if has_curses() else 1)
            self.assert_mentions(message, "waveprof analyze")

    def test_what_it_cannot_do_is_not_ignored(self):
        path = self.workload(launch())
        self.assert_mentions(self.refusal("view", *["-p", path] * 3, status=2), "two profiles")
        self.assert_mentions(self.refusal(path, "--tui", "-o", "out", status=2), "-o")


@unittest.skipUnless(has_curses() and shutil.which("tmux"), "needs ncursesw and tmux")
class InTerminal(Case):
    def setUp(self):
        super().setUp()
        write(self.root / "wrapper", WRAPPER)
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", self.root,
                  "env", "PS1=ready>", "HISTFILE=/dev/null", "bash", "--norc", "--noprofile")
        self.addCleanup(self.tmux, "kill-server")
        self.tmux("set-option", "status", "off")
        self.resize(80, 24)
        self.see("ready>")

    def tmux(self, *words):
        variables = environment(LC_ALL="C.UTF-8")
        variables.pop("TMUX", None)
        return subprocess.run(["tmux", "-u", "-f", "/dev/null", "-S", "socket", *map(str, words)],
                              cwd=self.root, env=variables, check=True, capture_output=True,
                              encoding="utf-8", errors="replace", timeout=PATIENCE_S).stdout

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def wait(self, look, pattern):
        deadline = time.monotonic() + PATIENCE_S
        while not re.search(pattern, seen := look(), re.M):
            self.assertLess(time.monotonic(), deadline, f"never saw {pattern!r} in:\n{seen}")
            time.sleep(0.01)
        return seen

    def see(self, pattern):
        return self.wait(lambda: self.tmux("capture-pane", "-p", "-J"), pattern)

    def press(self, keys, pattern):
        self.tmux("send-keys", *keys.split())
        return self.see(pattern)

    def enter(self, line):
        self.tmux("send-keys", "-l", line + "\r")

    def start(self, *arguments, before=""):
        self.enter(f"{before} sh wrapper {shlex.join([WAVEPROF, *arguments])}")

    def view(self, *arguments, before=""):
        self.start("view", *arguments, before=before)
        return self.see(r"\? help")

    def assert_restored(self):
        flags = "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"
        self.wait(lambda: self.tmux("display-message", "-p", flags), "0 1 0")

    def assert_ends(self, status):
        screen = self.see(rf"ended (?:{status}), modes kept(?s:.*)ready>\s*\Z")
        self.assert_restored()
        self.press("C-l", r"\Aready>\s*\Z")
        return screen

    def quit(self):
        self.tmux("send-keys", "q")
        self.assert_ends(0)

    def three_kernels(self):
        return self.workload(launch("slow", 9000, TCC_HIT_sum=30, TCC_MISS_sum=10),
                             launch("often", 2000, TCC_HIT_sum=10, TCC_MISS_sum=90),
                             launch("often", 2000, 4096, TCC_HIT_sum=10, TCC_MISS_sum=90),
                             launch("brief", 1000, TCC_HIT_sum=0, TCC_MISS_sum=5))

    def cursor(self, pattern):
        """Waits until the reversed line below the tabs matches."""
        def line():
            lines = self.tmux("capture-pane", "-p", "-e").splitlines()[1:]
            reversed_lines = (text for text in lines if re.search(r"\x1b\[(\d;)*7m", text))
            return re.sub(r"\x1b\[[\d;]*m", "", next(reversed_lines, ""))
        return self.wait(line, pattern)

    def picture(self):
        return self.tmux("capture-pane", "-p")

    def follow(self, rule, title):
        self.tmux("send-keys", "/", *rule, ":", "Enter")
        self.cursor(re.escape(rule))
        self.see(r"\? help")
        before = self.picture()
        self.press("Enter", rf"› {title}.*\n│ {re.escape(rule)}: ")
        return before

    def come_back(self, before):
        self.tmux("send-keys", "BSpace")
        self.wait(self.picture, re.escape(before))

    def test_only_screens_with_data_are_offered(self):
        self.assertRegex(self.view(self.three_kernels()), r"\A Findings  Kernels  Metrics +1/")
        self.quit()
        self.assertRegex(self.view(self.trace(jobs.slow_training())),
                         r"\A Findings  Kernels  Operators  Steps  Collectives  Modules +1/")
        self.quit()

    def test_operators_steps_and_modules_lead_to_their_kernels(self):
        self.view(self.trace(jobs.slow_training()))
        self.press("Tab Tab", r"aten::mm 2048 x 2048 x 2048")
        self.press("r", r"FLOP/s against FLOP/byte")
        self.press("BSpace / a t e n : : m m Enter Enter", r"Operators +› #\d(?s:.*)^Kernel +Cijk")
        self.press("Tab G Enter", r"Kernels of step 4(?s:.*)Cijk")
        self.press("Tab Tab", r"14 ms .*│- Linear *\n"
                   r"(?s:.*)By Python line(?s:.*)main \(train.py:7\)")
        self.press("/ a t e n : : m m Enter Enter", r"100.0 % .*- aten::mm *\n.*│- #\d Cijk")
        self.press("G Enter", r"aten::mm +› #\d")
        self.quit()

    def test_a_late_rank_is_plain_to_see(self):
        self.view(self.trace(jobs.slow_training()))
        before = self.follow("time.rank-imbalance", "Collectives")
        self.cursor(r"^ +1 +100.0 % █+  [▇█]{16} *$")
        self.see(r"^ +0 +0 % ·+  ·{16} *$")
        self.come_back(before)
        self.quit()

    def test_a_finding_leads_to_its_operator_under_the_headings(self):
        model = Model()
        for n in range(30):
            model.mm(8192, 8192, 8192 + 256 * n, us=2000 + 60 * n)
        for _ in range(4):
            model.mm(4096, 4096, 4095, us=480, dtype="float")
            model.mm(1024, 1024, 1023, us=450)
        path = self.trace(model.files())
        rule = next(found["rule"] for found in self.json(path)["findings"]
                    if found["input_dims"] == [[1024, 1023], [1023, 1024]])
        self.view(path)
        before = self.follow(rule, "Operators")
        self.cursor("1024 x 1024 x 1023")
        self.assertNotIn("GPU time", self.see(r"^│.*\n +Time .*Operator and shape"))
        self.come_back(before)
        self.quit()

    def test_a_findings_place_leads_to_its_python_line(self):
        model = Model()
        with model.python("train.py(7): main"):
            with model.python("net.py(12): fast"):
                model.mm(8192, 8192, 8192, us=2000)
            with model.python("net.py(30): slow"):
                model.mm(1024, 1024, 1023, us=900)
        self.view(self.trace(model.files()))
        self.tmux("send-keys", "/", *"Where  in", "Enter")
        self.cursor(r"Where +in slow \(net\.py:30\)")
        self.press("Enter", r"› Modules.*\n│ op\.")
        self.cursor(r"900 us .*aten::mm")
        self.see(r"slow \(net\.py:30\) *\n +900 us")
        self.quit()

    def test_a_finding_leads_to_its_own_launch_shape(self):
        model = Model()
        for n in range(12):
            model.run("aten::relu", [8 + n], us=1000, kernel="mine", groups=1216 * (n + 1))
        model.run("aten::relu", [4], us=900, kernel="mine", groups=3)
        self.view(self.trace(model.files()))
        self.follow("launch.grid-small", "#0")
        self.cursor(r"^› +1 +900 us .* 768 +256")
        self.quit()

    def test_a_finding_leads_to_its_collectives_row(self):
        job = jobs.Job(2)
        for _ in job.steps(4):
            for rank in job.ranks:
                rank.run("aten::relu", us=100)
            job.collective(1024 * jobs.MIB, 24_000)
            job.collective(16 * jobs.MIB, 20_000)
        self.view(self.trace(job.files()))
        self.follow("comm.slow", "Collectives")
        self.cursor(r"all_reduce .* 16 MiB")
        self.see(r"all_reduce .* 1 GiB.*\n +all_reduce .* 16 MiB")
        self.quit()

    def test_a_finding_leads_to_its_metric(self):
        self.view(self.sample())
        before = self.follow("mem.lds-conflict", "#")
        self.cursor(r"^› 12\.1\.0 +Utilization")
        self.see(r"^› 12\.1\.3 +Bank Conflict Rate")
        self.come_back(before)
        self.quit()

    def test_a_finding_leads_to_the_hosts_call(self):
        model = loops.training(lambda model: model.call("hipMalloc", 2000), steps=12)
        self.view(self.trace(model.files()))
        self.follow("time.alloc-in-loop", "Times")
        self.cursor(r"^ +2(\.0\d)? ms ")
        self.press("] j", r"^ +12 +24 ms .* hipMalloc *$")
        self.quit()

    def test_a_finding_leads_to_its_longest_gap(self):
        model = Model()
        for pause_us in (3000, 3000, 4000, 3000, 3000, 3000):
            model.run("aten::relu", us=1000, kernel="before")
            model.synchronize()
            loops.spend(model, pause_us, "data.py(3): load")
            model.run("aten::add", us=1000, kernel="after")
        self.view(self.trace(model.files()))
        self.follow("time.idle-gap", "Times")
        self.cursor(r"^ +4(\.0\d)? ms +11\.0\d\d ms +after")
        self.press("G", r"^›.* hipDeviceSynchronize *$")
        self.quit()

    def test_a_bare_trace_leads_to_its_wait_beside_the_source(self):
        body = loop(50, op("global_load_dword v1, v0, s[0:1]", "/src/k.hip:2"),
                    op("s_waitcnt vmcnt(0)", "/src/k.hip:3", stall=900),
                    op("v_add_f32 v2, v1, v2", "/src/k.hip:3"), place="/src/k.hip:1")
        write_trace(self.root / "traced", {"k": [body, op("s_endpgm")]},
                    sources={"/src/k.hip": "for (;;) {\n  x = in[i];\n  sum += x;\n"})
        self.resize(100, 24)
        self.assertRegex(self.view("traced"), r"\A Findings  Kernels  Source ")
        before = self.follow("code.memory-wait", "Source of #0")
        self.cursor(r"% +███ +\d+ % +3 sum \+= x; +│s_waitcnt vmcnt\(0\)")
        self.tmux("send-keys", "Enter")
        self.cursor(r"2 x = in\[i\]; +│global_load_dword")
        self.tmux("send-keys", "BSpace")
        self.come_back(before)
        self.quit()

    def test_two_profiles_are_compared(self):
        base = self.workload(*[launch("same", 1000), launch("grew", 2000, TCC_HIT_sum=1,
                                                            TCC_MISS_sum=1)] * 9, at="base")
        new = self.workload(*[launch("same", 1000), launch("grew", 6000, TCC_HIT_sum=1,
                                                           TCC_MISS_sum=3)] * 9, at="new")
        for words in ([base, new], ["-p", base, "-p", new], ["--base", base, "--new", new]):
            self.assertRegex(self.view(*words), r"\nBase (?s:.*)\nNew ")
            self.press("Tab", r"grew +\+36 us .*slower .*\n same ")
            self.press("Enter", r"Match(?s:.*)Total +18 us +54 us")
            self.tmux("send-keys", "/", *"17.1", "Enter", "/", *"Hit", "Enter")
            self.cursor(r"Hit.* 50 +25")
            self.quit()

    def test_a_comparison_finds_either_sides_name(self):
        self.view(self.workload(launch("same"), launch("former", 2000), at="base"),
                  self.workload(launch("same"), launch("latter", 3000), at="new"))
        self.press("Tab", r"1/2\n.*\n latter ")
        self.press("/ F O R M Enter", r"1/1\n.*\n latter (?s:.*)^ former *\n\? help")
        self.press("Enter", r"› Match(?s:.*)Base .* former *\n +New .* latter")
        self.quit()

    def test_two_files_of_one_directory_are_one_job(self):
        files = jobs.slow_training()
        directory = self.trace(files)
        self.assertIn("2 ranks", self.view(*(f"{directory}/{name}" for name in files)))
        self.quit()

    def binary(self, name, **resources):
        write(self.root / name, binaries.code_object(
            "gfx942", binaries.kernel("lean"), binaries.kernel("heavy", **resources)))
        return name

    def test_a_binary_shows_its_findings_and_its_kernels(self):
        self.view(self.binary("new.co", registers=128, spills=9, scratch=40))
        before = self.follow("launch.no-bounds", "#0")
        self.cursor(r"^› +0 +128 .* heavy")
        self.come_back(before)
        self.press("Tab", r"0 +heavy .*\n +1 +lean ")
        self.press("j Enter", r"Kernels +› #1(?s:.*)^Kernel +lean")
        self.quit()
        self.view(self.binary("old.co"), "new.co")
        self.see(r"old\.co(?s:.*)heavy")
        self.quit()

    @unittest.skipUnless(any(Path("/usr/lib").glob("llvm-*/lib/libLLVM*")), "needs LLVM")
    def test_a_binarys_kernel_lists_its_instructions(self):
        nop, end = "000080bf", "000081bf"
        for name, code in (("old.co", end), ("new.co", nop + end)):
            write(self.root / name, binaries.with_code("gfx942", dict(f=bytes.fromhex(code))))
        self.view("new.co")
        self.press("Tab Enter G", r"s_nop 0 *\n.*s_endpgm")
        self.quit()
        self.view("old.co", "new.co")
        self.press("Tab Enter", r"› Instructions(?s:.*)\+.* s_nop 0")
        self.quit()

    @unittest.skipUnless(any(Path("/usr/lib").glob("llvm-*/lib/libLLVM*")), "needs LLVM")
    def test_a_binarys_finding_leads_to_its_own_targets_instruction(self):
        # A loop whose load takes its address from the load before.
        chase, end = "008050dc02007f01 700f8cbf 0103047e fbff85bf", "000081bf"
        write(self.root / "fat", binaries.bundle({
            target: binaries.with_code(target, dict(f=bytes.fromhex(code)))
            for target, code in (("gfx90a", end), ("gfx942", chase + end))}))
        self.resize(80, 80)
        self.view("fat")
        self.follow("code.memory-wait", "#0")
        self.cursor("global_load_dword")
        self.assertEqual(self.see("s_endpgm").count("s_endpgm"), 1)
        self.quit()

    def test_a_finding_leads_to_its_rule_and_its_kernel(self):
        path = self.sample()
        first = self.json(path)["findings"][0]
        self.assertIn("Cause 1", self.view(path))
        self.press("/ C a u s e Enter e", rf"^{first['rule']}\s")
        self.press("BSpace Enter g", r"Findings +› #\d(?s:.*)^Kernel ")
        self.press("t", "Launch shapes(?s:.*)Memory Chart")
        self.press("?", "this help")
        self.quit()

    def test_the_roofline_leads_to_its_kernels(self):
        self.resize(100, 60)
        self.view(self.workload(launch("f", 10**6, SQ_INSTS_VALU=10**6, FETCH_SIZE=10**5,
                                       WRITE_SIZE=0), arch="gfx908"))
        self.press("r", r"lane-op/s against(?s:.*)●0(?s:.*)64 Gop/s")
        self.press("/ 6 4 Space G o p Enter Enter", r"Roofline +› #0")
        self.quit()

    def test_a_doubtful_value_has_its_mark(self):
        self.resize(120, 60)
        self.view(self.workload(counted(valu=0.5, GRBM_GUI_ACTIVE=5 * CYCLES)))
        mark = "¹ doubtful: its cycles are far more than its time holds"
        self.see(rf"\(VALU\) Utilization +10¹(?s:.*){mark}")
        self.press("Tab Tab", r"VALU Utilization +10[¹²³⁴⁵⁶⁷⁸⁹⁰]+ ")
        self.quit()

    def test_kernels_sort_search_and_open(self):
        self.view(self.three_kernels())
        self.press("Tab", r"0 +slow .*\n +1 +often .*\n +2 +brief ")
        self.press("s", r"2 +brief .*\n +1 +often .*\n +0 +slow ")
        self.press("e", "durations of all occurrences")
        self.press("Escape", "s sort")
        self.assertNotIn("slow", self.press("/ O F Enter", r"1/1(?s:.*)s sort"))
        self.press("Enter t / L a u n c h Enter Enter", r"1,024(?s:.*)4,096")
        self.assertNotIn("Rules", self.press("t G", r"Tables(?s:.*)0\.3 +Counters"))
        self.tmux("send-keys", "g")
        self.press("/ 1 7 . 1 Enter Enter", r"Hit Rate +10 ")
        self.press("/ H i t Space R Enter e", "TCC_HIT_sum")
        self.press("BSpace u", "per wave")
        self.press("] G k e", "Explanation(?s:.*)counter")
        self.quit()

    def test_a_kernel_shows_its_pc_samples(self):
        write(self.root / "src/a.hip", "first();\nsecond();\n")
        samples = pc_samples.hits(3, "s_barrier", "/old/a.hip:2") + pc_samples.hits(1, "s_nop 0")
        self.view(self.trace({"7_kernel_trace.csv": pc_samples.kernel_trace([("hot", 2)]),
                              "7_pc_sampling_stochastic.csv": pc_samples.table(samples)}),
                  "--source", "src")
        self.press("G", r"PC samples: 4 stochastic(?s:.*)a\.hip:2 +hot")
        self.press("Enter G", r"75\.0 % .* a\.hip:2 +second\(\);(?s:.*)s_barrier")
        self.quit()

    def test_tui_is_view_and_filters_hold(self):
        self.start("analyze", "-p", self.three_kernels(), "--tui", "-k", "often", "--by", "shape")
        self.see(r"\? help")
        self.assertNotIn("slow", self.press("Tab", r"1 +often .*\n +1 +often (?s:.*)s sort"))
        self.quit()

    def test_pc_samples_need_no_kernel_trace(self):
        samples = pc_samples.hits(150, "s_barrier", "k.hip:2", stall="BARRIER_WAIT")
        screen = self.view(self.trace({"7_pc_sampling_stochastic.csv": pc_samples.table(samples)}))
        self.assert_mentions(screen, "code.barrier-wait", "k.hip:2")
        self.press("Tab Enter", r"Kernels +› #0")
        self.quit()

    def test_names_stay_text_in_any_locale(self):
        path = self.workload(launch(LONG, 9000), launch(RUDE))
        self.view(path)
        self.press("Tab 5", re.escape(r"\x1b]0;owned\x07\x1b[2J行列積"))
        self.press("w G", r"Argument399>\(int\*\)")
        self.assertNotIn("owned", self.tmux("display-message", "-p", "#{pane_title}"))
        self.quit()
        self.view(path, before="LC_ALL=C")
        self.assertTrue(self.press("Tab 5", r"2J\?{6} (?s:.*)Names: ").isascii())
        self.quit()

    def test_no_color_is_respected(self):
        path = self.three_kernels()
        for before, has_colour in (("", True), ("NO_COLOR=1", False)):
            self.view(path, before=before)
            self.assertEqual("[36m" in self.tmux("capture-pane", "-p", "-e"), has_colour)
            self.quit()

    def test_it_follows_the_size_whatever_columns_says(self):
        self.view(self.three_kernels(), before="COLUMNS=80 LINES=24")
        self.assertNotIn("Scratch", self.press("Tab G", "3/3(?s:.*)s sort"))
        for width, height in ((1, 1), (7, 2), (300, 3), (2, 60)):
            self.resize(width, height)
        self.resize(20, 1)
        self.see(r"\A +2 +brief.*\n\Z")
        self.resize(200, 50)
        self.see(r"Scratch.*\n(.*\n){47}\? help")
        self.quit()

    def test_the_terminal_is_restored_however_it_ends(self):
        path = self.three_kernels()
        self.view(path)
        self.tmux("send-keys", "C-c")
        self.assert_ends(130)
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGABRT, signal.SIGSEGV):
            self.view(path)
            os.kill(int((self.root / "pid").read_text()), number)
            self.assert_ends(f"{128 + number}|99")  # A sanitizer reports the crash itself.

    def test_it_can_be_suspended_and_resumed(self):
        self.enter(shlex.join([WAVEPROF, "view", self.three_kernels()]))
        self.see(r"\? help")
        self.press("Tab", "s sort")
        self.press("C-z", r"Stopped(?s:.*)ready>")
        self.assert_restored()
        self.resize(200, 30)
        self.enter("fg")
        self.see(r"Scratch(?s:.*)s sort")
        self.press("Down", "2/3")
        self.press("q", r"ready>\s*\Z")
        self.assert_restored()

    def test_killed_while_suspended_it_ends(self):
        self.enter(shlex.join([WAVEPROF, "view", self.three_kernels()]))
        self.see(r"\? help")
        self.press("C-z", r"Stopped(?s:.*)ready>")
        # bash may miss the end of a job that it has just woken, so the process itself is watched.
        self.enter("echo job $(jobs -p).; kill %1")
        pid = re.search(r"job (\d+)\.", self.see(r"job \d+\."))[1]
        wait_for(lambda: not is_alive(pid))
        self.assert_restored()

    def test_it_ends_with_its_terminal_even_if_hangups_are_ignored(self):
        status = write(self.root / "status", "")
        command = shlex.join([WAVEPROF, "view", self.three_kernels()])
        line = f"trap '' HUP; {command}; echo $? >status"
        self.tmux("new-window", "-c", self.root, "sh", "-c", line)
        self.see(r"\? help")
        self.tmux("kill-window")
        self.wait(status.read_text, "^1$")

    def test_a_profile_may_come_on_standard_input(self):
        write(self.root / "piped.csv", wide([launch("piped")]))
        self.view("/dev/stdin", before="cat piped.csv |")
        self.press("Tab", r"0 +piped (?s:.*)s sort")
        self.press("Enter", "Launch shapes")
        self.quit()

    def test_errors_come_before_the_screen_is_taken(self):
        path = self.three_kernels()
        for name in ("dumb", "no-such-terminal", ""):
            self.start("view", path, before=f"TERM={name}")
            self.assert_mentions(self.assert_ends(2), "`waveprof analyze`", f"TERM={name}")
        self.start("view", path, "-k", "absent")
        self.assert_mentions(self.assert_ends(1), "waveprof: ")
