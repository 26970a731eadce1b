"""`waveprof doctor` and the search for a collector, on made-up machines."""

import grp
import json
import os
import shlex
import shutil
import subprocess
import time

import machine
from machine import DRM, NODES, card, put
from support import WAVEPROF, Case, csv_rows, environment

setUpModule = machine.forget_the_real_one

DEPRECATED = "WARNING: deprecated in favour of rocprofv3\n"
HELP = {
    "rocprofv3": ("usage: rocprofv3 [options] -- app\n  --output-format F\n  --kernel-trace", 0),
    "rocprofv2": (DEPRECATED + "Usage:\n\x1b[0;32m--list-counters\x1b[0m", 1),
    "rocprof": (DEPRECATED + "Usage:\n  --list-basic - to print", 1),
}
NOBODY = 65534


class WithMachine(Case):
    def setUp(self):
        super().setUp()
        self.root = self.root.resolve()
        self.build()

    def build(self, *cards, rocm="7.0.0", collector="rocprofv3"):
        shutil.rmtree(self.root / "m", ignore_errors=True)
        self.variables = dict(machine.write(self.root / "m", cards or None, rocm),
                              PATH=str(self.root / "path"), HOME=str(self.root / "home"))
        if collector:
            self.collector(f"m/opt/rocm/bin/{collector}")

    def script(self, at, body):
        return put(self.root / at, f"#!/bin/sh\n{body}\n", 0o755)

    def collector(self, at, like=None, version=None):
        """Any question that it does not offer to answer leaves a file named wrong."""
        text, status = HELP[like or os.path.basename(at)]
        if version:
            text += "\n  -v, --version"
        answer = f"--version) echo {shlex.quote(version)};;" if version else ""
        return self.script(at, f'case "$*" in --help) echo {shlex.quote(text)}; exit {status};;\n'
                               f"{answer} *) echo >wrong; exit 2;; esac")

    def wheel(self):
        """Installs ROCm as pip does: the program on PATH only starts the one in the wheel."""
        wheel = self.root / "env/lib/python3.12/site-packages/_rocm_sdk_core"
        put(wheel / ".info/version", "7.13.0\n")
        real = self.collector(wheel / "bin/rocprofv3")
        self.script("env/bin/rocprofv3", f'# from rocm_sdk_core._cli import\nexec {real} "$@"')
        return wheel

    def doctor(self, *arguments, status=0, **variables):
        return self.waveprof("doctor", *arguments, status=status, **{**self.variables, **variables})

    def take(self, output):
        report = json.loads(output)
        self.summary = report["summary"]
        self.checks = {check["name"]: check for check in report["checks"]}
        self.assertFalse((self.root / "wrong").exists())
        for check in report["checks"]:
            self.assertEqual([bool(check[key]) for key in ("found", "needed", "remedy")],
                             [True] + [check["health"] != "ok"] * 2)
        return {name: c["health"] for name, c in self.checks.items() if c["health"] != "ok"}

    def faults(self, *arguments, **options):
        return self.take(self.doctor("--format", "json", *arguments, **options))

    def says(self, name, *parts):
        self.assert_mentions(" ".join(filter(None, self.checks[name].values())), *parts)

    def chosen(self, *arguments, **variables):
        self.faults(*arguments, **variables)
        return os.path.relpath(self.summary["collector_path"], self.root)


