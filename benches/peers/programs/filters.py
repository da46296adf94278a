"""ffmpeg's filters on a 720p frame. Each result is checked against ffmpeg's own filter for the CPU.

A first call is a whole run on one frame, and a warm one is what each further frame adds.
"""

import subprocess
import time

import numpy as np

from .jobs import report

SOURCE = "testsrc2=size=1280x720,trim=end_frame=1,format=yuv420p"
FILTERS = {
    "blur": ("avgblur_opencl=sizeX=3:sizeY=3", "avgblur=sizeX=3:sizeY=3"),
    "Sobel": ("sobel_opencl", "sobel"),
    "unsharp": ("unsharp_opencl=lx=5:ly=5:la=1", "unsharp=lx=5:ly=5:la=1"),
    "dilation": ("dilation_opencl", "dilation"),
    "transpose": ("transpose_opencl=dir=clock", "transpose=dir=clock"),
}
FRAMES = 40
MEAN_DIFFERENCE = 1.5
"""The two kinds of filter round differently, and treat edges differently."""


def run(graph: str) -> tuple[bytes, float]:
    device = ["-init_hw_device", "opencl=device", "-filter_hw_device", "device"]
    command = ["ffmpeg", "-nostdin", "-loglevel", "error", *(device if "hwupload" in graph else [])]
    command += ["-filter_complex", f"{SOURCE},{graph}", "-fps_mode", "passthrough"]
    start = time.perf_counter()
    done = subprocess.run([*command, "-f", "rawvideo", "-"], stdout=subprocess.PIPE, check=True)
    return done.stdout, time.perf_counter() - start


def last_frame(operation: str, frames: int) -> tuple[bytes, float]:
    repeated = f"loop={frames - 1}:size=1,hwupload,{operation},hwdownload,format=yuv420p"
    return run(f"{repeated},trim=start_frame={frames - 1}")


for name, (operation, own) in FILTERS.items():
    (_, first), (_, one), (frame, many) = (last_frame(operation, n) for n in (1, 1, 1 + FRAMES))
    result, expected = (np.frombuffer(data, np.uint8).astype(int) for data in (frame, run(own)[0]))
    is_right = bool(np.abs(result - expected).mean() <= MEAN_DIFFERENCE)
    report(name, first, max(many - one, 1e-3) / FRAMES, is_right)
