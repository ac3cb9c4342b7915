# `make demo` and `make test` need only Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
BYTECODE := .venv/.bytecode
# The first compiling of the simulator keeps one core busy for a while, so give the other some work.
SIDE_BY_SIDE := --no-print-directory --jobs=2
APT := $(if $(filter 0,$(shell id -u)),,sudo) apt-get -qq -o DPkg::Lock::Timeout=300

.PHONY: demo tour test test-all test-system test-piloted test-vcan safety-coverage mutate lint \
    generate pictures bench trials warm simulator system-tools

demo: $(READY)
	@$(MAKE) $(SIDE_BY_SIDE) tour $(BYTECODE)

tour: $(READY)
	$(BIN)/eel sim $(if $(CI),,--open)

test: $(READY)
	@$(MAKE) $(SIDE_BY_SIDE) simulator $(BYTECODE) safety-coverage
	$(BIN)/pytest -n auto --dist worksteal -m "not (slow or system or piloted or vcan)"

test-all: test test-system test-piloted test-vcan

test-system: warm system-tools .tools/mf4
	$(BIN)/pytest -n auto --dist worksteal -m "slow or system"

# Not in parallel: a page that waits for the processor is rightly taken for a dead pilot.
test-piloted: warm system-tools
	$(BIN)/pytest -m piloted

# On the host's vcan0 and vcan1, else a guest kernel's. Not in parallel: the tests share them.
# QEMU is installed only where User-Mode Linux cannot start.
test-vcan: VCAN := $(BIN)/python tools/vcan.py
test-vcan: warm
	command -v candump && $(VCAN) true || \
	    { $(APT) update && $(APT) install -y can-utils iproute2 kmod && \
	    { $(VCAN) true || $(APT) install -y --no-install-recommends qemu-system-x86; }; }
	$(VCAN) $(BIN)/pytest -m vcan tests/vcan

# Without tests/conftest.py, which imports the simulator.
safety-coverage: $(READY)
	$(BIN)/coverage run -m pytest -q --noconftest -m "not slow" tests/safety
	$(BIN)/coverage report

# Minutes on one core, so not in CI. MODULES="drive/guard.py head/roster.py" picks some.
mutate: $(READY)
	$(BIN)/pip install --quiet --editable '.[mutate]'
	$(BIN)/python tools/mutate.py $(MODULES)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/python tools/check_boards.py

generate: $(READY)
	$(BIN)/python -m tools.generate

pictures: warm system-tools
	PYTHONPATH=tests $(BIN)/python tools/pictures.py

bench: warm system-tools
	PYTHONPATH=tests $(BIN)/python benchmarks/run.py

# SCHEDULER=tcp://HOST:8786 runs them on a Dask cluster.
trials: warm
	PYTHONPATH=tests $(BIN)/python benchmarks/trials.py $(if $(SCHEDULER),--scheduler $(SCHEDULER))

# Compile the simulator and fetch MicroPython once, before parallel tests race to.
simulator: $(READY)
	$(BIN)/python tools/warm.py

warm: $(READY)
	@$(MAKE) $(SIDE_BY_SIDE) simulator $(BYTECODE)

# Debian only: a browser, an Arm emulator, gcc for its plugin, and a 32-bit Arm MicroPython.
system-tools:
	command -v chromium && command -v qemu-arm && command -v gcc && test -d .tools/arm || \
	    { $(APT) update && $(APT) install -y chromium qemu-user gcc libc6-dev debian-archive-keyring git; }
	test -d .tools/arm || tools/arm_root.sh .tools/arm

# The `mf4` extra, which only its own test sees.
.tools/mf4: | $(READY)
	$(BIN)/pip install --quiet --no-compile --target $@ 'python-can[mf4]'

# Making .venv again with another Python would mix the two.
$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@

# Some packages ship files that are not meant to compile.
$(BYTECODE): $(READY)
	$(BIN)/python -m compileall -qq -x '/tests/' .venv/lib host firmware || true
	touch $@
