"""Launch files for kernels of Debian's hashcat-data: find a digest among a list of words."""

import hashlib
import json
import struct
from pathlib import Path
from typing import NamedTuple

from .session import Failure

SOURCES = Path("/usr/share/hashcat/OpenCL")
WORDS = [f"word-{number}".encode() for number in range(64)]
SOUGHT = 41


class Attack(NamedTuple):
    algorithm: str
    mode: str
    byte_order: str
    compared_words: tuple[int, ...]


ATTACKS = [
    Attack("md5", "m00000", "<", (0, 3, 2, 1)),
    Attack("sha256", "m01400", ">", (3, 7, 2, 6)),
]

UNUSED = [
    *("combs_buf", "bfs_buf", "tmps", "hooks", "salt_bufs", "esalt_bufs"),
    *(f"d_extra{number}_buf" for number in range(4)),
    *(f"bitmaps_buf_s{half}_{letter}" for half in "12" for letter in "abcd"),
]


def words_of(data: bytes, byte_order: str = "<") -> list[int]:
    return list(struct.unpack(f"{byte_order}{len(data) // 4}I", data))


def build_options(attack: Attack, digest_words: int) -> list[str]:
    """Those that hashcat gives a CPU device, less the ones that these kernels do not read."""
    macros = {
        "KERNEL_STATIC": 1,
        "INCLUDE_PATH": SOURCES,
        "XM2S(x)": "#x",
        "M2S(x)": "XM2S(x)",
        "VENDOR_ID": 1 << 31,
        "DEVICE_TYPE": 2,
        "LOCAL_MEM_TYPE": 2,
        "VECT_SIZE": 1,
        "DGST_ELEM": digest_words,
        **{f"DGST_R{at}": word for at, word in enumerate(attack.compared_words)},
    }
    return ["-w", *(f"-D{name}={value}" for name, value in macros.items())]


def write_launch_file(attack: Attack, folder: Path) -> Path:
    source = SOURCES / f"{attack.mode}_a0-pure.cl"
    if not source.exists():
        raise Failure(f"{source} is missing: install hashcat-data")
    digest = words_of(hashlib.new(attack.algorithm, WORDS[SOUGHT]).digest(), attack.byte_order)
    words = [n for word in WORDS for n in [*words_of(word.ljust(256, b"\0")), len(word)]]
    arguments = {
        **dict.fromkeys(UNUSED, "null"),
        "pws": f"uint:{words}",
        # One rule, which leaves a word as it is, and one digest.
        "rules_buf": "uint:zeros:1",
        "digests_buf": f"uint:{digest}",
        "kernel_param": f"uint:{[0] * 6 + [1, 1] + [0] * 6 + [len(WORDS), 0]}",
        "plains_buf": "uint:zeros:1",
        "hashes_shown": "zeros:1",
        "d_return_buf": "zeros:1",
    }
    lines = [
        f'source = "{source}"',
        f'kernel = "{attack.mode}_sxx"',
        f"options = {json.dumps(build_options(attack, len(digest)))}",
        f"global = [{len(WORDS)}]",
        f'expect = {{ hashes_shown = "[1]", plains_buf = "uint:{[SOUGHT] + [0] * 7}" }}',
        "[args]",
        *(f'{name} = "{value}"' for name, value in arguments.items()),
    ]
    file = folder / f"{attack.algorithm}.toml"
    file.write_text("\n".join(lines), encoding="utf-8")
    return file
