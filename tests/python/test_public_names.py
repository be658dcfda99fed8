"""The package's names complete, and each function says what its arguments are."""

import inspect
import re
import subprocess
import sys

import pytest

import cryptoguard
from cryptoguard import crypto, settings

PUBLIC = [
    *(getattr(module, name) for module in (cryptoguard, settings) for name in module.__all__),
    *(
        each
        for name, each in vars(crypto).items()
        if not name.startswith("_") and getattr(each, "__module__", "") == crypto.__name__
    ),
]
FUNCTIONS = [each for each in PUBLIC if inspect.isfunction(each)]


def test_every_name_completes_and_exists():
    offered = [name for name in dir(cryptoguard) if not name.startswith("_")]
    assert set(offered) == {*cryptoguard.__all__, "crypto", "datapath", "settings"}
    assert all(getattr(cryptoguard, name) for name in offered)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda each: each.__name__)
def test_a_function_describes_each_of_its_arguments(function):
    """The manual's page on the Python API is made from these."""
    summary, _, rest = (inspect.getdoc(function) or "").partition("\nArgs:\n")
    assert summary
    described = re.findall(r"(?m)^    (\w+): \S", rest.split("\n\n")[0])
    assert described == list(inspect.signature(function).parameters)


def test_what_gem5_imports_needs_only_the_standard_library():
    code = """
import sys
before = set(sys.modules)
from cryptoguard.settings import guard_parameters
import cryptoguard.programs.catalog, cryptoguard.programs.staging
guard_parameters({"guard.scheme": "tree"})
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "cryptoguard\n"
