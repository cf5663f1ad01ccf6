"""The kiosk as a state machine: it says what to show, and draws nothing. See `transitions.py`."""
