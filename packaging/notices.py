"""Prints the notices of the code that the release's binaries hold. Takes the tools' prefix."""

import json
import sys
from pathlib import Path

# By conda-forge's name: what it is, and what to say where the package has no licence file.
PACKAGES = {
    "libsqlite": ("SQLite, in lib/waveprof/libsqlite3.so.0", "SQLite is in the public domain."),
    "libzlib": ("zlib, in lib/waveprof/libz.so.1", None),
    "isa-l": ("ISA-L, in lib/waveprof/libisal.so.2", None),
    "zstd": ("Zstandard, in lib/waveprof/libzstd.so.1", None),
    "yaml": ("LibYAML, in lib/waveprof/libyaml-0.so.2", None),
    "libutf8proc": ("utf8proc, in lib/waveprof/libutf8proc.so.3", None),
    "libxcrypt": ("libxcrypt, in lib/waveprof/libcrypt.so.2", None),
    "opencl-headers": ("the OpenCL headers of the Khronos Group, used in compiling", None),
    "libgcc-devel_linux-64": ("GCC's runtime routines, linked in",
                              "The GCC Runtime Library Exception allows this under any terms."),
}
# By Debian's name.
ARCHIVES = {
    "libncurses-dev": "ncurses, linked in\nLicence: X11",
    "libiberty-dev": "The demangler of GNU libiberty (cp-demangle.c), linked in\n"
                     "Licence: GPL 2 or later, with unlimited permission to link its compiled\n"
                     "form into other programs and to distribute those. Its package says:",
}


def section(title: str, text: str) -> str:
    return f"\n{'=' * 80}\n{title}\n\n{text.strip()}\n"


def notice(tools: Path, name: str) -> str:
    what, instead = PACKAGES[name]
    (record,) = (tools / "conda-meta").glob(f"{name}-[0-9]*.json")
    package = json.loads(record.read_text())
    files = sorted(Path(package["extracted_package_dir"], "info/licenses").rglob("*"))
    licences = [file.read_text(errors="replace") for file in files if file.is_file()]
    text = "\n".join(licences) or instead
    if not text:
        sys.exit(f"The package {name} has no licence file; is micromamba's cache cleared?")
    return section(f"{what}\nVersion {package['version']}; licence: {package['license']}", text)


def main() -> None:
    print("waveprof's binaries hold or come with the following, each under its own terms.")
    print("In the wheel, lib/ is in the Python package. The libraries that libwaveprof loads have\n"
          "other names there, as in libwaveprof_z.so.1, and their symbols have a prefix.")
    print("".join(notice(Path(sys.argv[1]), name) for name in PACKAGES), end="")
    for name, title in ARCHIVES.items():
        print(section(title, Path("/usr/share/doc", name, "copyright").read_text()), end="")


if __name__ == "__main__":
    main()
