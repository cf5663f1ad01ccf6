"""A till, on http.client, whose own time is small beside the server's."""

import http.client
import json
import uuid

SALE = {"amount": "42.50", "currency": "EUR", "text": "Three books"}


class Till:
    def __init__(self, port, token):
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def hang_up(self):
        """Call it after a pause, in which the server may have done so."""
        self._connection.close()

    def send(self, path, body=None, key=None):
        headers = self.headers | {"Idempotency-Key": key or uuid.uuid4().hex}
        if isinstance(body, bytes):
            content, headers["Content-Type"] = body, "application/pdf"
        else:
            content = None if body is None else json.dumps(body).encode()
        self._connection.request("POST" if content else "GET", path, content, headers)

    def receive(self):
        response = self._connection.getresponse()
        content = response.read()
        assert response.status < 300, content
        return json.loads(content) if content.startswith(b"{") else content

    def call(self, *call):
        self.send(*call)
        return self.receive()

    def create(self, signer, **more):
        request = self.call("/v1/requests", {**SALE, "signer": signer, **more})
        return f"/v1/requests/{request['id']}"
