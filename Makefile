# `make demo` and `make test` do all of their own set-up. `make help` lists the targets.

PYTHON ?= python3
BOARD ?= icebreaker
SIM ?= icarus
DATA ?= $(DIGITS)
OUT ?= build/$(BOARD)

DIGITS := build/digits.csv
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
READY := $(VENV)/.ready

# The recipes read these from the environment, so that spaces and quotes in them stay text.
export BOARD SIM DATA OUT MODEL TARGET LUTS
TRAINING = $${TARGET:+--target "$$TARGET"} $${LUTS:+--luts "$$LUTS"}
NEEDS := $(READY) $(if $(filter file,$(origin DATA)),$(DIGITS))
ifndef MODEL
MODEL := build/trained.model
TRAINED := trained
endif

.PHONY: help demo trained sim bitstream flash example-hopfield example-signal boards test lint lock

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 18
	@echo 'Variables: DATA, TARGET, LUTS, MODEL, BOARD, SIM, OUT'

demo: $(NEEDS) ## Train, verify and build for BOARD; on scikit-learn's digits unless DATA is given
	$(BIN)/gatewood deploy "$$DATA" --board "$$BOARD" --sim "$$SIM" -o "$$OUT" $(TRAINING)

sim: $(NEEDS) $(TRAINED) ## Check MODEL's core on DATA under SIM; with no MODEL, train one first
	$(BIN)/gatewood sim "$$MODEL" "$$DATA" --sim "$$SIM"

bitstream: $(READY) $(TRAINED) ## Build MODEL for BOARD in OUT; with no MODEL, train one first
	$(BIN)/gatewood bitstream "$$MODEL" --board "$$BOARD" -o "$$OUT"

flash: $(READY) ## Load the build in OUT onto BOARD, and check its answers
	$(BIN)/gatewood flash "$$OUT" --board "$$BOARD"

example-hopfield: $(READY) ## Run the Hopfield example, from pictures to a bitstream
	$(BIN)/python examples/hopfield.py build/hopfield

example-signal: $(READY) ## Run the signal example, from recordings to a bitstream
	$(BIN)/python examples/signal_example.py build/signal

boards: $(READY) ## Build a forest for every board
	$(BIN)/python benchmarks/all_boards.py

test: $(READY) ## Run the tests
	$(BIN)/gatewood tools --fetch
	$(BIN)/python -m pytest -n auto --dist loadfile

lint: $(READY) ## Run ruff and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p gatewood

lock: ## Renew requirements.lock; needs uv
	uv pip compile --universal --python-version 3.11 --extra dev --no-header --no-annotate pyproject.toml -o requirements.lock

# The same data and options give the same model, so it is trained again only when they change.
trained: $(NEEDS)
	@mkdir -p build
	@key="$$BOARD $$TARGET $$LUTS $$(find -L "$$DATA" -type f -exec cksum {} + | sort | cksum)"; \
	[ -f "$$MODEL" ] && [ "$$key" = "$$(cat "$$MODEL.key" 2>/dev/null)" ] || { \
	  $(BIN)/gatewood train aln "$$DATA" --board "$$BOARD" -o "$$MODEL" $(TRAINING) && \
	  printf '%s\n' "$$key" > "$$MODEL.key"; }

$(DIGITS): | $(READY)
	$(BIN)/python examples/digits.py $@

# numba renews a cached kernel when its own file changes, but not when one that it calls does.
$(READY): $(INSTALLED) $(wildcard models/*.py models/*/*.py)
	rm -f models/__pycache__/*.nb[ci] models/*/__pycache__/*.nb[ci]
	touch $@

$(INSTALLED): pyproject.toml requirements.lock
	@echo "Installing the locked Python packages from PyPI into $(VENV): about 410 MB to download."
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@
