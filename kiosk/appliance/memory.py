"""Keeps a process's keys and ink out of swap, which on a Pi is a file on the card."""

import ctypes
import resource
from contextlib import suppress

_MCL_CURRENT, _MCL_FUTURE, _MCL_ONFAULT = 1, 2, 4


def keep_out_of_swap() -> None:
    """Root and our units may lift the limit on locked memory. Nobody else can open the store."""
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (resource.RLIM_INFINITY,) * 2)
        ctypes.CDLL(None).mlockall(_MCL_CURRENT | _MCL_FUTURE | _MCL_ONFAULT)
