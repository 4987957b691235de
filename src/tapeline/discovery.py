"""Finding what a package's modules declare, so that a new table, asset, page or command is one new file."""

import importlib
import pkgutil
from types import ModuleType


def modules(package: str) -> list[ModuleType]:
    folder = importlib.import_module(package).__path__
    return [importlib.import_module(f"{package}.{found.name}") for found in pkgutil.iter_modules(folder)]


def declared[T](package: str, kind: type[T]) -> list[T]:
    """Every module-level `kind` in the package, once each, in the order of the modules' names."""
    found = {id(value): value for module in modules(package) for value in vars(module).values()}
    return [value for value in found.values() if isinstance(value, kind)]
