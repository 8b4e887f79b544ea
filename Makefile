PYTHON ?= python3
BIN = .venv/bin
DEBIAN_INSTALL = tests/servers/debian-install.sh

.PHONY: demo test test-spark test-wheel lint doc-outputs weights word-lists word-vectors benchmarks
.PRECIOUS: .venv/extra-%

demo: .venv/installed
	$(BIN)/attrudf demo

test: .venv/extra-test
	@$(BIN)/python -m tests.servers
	@command -v chromium >/dev/null || $(DEBIAN_INSTALL) chromium
	@PATH="$$PATH:/usr/sbin" command -v pgbouncer >/dev/null || $(DEBIAN_INSTALL) pgbouncer
	$(BIN)/python -m pytest --ignore=tests/spark

test-spark: .venv/extra-test .venv/extra-spark
	@command -v java >/dev/null || $(DEBIAN_INSTALL) default-jre-headless
	$(BIN)/python -m pytest tests/spark

test-wheel: .venv/extra-test
	$(BIN)/python -m tests.check_wheel

lint: .venv/extra-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

doc-outputs: .venv/extra-test
	$(BIN)/python -m pytest tests/docs --rewrite-outputs

weights: .venv/extra-training
	$(BIN)/python -m training $(if $(CORPUS),--corpus "$(CORPUS)") $(MODELS)

word-lists: .venv/extra-training
	$(BIN)/python -m training.semantic_types.word_lists

word-vectors: .venv/extra-word-vectors
	$(BIN)/python -m training.word_vectors

benchmarks: .venv/extra-test .venv/extra-training .venv/extra-benchmarks
	$(if $(CORPUS),,$(error name the corpus: make benchmarks CORPUS=path))
	$(BIN)/python -m benchmarks "$(CORPUS)"

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/extra-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
