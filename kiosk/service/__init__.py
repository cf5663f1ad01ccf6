"""The rules, in one place for the screens, the till API and the command line."""
