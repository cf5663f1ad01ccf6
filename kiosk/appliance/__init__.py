"""The kiosk as an installed appliance: its installer, its first set-up, and `doctor` and `bench`.

`bundle`, `installer`, `launch`, `preflight` and `rehearsal` are programs. The installer and the
files in systemd/ start them by name, so they must keep their names.
"""
