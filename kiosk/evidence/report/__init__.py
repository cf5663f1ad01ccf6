"""A period's report as files, and the process in which a running kiosk has them made."""
