"""The share of a core that the reader takes, for a 200 Hz pad on a pty and while it waits.

python -m tests.benchmarks.pad_cpu
"""

import subprocess
import sys
import time

from drivers.emulators.live import EmulatedPad
from drivers.emulators.stu import StuDevice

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


def main():
    with EmulatedPad(StuDevice(serial=True)) as pad:
        measure("no pen near the pad", pad.name)
        measure("writing", pad.name, lambda: pad.set_pen(50, 30, touching=True))
        measure("unplugged", pad.name, pad.unplug)
    measure("looking for any pad", "")


if __name__ == "__main__":
    main()
