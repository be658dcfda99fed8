"""A program written against a release keeps working."""

import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import cryptoguard

NAMES = Path(__file__).parents[1] / "data" / "format-1" / "python-names.txt"
RELEASED = {module: names for module, *names in map(str.split, NAMES.read_text().splitlines()[1:])}


def python(code):
    """In a new interpreter, since what is already imported decides how an import goes."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("path", RELEASED)
def test_a_released_path_gives_todays_own_functions_and_classes(path):
    module = import_module(path)
    assert [name for name in RELEASED[path] if not hasattr(module, name)] == []
    for value in (getattr(module, name) for name in RELEASED[path]):
        if inspect.isfunction(value) or inspect.isclass(value):
            home = sys.modules[value.__module__]
            assert getattr(home, value.__name__) is value
            # A file that ran a second time, under its old name, would make second classes.
            assert Path(home.__file__).with_suffix("").match(home.__name__.replace(".", "/")) or (
                Path(home.__file__).parent.match(home.__name__.replace(".", "/"))
            )


def test_no_module_takes_the_place_of_a_function():
    for path in RELEASED:
        import_module(path)
    assert all(callable(getattr(cryptoguard, name)) for name in cryptoguard.__all__)
    assert callable(cryptoguard.datapath.squarer)


def test_each_form_of_import_finds_a_moved_module():
    assert python("""
import cryptoguard.settings
print(cryptoguard.errors.InputError is cryptoguard.InputError)
print(cryptoguard.settings.values.size("1k"), len(cryptoguard.crypto.sbox()))
from cryptoguard.sweeps import runner, store
print(runner.sweep is cryptoguard.sweep, store.__name__)
import cryptoguard.datapath.gf2 as gf2
print(gf2.__name__)
""") == [
        *("True", "1024", "256", "True"),
        *("cryptoguard.execution.store", "cryptoguard.hardware.datapath.gf2"),
    ]


def test_a_name_that_never_existed_is_refused_as_it_was_written():
    with pytest.raises(ModuleNotFoundError, match=r"cryptoguard\.datapath\.nothing"):
        import_module("cryptoguard.datapath.nothing")
    assert not hasattr(cryptoguard, "nothing")


def test_what_gem5_imports_needs_only_the_standard_library():
    assert python("""
import sys
before = set(sys.modules)
from cryptoguard.settings import guard_parameters
import cryptoguard.programs.catalog, cryptoguard.programs.staging
guard_parameters({"guard.scheme": "tree"})
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
""") == ["cryptoguard"]
