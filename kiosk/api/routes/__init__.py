"""The endpoints. Their names and docstrings are published in the OpenAPI document."""
