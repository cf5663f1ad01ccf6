"""The checks behind `sigkiosk doctor`."""