class Machine(WithMachine):
    def test_healthy_machine(self):
        self.assertEqual(self.faults(), {})
        self.assertEqual(list(self.checks),
                         ["driver", "gpus", "permissions", "rocm", "collector", "attach",
                          "thread-trace"])
        self.assert_mentions(self.doctor(), "1 × MI300X (gfx942)", "ROCm 7.0.0", "nothing stands")

    def test_whole_report_comes_before_the_failure(self):
        shutil.rmtree(self.root / "m")
        self.assertEqual(self.faults(status=1, ROCPROF="v3"),
                         dict(driver="broken", rocm="doubtful", collector="broken"))
        text = self.doctor(status=1, COLUMNS="60", ROCPROF="v3")
        self.assert_mentions(text, "ROCm 6.2 or later", "Next: sudo modprobe amdgpu")
        self.assertLessEqual(max(map(len, text.splitlines())), 60)
        self.assertEqual(len(csv_rows(self.doctor("--format", "csv", status=1))), 3)
        self.assertIn("| driver | broken |", self.doctor("--format", "md", status=1))

    def test_driver_built_into_the_kernel_has_no_state(self):
        shutil.rmtree(self.root / "m/sys/module")
        self.assertEqual(self.faults(), {})

    def test_driver_without_its_compute_part(self):
        shutil.rmtree(self.root / "m/sys/class/kfd")
        self.assertEqual(self.faults(status=1), dict(driver="broken"))
        self.says("driver", "dmesg")

    def test_wsl_is_not_told_to_load_a_driver(self):
        shutil.rmtree(self.root / "m/sys")
        put(self.root / "m/dev/dxg", "")
        self.faults(status=1)
        self.says("driver", "WSL")

    def test_container_without_devices(self):
        shutil.rmtree(self.root / "m/dev")
        put(self.root / "m" / NODES / "1/properties", "")
        self.assertEqual(self.faults(status=1), dict(gpus="broken", permissions="broken"))
        self.says("permissions", "/dev/kfd does not exist", "--device /dev/kfd --device /dev/dri")

    def test_one_usable_gpu_is_enough(self):
        self.build(card(), card("MI210"), card())
        (self.root / "m/dev/dri/renderD130").unlink()
        self.assertEqual(self.faults(), {})
        self.says("gpus", "1 × MI300X (gfx942), 1 × MI210 (gfx90a); 1 more without a render node")
        self.assertEqual(self.faults(status=1, ROCR_VISIBLE_DEVICES="2"), dict(gpus="broken"))
        shutil.rmtree(self.root / "m/dev/dri")
        self.assertEqual(self.faults(status=1), dict(permissions="broken"))

    def test_variable_that_hides_every_gpu_is_named(self):
        self.assertEqual(self.faults(status=1, ROCR_VISIBLE_DEVICES="4"), dict(gpus="broken"))
        self.assertEqual(self.faults(CUDA_VISIBLE_DEVICES="4"), dict(gpus="doubtful"))
        self.says("gpus", "unset CUDA_VISIBLE_DEVICES")

    def as_a_user(self):
        """Root may open anything, so it hands a copy of the program to nobody."""
        def drop():
            if os.geteuid() == 0:
                os.setgroups([])
                os.setgid(NOBODY)
                os.setuid(NOBODY)
        for directory in self.root, *filter(os.path.isdir, self.root.rglob("*")):
            directory.chmod(0o755)
        program = shutil.copy(WAVEPROF, self.root / "waveprof")
        os.chmod(program, 0o755)
        done = subprocess.run([program, "doctor", "--format", "json"], preexec_fn=drop, timeout=60,
                              cwd=self.root, env=environment(**self.variables), capture_output=True)
        self.assertEqual(done.returncode, 1, done.stderr)
        return self.take(done.stdout)

    def test_permission_names_the_group_and_the_command(self):
        group = grp.getgrgid(os.getegid()) if os.geteuid() else next(
            group for group in grp.getgrall() if group.gr_gid not in (0, NOBODY))
        for device in "dev/kfd", "dev/dri/renderD128":
            self.build()
            os.chown(self.root / "m" / device, -1, group.gr_gid)
            (self.root / "m" / device).chmod(0o060)  # which bars its owner too
            self.assertEqual(self.as_a_user(), dict(permissions="broken"))
            self.says("permissions", device, f"sudo usermod -aG {group.gr_name} ",
                      f"--group-add {group.gr_gid}")

    def test_forbidden_gpu_stops_the_runtime_even_if_it_is_hidden(self):
        self.build(card(), card())
        (self.root / "m/dev/dri/renderD129").chmod(0o444)
        self.variables["ROCR_VISIBLE_DEVICES"] = "0"
        self.assertEqual(self.as_a_user(), dict(permissions="broken"))
        self.says("permissions", "renderD129")

    def test_joining_a_group_that_may_not_write_is_not_enough(self):
        (self.root / "m/dev/kfd").chmod(0o444)
        self.assertEqual(self.as_a_user(), dict(permissions="broken"))
        self.says("permissions", "mode 444", "chmod g+rw")

    def test_power_state_matters_from_rdna3_on(self):
        self.build(card("RX 6900 XT"), card("RX 7900 XTX"), card("RX 9070 XT"))
        self.assertEqual(self.faults(), dict(power="doubtful"))
        self.says("power", "node 2 (gfx1100) is auto", "node 3", "echo profile_standard | sudo tee")
        self.assertNotIn("renderD128", self.checks["power"]["remedy"])
        put(self.root / "m" / DRM / "renderD129/device/power_dpm_force_performance_level",
            "profile_standard\n")
        self.assertEqual(self.faults(HIP_VISIBLE_DEVICES="0,1"), {})
        self.says("power", "stable")


