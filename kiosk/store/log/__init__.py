"""The signed log of events. `log.py` opens with how it works."""
