"""Suits PyTorch to the processor that it trains on."""

import ctypes
import platform
from functools import cache

import cv2
import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


@cache
def fastest_float() -> torch.dtype:
    """bfloat16 where x86 has instructions for it. Emulated, it is slower than float32."""
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def prepare_process() -> None:
    """Have glibc keep freed memory: a step would otherwise spend much of its time faulting the same pages in again."""
    cv2.setNumThreads(1)  # crops are too small to share out
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(_M_MMAP_MAX, 0)