class Versions(WithMachine):
    def test_versions_are_compared_as_numbers(self):
        for version, is_old in (("6.0.2-115", True), ("5.10", True), ("6.2.0", False),
                                ("6.10.1", False), ("10.0.0", False)):
            self.build(rocm=version)
            self.assertEqual(self.faults(), dict(rocm="doubtful") if is_old else {})
            self.says("rocm", version)

    def test_unknown_version_is_not_broken(self):
        for text in None, "\x1b[2J", " ":
            self.build(rocm=text)
            self.assertEqual(self.faults(), dict(rocm="doubtful"))
        put(self.root / "m/opt/rocm/.info/version-libs", "6.3.1-48\n")
        self.assertEqual(self.faults(), {})

    def test_collector_tells_both_versions_where_it_offers_to(self):
        self.collector("path/rocprofv3", version="      version: 1.1.0\n system_version: 5.15\n"
                                                 " rocm_version: 7.2.0")
        self.faults()
        self.assertEqual([self.summary[key] for key in ("collector_version", "rocm_version")],
                         ["1.1.0", "7.2.0"])

    def test_old_collectors_are_doubtful_but_for_gfx950(self):
        for name in "rocprofv2", "rocprof":
            self.build(collector=name)
            self.assertEqual(self.faults(), dict(collector="doubtful"))
            self.build(card("MI350X"), collector=name)
            self.assertEqual(self.faults(status=1)["support"], "broken")
            self.says("support", f"{name} does not support gfx950")
        self.build(card("MI350X"), card("MI210"), collector="rocprof")
        self.assertEqual(self.faults()["support"], "doubtful")
        self.build(card("MI350X"), rocm="6.4.1")
        self.assertEqual(self.faults(), dict(support="doubtful"))

    def test_gpu_whose_counters_are_unknown_can_still_be_traced(self):
        self.build(card(gfx_target_version=130000, device_id=1))
        self.assertEqual(self.faults(), dict(support="doubtful"))


