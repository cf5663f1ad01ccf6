"""The worker's start. Its arguments are the descriptors of its socket and of its PDF."""

import socket
import sys

from kiosk.pdf.worker.limits import limit_this_process
from kiosk.pdf.worker.requests import serve

if __name__ == "__main__":
    limit_this_process()
    connection, descriptor = map(int, sys.argv[1:])
    serve(socket.socket(fileno=connection), descriptor)
