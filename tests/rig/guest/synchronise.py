"""Tells the guest's kernel what an NTP client would: the clock is in step."""

import ctypes
import struct

ADJ_MAXERROR, ADJ_STATUS = 0x04, 0x10
timex = ctypes.create_string_buffer(struct.pack("i", ADJ_MAXERROR | ADJ_STATUS), 512)
assert ctypes.CDLL(None).adjtimex(timex) >= 0
