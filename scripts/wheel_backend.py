"""Builds the wheel `kiln-opencl`, for pip (PEP 517) and for `make dist`.

pip's one setting is `profile`: Cargo's `release` (the default) or `dev`.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VERSION = re.findall(r'^version = "(.*)"', (ROOT / "Cargo.toml").read_text("utf-8"), re.M)[0]
NAME = f"kiln_opencl-{VERSION}"

DRIVER = "libkiln_opencl.so"
# The loader in PyOpenCL's wheel reads this folder's .icd files, and finds their libraries there.
LOADER_FOLDER = "pyopencl/.libs"
PROGRAMS = {
    "kiln": f"{NAME}.data/scripts",
    "kiln-llvm": f"{NAME}.data/scripts",
    "libkiln_layer.so": f"{NAME}.data/data/lib/kiln",
    DRIVER: LOADER_FOLDER,
}

RUNTIMES = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)|ld-linux.*)\.so")
# The oldest manylinux policy that has each version of the C++ library: GLIBCXX_3.4.N.
GLIBC_OF_LIBSTDCXX = {24: 27, 28: 31, 29: 34, 30: 35, 33: 39}


def metadata() -> str:
    readme = (ROOT / "README.md").read_text("utf-8")
    return f"""Metadata-Version: 2.4
Name: kiln-opencl
Version: {VERSION}
Summary: A fast OpenCL driver for CPUs, with its kernel compiler and its command
License-Expression: MIT OR Apache-2.0
Classifier: Operating System :: POSIX :: Linux
Description-Content-Type: text/markdown

{readme}"""


def platform_tag(programs: Iterable[Path]) -> str:
    """The oldest systems that have all that the programs need."""
    needs = subprocess.check_output(["objdump", "-p", *programs], text=True)
    glibc = max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs)), default=None)
    libstdcxx = max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", needs)), default=0)
    policies = [old for newest, old in GLIBC_OF_LIBSTDCXX.items() if libstdcxx <= newest]
    is_portable = all(map(RUNTIMES.match, re.findall(r"NEEDED +(\S+)", needs)))
    if glibc is None or not policies or not is_portable:
        return f"linux_{platform.machine()}"
    return f"manylinux_2_{max(glibc, policies[0])}_{platform.machine()}"


def build_programs(profile: str, folder: Path) -> dict[str, Path]:
    """Stripped copies in `folder`, by their places in the wheel."""
    if not shutil.which("cargo"):
        sys.exit("error: building Kiln takes Rust 1.95 or later, but cargo is not on the PATH")
    command = ["cargo", "build", "--locked", "--workspace", "--profile", profile]
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=False).returncode != 0:
        sys.exit("error: Cargo failed; docs/installing.md lists what Kiln needs, such as LLVM 22")
    built = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / profile.replace("dev", "debug")
    for file in PROGRAMS:
        subprocess.run(["strip", "-o", folder / file, built / file], check=True)
    return {f"{place}/{file}": folder / file for file, place in PROGRAMS.items()}


def record(files: Mapping[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, contents in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
        rows.writerow([name, f"sha256={digest.decode()}", len(contents)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    profile = (config_settings or {}).get("profile", "release")
    with tempfile.TemporaryDirectory() as folder:
        programs = build_programs(profile, Path(folder))
        tag = f"py3-none-{platform_tag(programs.values())}"
        files = {name: path.read_bytes() for name, path in programs.items()}
    info = f"{NAME}.dist-info"
    files[f"{LOADER_FOLDER}/kiln.icd"] = f"{DRIVER}\n".encode()
    files["pytest_kiln.py"] = (ROOT / "python/pytest_kiln.py").read_bytes()
    files[f"{info}/entry_points.txt"] = b"[pytest11]\nkiln = pytest_kiln\n"
    files[f"{info}/METADATA"] = metadata().encode()
    wheel_file = f"Wheel-Version: 1.0\nGenerator: kiln\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files[f"{info}/WHEEL"] = wheel_file.encode()
    for licence in sorted(ROOT.glob("LICENSE-*")):
        files[f"{info}/licenses/{licence.name}"] = licence.read_bytes()
    files[f"{info}/RECORD"] = record(files, f"{info}/RECORD")

    wheel = f"{NAME}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory) / wheel, "w") as archive:
        for name, contents in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in programs else 0o100644) << 16
            effort = 9 if profile == "release" else 1
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED, effort)
    return wheel


def build_sdist(sdist_directory: str, config_settings: Mapping[str, str] | None = None) -> str:
    sdist = f"{NAME}.tar.gz"
    with tempfile.TemporaryDirectory() as folder:
        info = Path(folder) / "PKG-INFO"
        info.write_text(metadata(), "utf-8")
        output = Path(sdist_directory).resolve() / sdist
        flags = [f"--prefix={NAME}/", f"--add-file={info}", f"--output={output}"]
        subprocess.run(["git", "archive", *flags, "HEAD"], cwd=ROOT, check=True)
    return sdist


if __name__ == "__main__":
    print(build_wheel(sys.argv[1], {"profile": sys.argv[2]}))