class Search(WithMachine):
    def test_order_of_places(self):
        places = ["mine/bin", "path", "m/opt/rocm/bin", "m/opt/rocm/core/bin",
                  "m/opt/rocm/core-10.0/bin", "m/opt/rocm/core-7.14/bin", "m/opt/rocm-10.0.0/bin",
                  "m/opt/rocm-7.10.0/bin", "m/opt/rocm-7.2.0/bin"]
        for place in places:
            self.collector(f"{place}/rocprofv3")
        for place in places:
            self.assertEqual(self.chosen(ROCM_PATH="mine"), f"{place}/rocprofv3")
            (self.root / place / "rocprofv3").chmod(0o644)

    def test_newer_generation_beats_a_nearer_place_and_the_mix_is_told(self):
        self.collector("mine/bin/rocprofv2")
        self.assertEqual(self.faults(ROCM_PATH="mine"), dict(rocm="doubtful"))
        self.assertEqual(self.summary["collector"], "rocprofv3")
        self.says("rocm", "ROCM_PATH is mine")

    def test_rocm_is_that_of_the_collector_behind_a_link(self):
        put(self.root / "other/.info/version", "6.4.3\n")
        (self.root / "path").mkdir()
        (self.root / "path/rocprofv3").symlink_to(self.collector("other/bin/rocprofv3"))
        self.assertEqual((self.chosen(), self.summary["rocm_version"]), ("path/rocprofv3", "6.4.3"))

    def rocm(self, *arguments, faults=(), **variables):
        self.assertEqual(self.faults(*arguments, **variables), dict(faults))
        return self.summary["rocm_path"], self.summary["rocm_version"]

    def test_rocm_of_the_newer_packages_lies_in_core(self):
        self.build(rocm=None, collector=None)
        core = self.root / "m/opt/rocm/core-10.0"
        put(core / ".info/version", "10.0.1\n")
        self.collector(core / "bin/rocprofv3")
        for variables in {}, dict(ROCM_PATH=str(core.parent)):
            self.assertEqual(self.rocm(**variables), (str(core), "10.0.1"))

    def test_rocm_of_pip_is_not_taken_for_that_of_the_system(self):
        wheel = self.wheel()
        (wheel.parent / "_rocm_sdk_devel").mkdir()
        for variables in {}, dict(ROCM_PATH=str(wheel.parent / "_rocm_sdk_devel")):
            self.assertEqual(self.rocm(PATH=str(self.root / "env/bin"), **variables),
                             (str(wheel), "7.13.0"))

    def test_counter_definitions_are_those_of_the_wheel(self):
        path = put(self.wheel() / "share/rocprofiler-sdk/counter_defs.yaml", "[")
        self.assertEqual(self.faults(PATH=str(self.root / "env/bin")), dict(counters="doubtful"))
        self.says("counters", str(path))

    def test_collector_of_another_release_does_not_get_the_version_of_rocm_path(self):
        self.collector("path/rocprofv3", version="rocm_version: 7.10.0")
        put(self.root / "other/.info/version", "7.1.1\n")
        self.assertEqual(self.rocm(ROCM_PATH="other", faults=dict(rocm="doubtful"))[1], "7.10.0")
        self.says("rocm", "unset ROCM_PATH")

    def test_names_of_collectors(self):
        for name in HELP:
            self.collector(f"path/{name}")
        for word, name in dict(zip(HELP, HELP), v3="rocprofv3", v2="rocprofv2", v1="rocprof",
                               **{"rocprofiler-sdk": "rocprofv3"}).items():
            self.assertEqual(self.chosen("--collector", word, ROCPROF="absent"), f"path/{name}")
            self.assertEqual(self.chosen(ROCPROF=word), f"path/{name}")
        self.assertIn("rocprofv2",
                      self.refusal("doctor", "--collector", "v4", status=2, **self.variables))

    def test_generation_goes_by_the_help_and_then_by_the_name(self):
        for name in HELP:
            self.collector("odd place/rocprofv3", like=name)
            self.faults("--collector", "./odd place/rocprofv3")
            self.assertEqual(self.summary["collector"], name)
        self.faults("--collector", self.script("my-rocprofv2.sh", "echo Usage: --plugins; exit 1"))
        self.assertEqual(self.summary["collector"], "rocprofv2")

    def test_named_collector_that_is_absent_is_not_replaced(self):
        for word in "v2", "./absent", "m/opt":
            self.assertEqual(self.faults(status=1, ROCPROF=word), dict(collector="broken"))
            self.says("collector", "ROCPROF asks for")

    def test_collector_that_fails_is_reported_with_its_cause(self):
        for name, body, cause in (
                ("rocprofv3", "echo 'Traceback (most recent call last):\nImportError: yaml' >&2\n"
                              "exit 1", "status 1: ImportError: yaml"),
                ("rocprof", "echo cannot find its library; exit 1", "cannot find its library"),
                ("rocprofv3", "kill -KILL $$", "status 137"),
                ("rocprofv3", f"{shutil.which('yes')}", "printed more than"),
                ("rocprof-compute", "echo usage", "is none of")):
            with self.subTest(cause):
                self.assertEqual(self.faults("--collector", self.script(name, body), status=1),
                                 dict(collector="broken"))
                self.says("collector", cause)
        self.faults("--collector", put(self.root / "rocprofv3", "#!/no/python\n", 0o755), status=1)
        self.says("collector", "interpreter")

    def test_collector_that_hangs_is_killed_with_its_children(self):
        sleep = shutil.which("sleep")
        path = self.script("rocprofv3", f"({sleep} 1; echo >survivor) & {sleep} 50")
        self.faults("--collector", path, status=1, WAVEPROF_HELP_SECONDS="0.2")
        self.says("collector", "--help", "did not finish within 0.2 s")
        time.sleep(1.2)
        self.assertFalse((self.root / "survivor").exists())

    def test_child_that_keeps_the_pipe_open_is_not_waited_for(self):
        path = self.script("rocprofv3", f"{shutil.which('sleep')} 4 & echo --pmc")
        self.assertEqual(self.faults("--collector", path, WAVEPROF_HELP_SECONDS="3"), {})


