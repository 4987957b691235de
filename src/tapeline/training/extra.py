"""The optional libraries behind every student but the linear one."""

from importlib.util import find_spec

from tapeline.errors import TapelineError


def require_extra(purpose: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise TapelineError(f"{purpose} needs {module}; install Tapeline with its extra, as tapeline[neural]")
