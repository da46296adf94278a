"""Kernels that loopy generates: a tiled product, and a discontinuous Galerkin derivative."""

import warnings
from typing import Any

import loopy as lp
import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

from .jobs import job

warnings.simplefilter("ignore")
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(0)


def make(domain: str, statement: str) -> Any:
    return lp.make_kernel(domain, statement, lang_version=(2018, 2))


def run(name: str, kernel: Any, expected: Any, **inputs: Any) -> None:
    execute = kernel.executor(context)
    arrays = {name: cl_array.to_device(queue, array) for name, array in inputs.items()}
    job(name, lambda: execute(queue, **arrays)[1][0].get(), expected, 1e-4)


def tiled_product() -> None:
    kernel = make("{[i,j,k]: 0<=i,j,k<512}", "c[i,j] = sum(k, a[i,k]*b[k,j])")
    kernel = lp.split_iname(kernel, "i", 16, outer_tag="g.1", inner_tag="l.1")
    kernel = lp.split_iname(kernel, "j", 16, outer_tag="g.0", inner_tag="l.0")
    kernel = lp.split_iname(kernel, "k", 16)
    for array, tile in (("a", ["i_inner", "k_inner"]), ("b", ["k_inner", "j_inner"])):
        outer = "i_outer,j_outer,k_outer"
        kernel = lp.add_prefetch(
            kernel, array, tile, fetch_outer_inames=outer, default_tag="l.auto"
        )
    a, b = random.random((2, 512, 512), np.float32)
    run("tiled product", kernel, a @ b, a=a, b=b)


def derivative() -> None:
    domain = "{[e,i,j,d]: 0<=e<n and 0<=i,j<20 and 0<=d<3}"
    kernel = make(domain, "o[d,e,i] = sum(j, m[d,i,j]*u[e,j])")
    kernel = lp.split_iname(kernel, "e", 4, outer_tag="g.0", inner_tag="l.1")
    m, u = random.random((3, 20, 20)), random.random((20000, 20))
    expected = np.einsum("dij,ej->dei", m, u)
    run("derivative", lp.tag_inames(kernel, {"i": "l.0"}), expected, m=m, u=u)


tiled_product()
derivative()
