import inspect

import pytest

import tapeline


@pytest.mark.parametrize("name", sorted(set(tapeline.__all__) - {"TapelineError"}))
def test_a_notebook_can_show_each_public_functions_parameters(name):
    assert inspect.signature(getattr(tapeline, name)).parameters
