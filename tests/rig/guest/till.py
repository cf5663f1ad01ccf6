"""One call to the kiosk's API, as standard input describes it."""

import json
import sys
import urllib.request
import uuid
from pathlib import Path

order = json.load(sys.stdin)
headers = {"Content-Type": "application/json", "Idempotency-Key": uuid.uuid4().hex}
body = order["body"] and json.dumps(order["body"]).encode()
if order["file"]:
    body = Path(order["file"]).read_bytes()
url = f"http://127.0.0.1:8750{order['path']}"
try:
    answer = urllib.request.urlopen(urllib.request.Request(url, body, headers | order["headers"]))
except urllib.error.HTTPError as refusal:
    sys.exit(f"{refusal}: {refusal.read().decode()}")
print(answer.read().decode())
