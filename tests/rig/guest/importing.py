"""Imports every library of this release, and prints how many there are."""

import importlib
import importlib.metadata

import psycopg  # noqa: F401  Its binary half refuses to load before it.

libraries = set()
for package, names in importlib.metadata.packages_distributions().items():
    if package.isidentifier() and package != "__pycache__":
        importlib.import_module(package)
        libraries.update(names)
assert len(libraries) == len([*importlib.metadata.distributions()])
print(len(libraries - {"sigkiosk"}))
