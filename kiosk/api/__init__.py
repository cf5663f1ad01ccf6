"""The HTTP API for tills, and the staff page. The rules are the service's."""
