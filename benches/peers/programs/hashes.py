"""hashcat's benchmark, which first tests each kernel on a known hash, and fails if that is wrong.

A first call is a whole run, and a warm one is the time for a hash.
"""

import subprocess
import time

from .jobs import report

MODES = {"MD5": 0, "SHA-1": 100, "SHA-256": 1400, "SHA-512": 1700, "WPA": 22000, "bcrypt": 3200}

for name, mode in MODES.items():
    # It would refuse pocl, and take no CPU.
    flags = ["--force", "--opencl-device-types=1", "--machine-readable", "--quiet"]
    start = time.perf_counter()
    output = subprocess.check_output(["hashcat", "-b", f"-m{mode}", *flags], text=True)
    first, rate = time.perf_counter() - start, float(output.strip().rpartition(":")[2])
    report(name, first, 1 / rate, is_right=True)
