import os
import pty
import subprocess
import sys

COMPILE_TWO = "from models.compiled import njit; njit(lambda: 1)(); njit(lambda: 2)()"


def test_a_person_is_told_once_of_compiling_and_a_program_never():
    command = [sys.executable, "-c", COMPILE_TWO]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    screen, terminal = pty.openpty()
    subprocess.run(command, stderr=terminal, check=True)
    os.write(terminal, b".")
    assert os.read(screen, 1000).count(b"Compiling") == 1
    os.close(screen)
    os.close(terminal)
