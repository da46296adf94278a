"""OpenCV's operations on a 720p picture, checked against its own code for the CPU."""

import sys
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from .jobs import job

if not cv2.ocl.useOpenCL():
    sys.exit("OpenCV finds no OpenCL device")
noise = np.random.default_rng(0).integers(0, 256, (45, 80, 3), dtype=np.uint8)
colour = cv2.resize(noise, (1280, 720), interpolation=cv2.INTER_CUBIC)
grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
floats = grey.astype(np.float32) / 255
turn = cv2.getRotationMatrix2D((640, 360), 17, 1.1)


def run(name: str, operation: Callable[..., Any], *inputs: Any, tolerance: float = 0.02) -> None:
    on_device = [cv2.UMat(np.ascontiguousarray(array)) for array in inputs]
    job(name, lambda: operation(*on_device).get(), operation(*inputs), tolerance)


def flow(before: Any, after: Any) -> Any:
    return cv2.calcOpticalFlowFarneback(before, after, None, 0.5, 2, 13, 2, 5, 1.1, 0)


run("to HSV", lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2HSV), colour)
run("Gaussian blur", lambda a: cv2.GaussianBlur(a, (7, 7), 1.5), colour)
run("Sobel", lambda a: cv2.Sobel(a, cv2.CV_32F, 1, 0), grey)
run("resize", lambda a: cv2.resize(a, (1920, 1080)), colour)
run("warp", lambda a: cv2.warpAffine(a, turn, (1280, 720)), colour, tolerance=0.05)
run("dilate", lambda a: cv2.dilate(a, np.ones((5, 5), np.uint8)), grey)
run("median", lambda a: cv2.medianBlur(a, 5), grey)
run("bilateral", lambda a: cv2.bilateralFilter(a, 7, 30, 3), grey)
run("equalise", cv2.equalizeHist, grey)
run("Canny", lambda a: cv2.Canny(a, 30, 90), grey)
run("Harris", lambda a: cv2.cornerHarris(a, 3, 3, 0.04), floats)
run("DFT", lambda a: cv2.dft(a, flags=cv2.DFT_COMPLEX_OUTPUT), floats[:512, :1024], tolerance=1e-4)
# OpenCV's code for the CPU differs this much from its kernels, on every driver.
run("optical flow", flow, grey[:240, :320], grey[1:241, 2:322], tolerance=0.8)
