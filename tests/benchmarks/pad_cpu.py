"""The reader's share of a core, for a 200 Hz pad on a pty, and how soon a replugged pad is back.

python -m tests.benchmarks.pad_cpu
"""

import queue
import subprocess
import sys
import time

from drivers.emulators.live import EmulatedPad
from drivers.emulators.stu import StuDevice
from drivers.emulators.wacom import Wacom4Device
from drivers.events import Connected
from drivers.reader import PadReader
from drivers.sources import source

SECONDS = 10

# In a process of its own, so that the emulator's time is not counted.
READER = f"""
import sys, time
from drivers.reader import PadReader
from drivers.sources import source

events = []
with PadReader(source(sys.argv[1] or None), events.append):
    print(flush=True)
    time.sleep(2)
    count, cpu_s = len(events), time.process_time()
    time.sleep({SECONDS})
    share = (time.process_time() - cpu_s) / {SECONDS}
    print(f"{{share * 100:.2f}} % of a core, {{(len(events) - count) / {SECONDS}:.0f}} samples/s")
"""


def measure(title, name, meanwhile=lambda: None):
    command = [sys.executable, "-c", READER, name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as reader:
        reader.stdout.readline()
        time.sleep(1)
        meanwhile()
        print(f"{title}: {reader.stdout.read().strip()}")


def slowest_recovery_s():
    """With the longest greeting, and replugged just after the reader has looked."""
    events = queue.SimpleQueue()
    penpartner = Wacom4Device("~#CT-0045R,V1.3-5,")
    with EmulatedPad(penpartner) as pad, PadReader(source(pad.name), events.put):
        events.get()
        pad.unplug()
        events.get()
        pad.plug_in()
        start_s = time.monotonic()
        assert isinstance(events.get(), Connected)
        return time.monotonic() - start_s


def main():
    with EmulatedPad(StuDevice(serial=True)) as pad:
        measure("no pen near the pad", pad.name)
        measure("writing", pad.name, lambda: pad.set_pen(50, 30, touching=True))
        measure("unplugged", pad.name, pad.unplug)
    measure("looking for any pad", "")
    print(f"back after replugging: {slowest_recovery_s():.2f} s")


if __name__ == "__main__":
    main()