class PyTorch(WithMachine):
    def torch(self, site, hip="7.0.51831-a3e329ad8", library="libamdhip64.so"):
        put(self.root / site / "torch/version.py", f"cuda = None\nhip: Optional[str] = {hip!r}\n")
        return put(self.root / site / "torch/lib" / library, "")

    def environment(self, at="env [1]", **torch):
        self.library = self.torch(f"{at}/lib/python3.12/site-packages", **torch)
        return self.script(f"{at}/bin/python3", "echo >wrong")

    def test_found_from_the_programs_interpreter_without_running_it(self):
        python = self.environment("env")
        for arguments, variables in (
                ([python], {}),
                (["--", "python3", "-m", "train"], dict(PATH=str(python.parent))),
                ([], dict(PATH=str(python.parent))),
                ([put(self.root / "a", f"#!{python} -u\n", 0o755)], {}),
                ([put(self.root / "b", "#!/usr/bin/env -S python3 -u\n", 0o755)],
                 dict(PATH=str(python.parent))),
                ([put(self.root / "c.py", "import torch\n")], dict(PATH=str(python.parent)))):
            with self.subTest(arguments):
                self.assertEqual(self.faults(*arguments, **variables), dict(pytorch="doubtful"))
                self.says("pytorch", "second ROCm 7.0", str(self.library))

    def test_found_from_the_environment(self):
        self.environment()
        script = self.script("run.sh", "python train.py")
        self.assertEqual(self.faults(script), {})
        for variables in (dict(VIRTUAL_ENV="env [1]"), dict(CONDA_PREFIX="env [1]"),
                          dict(PYTHONPATH="a::env [1]/lib/python3.12/site-packages")):
            self.assertEqual(self.faults(script, **variables), dict(pytorch="doubtful"))

    def test_compiled_program_is_left_alone(self):
        self.environment()
        self.assertEqual(self.faults(WAVEPROF, VIRTUAL_ENV="env [1]"), {})
        self.assertIn("absent", self.refusal("doctor", "absent", **self.variables))

    def test_only_the_torch_that_is_imported_counts(self):
        self.torch("first", hip=None, library="libtorch_cpu.so")
        self.assertEqual(self.faults(self.environment(), PYTHONPATH="first"), {})

    def test_other_release_is_told_to_install_the_matching_one(self):
        self.faults(self.environment(hip="6.2.41133-dd7f95766"))
        self.says("pytorch", "second ROCm 6.2", "whl/rocm7.0")

    def test_newer_rocm_is_not_sent_to_an_index_that_may_not_exist(self):
        self.build(rocm="10.0.0")
        self.faults(self.environment())
        self.says("pytorch", "AMD's build of PyTorch")

    def test_torch_that_loads_a_wheel_of_rocm_needs_the_collector_of_that(self):
        python, wheel = self.environment("env", library="libtorch_hip.so"), self.wheel()
        put(wheel.parent / "torch/_rocm_init.py", "")
        self.assertEqual(self.faults(python), dict(pytorch="doubtful"))
        self.says("pytorch", f"--collector {wheel}/bin/rocprofv3")
        self.assertEqual(self.faults("--collector", wheel / "bin/rocprofv3", python), {})
        self.assertEqual(self.faults(python, PATH=str(python.parent)), {})

    def test_the_remedy_mends_it(self):
        python = self.environment("it's [an] env")
        put(self.root / "m/opt/rocm/lib/libamdhip64.so", "")
        subprocess.run(self.doctor(python).split("\nNext: ")[1], shell=True, check=True)
        self.assertEqual(self.faults(python), {})
