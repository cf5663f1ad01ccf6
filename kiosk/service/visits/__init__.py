"""Visits. Start at `calls.Visits`, which is what the screens, the API and the commands call.

`visit` is the record, and `lifecycle` its states. `tries` records a signature's verdict,
`decisions` staff's, and `learning` keeps a signature as a reference. `claims` is what the receipt
says.
"""
