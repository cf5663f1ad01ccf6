"""What each state shows: functions from the session to the plain data of `kiosk.flow.view`."""
