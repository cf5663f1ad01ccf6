"""The kiosk as a state machine. It decides what is shown, and knows no screen."""
