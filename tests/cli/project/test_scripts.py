"""The scripts install exactly what is missing. Every program that they can reach here is a mock."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[3] / "scripts"
BASH = shutil.which("bash")
TOOLS = "cmake make python3 clang-format clang-tidy shellcheck flake8 mypy".split()
BUILD_HEADERS = ["zlib.h", "zstd.h", "yaml.h", "libiberty/demangle.h"]
APT_INSTALL = "apt-get install -y --no-install-recommends"

# Fails on what the file `absent` lists: a header in its input, or an option.
COMPILER = """
read -r source
while read -r absent; do
    [[ $source == *"<$absent>" || $1 == "$absent"* ]] && exit 1
done <"$MACHINE/absent"
exit 0
"""

# Installing puts everything back, unless the file `broken` exists.
MANAGER = """
if [[ $* == *repolist* ]]; then
    echo "$(<"$MACHINE/repositories")"
    exit
fi
echo "${0##*/} $*" >>"$MACHINE/log"
[[ $* == *install* && ! -e $MACHINE/broken ]] || exit 1
: >"$MACHINE/absent"
for tool in "$MACHINE"/removed/*; do
    [[ ! -e $tool ]] || mv "$tool" "$MACHINE/bin"
done
"""


class Machine:
    """A directory that stands for a machine with the named things missing."""

    def __init__(self, test, manager, missing=(), uid=0, repositories=""):
        scratch = tempfile.TemporaryDirectory()
        test.addCleanup(scratch.cleanup)
        self.path = Path(scratch.name)
        (self.path / "bin").mkdir()
        (self.path / "removed").mkdir()
        (self.path / "log").touch()
        (self.path / "repositories").write_text(repositories)
        # As on Debian, demangle.h is only found under libiberty/.
        self.set_absent("demangle.h", *missing)
        for name in ("dirname", "mv", "nproc"):
            (self.path / "bin" / name).symlink_to(shutil.which(name))
        programs = {**dict.fromkeys(TOOLS, ""), "cc": COMPILER, "id": f"echo {uid}"}
        if manager:
            programs.update({manager: MANAGER, "sudo": MANAGER})
        for name, body in programs.items():
            program = self.path / ("removed" if name in missing else "bin") / name
            program.write_text(f"#!{BASH}\n{body}\n")
            program.chmod(0o755)

    def set_absent(self, *names):
        (self.path / "absent").write_text("".join(f"{name}\n" for name in names))

    def bash(self, *words, **environment):
        environment.update(PATH=str(self.path / "bin"), MACHINE=str(self.path))
        return subprocess.run([BASH, *map(str, words)], env=environment, cwd=self.path, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=60)

    def build(self, **environment):
        return self.bash(SCRIPTS / "build", **environment)

    def require_everything(self):
        return self.bash("-euc", 'source "$0"; require_packages build python test lint',
                         SCRIPTS / "packages.sh")

    def commands(self):
        return (self.path / "log").read_text().splitlines()


class Packages(unittest.TestCase):
    def assert_installs(self, machine, done, *commands):
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stdout, "")
        self.assertEqual(machine.commands(), list(commands))

    def assert_refuses(self, done, text):
        self.assertEqual(done.returncode, 1)
        self.assertIn(text, done.stderr)

    def test_nothing_is_run_or_said_when_nothing_is_missing(self):
        for manager in ("apt-get", "dnf", "zypper", None):
            with self.subTest(manager):
                machine = Machine(self, manager, uid=1000)
                for done in (machine.build(), machine.require_everything()):
                    self.assert_installs(machine, done)
                    self.assertEqual(done.stderr, "")

    def test_only_what_is_missing_is_installed(self):
        machine = Machine(self, "apt-get", ["cmake", "yaml.h"])
        self.assert_installs(machine, machine.build(),
                             "apt-get update", f"{APT_INSTALL} cmake libyaml-dev")

    def test_a_build_does_without_the_test_tools(self):
        machine = Machine(self, "apt-get", ["cmocka.h", "python3", "clang-tidy", "-fsanitize"])
        self.assert_installs(machine, machine.build())

    def test_a_build_gets_ncurses_if_it_can_and_otherwise_does_without(self):
        headers = ["ncursesw/curses.h", "curses.h"]
        machine = Machine(self, "apt-get", headers)
        self.assert_installs(machine, machine.build(),
                             "apt-get update", f"{APT_INSTALL} libncurses-dev")
        machine = Machine(self, "dnf", headers, uid=1000)
        done = machine.build()
        self.assert_installs(machine, done)
        self.assertIn("without the terminal UI", done.stderr)

    def test_each_manager_gets_its_own_names_once(self):
        expected = {
            "apt-get": ["apt-get update",
                        f"{APT_INSTALL} gcc libc6-dev cmake make zlib1g-dev libisal-dev "
                        "libzstd-dev "
                        "libyaml-dev libutf8proc-dev libcrypt-dev libsqlite3-dev libiberty-dev "
                        "opencl-c-headers python3 "
                        "libcmocka-dev clang-format clang-tidy shellcheck flake8 mypy"],
            "dnf": ["dnf install -y gcc glibc-devel cmake make zlib-devel isa-l-devel "
                    "libzstd-devel "
                    "libyaml-devel utf8proc-devel libxcrypt-devel sqlite-devel binutils-devel "
                    "opencl-headers python3 "
                    "libcmocka-devel libasan libubsan clang-tools-extra ShellCheck "
                    "python3-flake8 python3-mypy"],
            "zypper": ["zypper --non-interactive install --no-recommends gcc glibc-devel cmake "
                       "make zlib-devel libisal-devel libzstd-devel libyaml-devel utf8proc-devel "
                       "libxcrypt-devel sqlite3-devel binutils-devel "
                       "opencl-headers python3 libcmocka-devel clang-tools ShellCheck "
                       "python3-flake8 python3-mypy"],
        }
        for manager, commands in expected.items():
            with self.subTest(manager):
                machine = Machine(self, manager, ["cc", *TOOLS])
                self.assert_installs(machine, machine.require_everything(), *commands)

    def test_sanitizer_runtimes_are_probed_apart_from_the_compiler(self):
        machine = Machine(self, "dnf", ["-fsanitize"])
        self.assert_installs(machine, machine.require_everything(),
                             "dnf install -y libasan libubsan")

    def test_demangle_h_may_lie_outside_a_libiberty_folder(self):
        machine = Machine(self, "dnf")
        machine.set_absent("libiberty/demangle.h")
        self.assert_installs(machine, machine.build())

    def test_a_library_from_a_module_is_enough(self):
        machine = Machine(self, "dnf", ["yaml.h"], uid=1000)
        (machine.path / "include").mkdir()
        (machine.path / "include" / "yaml.h").touch()
        self.assert_installs(machine, machine.build(CMAKE_PREFIX_PATH=f"/none:{machine.path}"))

    def test_dnf_enables_the_builder_repository_under_any_of_its_names(self):
        for name in ("crb", "powertools", "PowerTools", "ol9_codeready_builder",
                     "codeready-builder-for-rhel-9-x86_64-rpms"):
            with self.subTest(name):
                listing = ("repo id  repo name  status\nbaseos  BaseOS  enabled\n"
                           "codeready-builder-for-rhel-9-x86_64-debug-rpms  Debug  disabled\n"
                           f"{name}  Builder  disabled\n")
                machine = Machine(self, "dnf", ["yaml.h"], repositories=listing)
                self.assert_installs(machine, machine.build(),
                                     f"dnf install -y --enablerepo={name} libyaml-devel")

    def test_without_root_the_command_is_printed_and_not_run(self):
        expected = {
            "apt-get": f"{APT_INSTALL} zlib1g-dev libzstd-dev libyaml-dev libiberty-dev",
            "dnf": "dnf install -y zlib-devel libzstd-devel libyaml-devel binutils-devel",
            "zypper": "zypper --non-interactive install --no-recommends "
                      "zlib-devel libzstd-devel libyaml-devel binutils-devel",
        }
        for manager, command in expected.items():
            with self.subTest(manager):
                machine = Machine(self, manager, BUILD_HEADERS, uid=1000)
                self.assert_refuses(machine.build(), f"    sudo {command}\n")
                self.assertEqual(machine.commands(), [])

    def test_an_unknown_system_is_told_what_is_missing(self):
        self.assert_refuses(Machine(self, None, ["zstd.h"]).build(), "packages: libzstd-dev\n")

    def test_a_failed_installation_names_what_is_still_missing(self):
        machine = Machine(self, "dnf", ["shellcheck"])
        (machine.path / "broken").touch()
        done = machine.require_everything()
        self.assert_refuses(done, "dnf did not provide: ShellCheck\n")
        self.assertIn("EPEL", done.stderr)

    def test_a_failed_build_shows_its_output(self):
        machine = Machine(self, "apt-get")
        (machine.path / "bin" / "cmake").write_text(f"#!{BASH}\necho no space left\nexit 2\n")
        self.assert_refuses(machine.build(), "no space left")


if __name__ == "__main__":
    unittest.main()


class Fuzzing(unittest.TestCase):
    def test_the_script_knows_every_target(self):
        usage = subprocess.run([SCRIPTS / "fuzz", "?"], capture_output=True, text=True).stderr
        named = usage.partition("The targets are:")[2].split()
        self.assertEqual({f"fuzz_{name.partition('-')[0]}" for name in named},
                         {path.stem for path in SCRIPTS.parent.glob("fuzz/fuzz_*.c")})
