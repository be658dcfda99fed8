PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# Python compiles the few modules that it uses, as it imports them.
PIP_FLAGS := --quiet --disable-pip-version-check --no-compile

SOURCES := pyproject.toml CMakeLists.txt \
	$(shell find analysis configs src workloads -type f -not -name '*.pyc')
C_CODE := $(shell find analysis examples src tests workloads -name '*.cc' -o -name '*.hh' -o -name '*.[ch]')

.PHONY: reproduce test test-cpp test-python sanitize docs lint format clean

reproduce: $(VENV)/installed
	$(BIN)/cryptoguard reproduce --out out

test: test-cpp test-python

test-python: $(VENV)/installed $(VENV)/tools
	$(BIN)/pytest

test-cpp: $(VENV)/tools
	$(call cpp_tests,build/tests,-O1)

# The core and the built-in back end, under ASan and UBSan.
sanitize: $(VENV)/tools
	$(call cpp_tests,build/sanitize,-O1 -g1 -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)

define cpp_tests
	PATH="$(CURDIR)/$(BIN):$$PATH" cmake -S . -B $(1) -G Ninja --log-level=WARNING \
		-DCRYPTOGUARD_TESTS=ON -DPython_EXECUTABLE="$(CURDIR)/$(BIN)/python" -DCMAKE_CXX_FLAGS="$(2)"
	$(BIN)/cmake --build $(1)
	$(1)/tests/cpp/core_tests
endef

docs: $(VENV)/installed $(VENV)/tools
	$(BIN)/python docs/generate.py
	$(BIN)/sphinx-build --quiet --fail-on-warning --keep-going docs build/site

lint: $(VENV)/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(C_CODE)
	$(BIN)/mypy
	PYTHONPATH=analysis $(BIN)/lint-imports --no-cache

format: $(VENV)/tools
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(C_CODE)

clean:
	rm -rf $(VENV) build

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit("CryptoGuard needs Python 3.11 or later; set PYTHON" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install $(PIP_FLAGS) .
	touch $@

$(VENV)/tools: pyproject.toml | $(VENV)/installed
	$(BIN)/pip install $(PIP_FLAGS) $$($(BIN)/python -c \
		'import tomllib; x = tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]; print(*x["dev"], *x["cluster"], *x["docs"], *x["studies"])')
	touch $@
