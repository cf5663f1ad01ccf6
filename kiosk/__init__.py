"""The application: rules, store, screens and command line."""
