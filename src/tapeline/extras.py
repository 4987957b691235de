"""Saying which optional libraries a feature lacks."""

from importlib.util import find_spec

from tapeline.errors import TapelineError


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    # By path: Tapeline's name in a package index could be anyone's.
    for module in modules:
        if find_spec(module) is None:
            raise TapelineError(f'{purpose} needs {module}; in Tapeline\'s folder, run pip install ".[{extra}]"')
