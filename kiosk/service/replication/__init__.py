"""The service's side of a fleet. `replica.Replica` is all that `kiosk.fleet` may call."""
