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
    described = re.findall(r"(?m)^    \**(\w+): \S", rest.split("\n\n")[0])
    assert described == list(inspect.signature(function).parameters)


def test_what_gem5_imports_needs_only_the_standard_library(saved):
    engine = saved('base = "zhang-4p"\nlanes = 2'.encode("utf-16"), "engine.toml")
    code = """
import sys, types
before = set(sys.modules)
from cryptoguard import _core
sys.modules["_m5"] = types.SimpleNamespace(crypto_guard=_core)
from cryptoguard.settings import guard_parameters
import cryptoguard.programs.catalog, cryptoguard.programs.staging
assert guard_parameters({"guard.scheme": "tree", "guard.engine": sys.argv[1]})["lanes"] == 2
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    imported = subprocess.check_output([sys.executable, "-c", code, engine], text=True)
    assert set(imported.split()) == {"cryptoguard", "_m5"}


@pytest.mark.parametrize("name", ["run", "attack", "trace", "sweep"])
def test_a_wrong_keyword_is_not_taken_for_an_option_of_a_trace(name, tmp_path):
    out = {"out": tmp_path / "out"} if name in ("trace", "sweep") else {}
    with pytest.raises(TypeError, match="trace_units"):
        getattr(cryptoguard, name)("crc32", trace_units=64, **out)
