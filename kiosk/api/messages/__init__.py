"""The JSON bodies. Their class names and docstrings are published in the OpenAPI document."""
