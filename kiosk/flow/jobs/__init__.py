"""The steps of the flow that ask the service. Each runs on the worker thread."""
