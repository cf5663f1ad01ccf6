"""What each state shows, as plain data for `kiosk.screens` to draw."""
