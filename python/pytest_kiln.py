"""With `pytest --kiln-check`, a test fails if the checker finds a fault in one of its launches."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Generator
from pathlib import Path

import pytest

DRIVER = Path(__file__).parent / "pyopencl/.libs/libkiln_opencl.so"
# The workers of pytest-xdist inherit this, so their files lie beside their parent's.
FOLDER = "KILN_INTERNAL_PYTEST_FOLDER"
NAME = "kiln-checker"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kiln", "Kiln's checker of OpenCL kernels")
    group.addoption("--kiln-check", action="store_true", help="fail tests whose kernels are faulty")
    group.addoption("--kiln-kernels", metavar="PATTERNS", help="check only these, as in `a,b*`")
    group.addoption("--kiln-suppressions", metavar="FILE", help="leave out the faults listed here")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may load OpenCL, and the driver reads its variables only then."""
    options = early_config.known_args_namespace
    if not options.kiln_check:
        return
    if FOLDER not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="kiln-pytest-")
        early_config.add_cleanup(folder.cleanup)
        os.environ[FOLDER] = folder.name
    log = Path(os.environ[FOLDER]) / f"{os.getpid()}.jsonl"
    os.environ.update(KILN_CHECK="1", KILN_CHECK_JSON=str(log), KILN_INTERNAL_NO_VERDICT="1")
    if DRIVER.exists():
        os.environ["OCL_ICD_VENDORS"] = str(DRIVER)
    if options.kiln_kernels:
        os.environ["KILN_CHECK_KERNELS"] = options.kiln_kernels
    if options.kiln_suppressions:
        suppressions = Path(options.kiln_suppressions).absolute()
        if not suppressions.is_file():
            raise pytest.UsageError(f"--kiln-suppressions: there is no file `{suppressions}`")
        os.environ["KILN_SUPPRESSIONS"] = str(suppressions)
    early_config.pluginmanager.register(Checker(log), NAME)


class Checker:
    def __init__(self, log: Path) -> None:
        self.log = log
        self.offset = 0
        self.complaints: list[str] = []

    def new_faults(self) -> str:
        """A checked launch has ended, and is in the log, when the call that made it returns."""
        if not self.log.exists():
            return ""
        with self.log.open("rb") as file:
            file.seek(self.offset)
            lines = [line for line in file if line.endswith(b"\n")]
        self.offset += sum(map(len, lines))
        entry = "{file}:{line}: {kind} in kernel `{kernel}`: {message}\n    {source}"
        return "\n".join(dict.fromkeys(entry.format(**json.loads(line)) for line in lines))

    def note_strays(self, when: str) -> None:
        if faults := self.new_faults():
            self.complaints.append(f"launches made {when} had faults:\n{faults}")

    def pytest_collection_finish(self) -> None:
        self.note_strays("while tests were collected")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None]:
        faults = self.new_faults()
        if faults and call.excinfo is None:
            try:
                pytest.fail(faults, pytrace=False)
            except pytest.fail.Exception:
                call.excinfo = pytest.ExceptionInfo.from_current()
        elif faults:
            item.add_report_section(call.when, "faults of kernels", faults)
        yield

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.note_strays("after the last test")
        has_run = session.testscollected and not session.config.option.collectonly
        if has_run and not any(self.log.parent.iterdir()):
            self.complaints.append("no launch was checked: the tests ran no kernel on Kiln's CPU")
        if self.complaints and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for complaint in self.complaints:
            terminalreporter.write_line(f"kiln: {complaint}", red=True)
