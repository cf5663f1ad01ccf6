"""One call to the till API, as standard input describes it."""

import json
import sys
import urllib.request
import uuid
from pathlib import Path

order = json.load(sys.stdin)
headers = {
    "Authorization": f"Bearer {order['token']}",
    "Content-Type": "application/json",
    "Idempotency-Key": uuid.uuid4().hex,
}
body = order["body"] and json.dumps(order["body"]).encode()
if order["pdf"]:
    body, headers["Content-Type"] = Path(order["pdf"]).read_bytes(), "application/pdf"
request = urllib.request.Request(f"http://127.0.0.1:8750{order['path']}", body, headers)
print(urllib.request.urlopen(request).read().decode())
