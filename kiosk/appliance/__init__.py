"""The kiosk as an installed appliance: its installer, watchdog, checks and first set-up."""
