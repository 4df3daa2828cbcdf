# Each target first installs what it lacks, from the lists in scripts/requirements.

BIN := .venv/bin
ON_CLUSTER := $(BIN)/python -m scripts.cluster run
CTEST := ctest --output-on-failure --parallel $(shell nproc) --test-dir
CXX_FILES = $(shell find src tests -name '*.cpp' -o -name '*.hpp')

.PHONY: all install package demo test test-long sanitize fuzz lint format bench redis-up redis-down cluster-up cluster-down clean test-programs
.NOTPARALLEL:

all:
	@scripts/install build
	@test -f build/build.ninja || cmake --preset release -DHYMET_TESTS=OFF
	cmake --build build --target hymet

PREFIX ?= /usr/local
install: all
	DESTDIR='$(DESTDIR)' cmake --install build --strip --prefix '$(PREFIX)'

# Makes build/hymet_VERSION_ARCHITECTURE.deb.
package: all
	@scripts/install package
	cpack --config build/CPackConfig.cmake -B build

demo: all
	build/hymet demo

test-programs:
	@scripts/install build test cluster
	cmake --preset release -DHYMET_TESTS=ON
	cmake --build build --target hymet unit_tests

test: test-programs
	$(ON_CLUSTER) -- sh -c '$(CTEST) build && $(BIN)/pytest tests/e2e'

# A few files to a cluster, since one small HBase holds only some hundreds of tables.
test-long: test-programs
	ls tests/e2e/test_*.py | xargs -n 4 $(ON_CLUSTER) -- $(BIN)/pytest --long --everywhere
	$(ON_CLUSTER) --index elasticsearch-8 -- $(BIN)/pytest tests/e2e/test_cluster_index.py
	$(ON_CLUSTER) --index opensearch-2 -- $(BIN)/pytest tests/e2e/test_cluster_index.py

SANITIZERS ?= address thread
sanitize:
	@scripts/install build test cluster sanitize
	set -e; for kind in $(SANITIZERS); do \
	  cmake --preset $$kind; \
	  cmake --build build/$$kind --target hymet unit_tests; \
	  $(ON_CLUSTER) -- scripts/sanitize $$kind; \
	done

FUZZ_SECONDS ?= 60
fuzz:
	@scripts/install build test sanitize
	cmake --preset address
	cmake --build build/address --target fuzzer
	scripts/fuzz $(FUZZ_SECONDS)

lint: test-programs
	@scripts/install lint
	@clang-format-19 --dry-run --Werror $(CXX_FILES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	npm --prefix web run --silent lint
	$(BIN)/python scripts/type_names.py
	$(BIN)/python scripts/tidy.py build

format:
	@scripts/install lint
	@clang-format-19 -i $(CXX_FILES)
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format
	npm --prefix web run --silent format

# For example: make bench ARGS='--rows 500000 --files 5000'
bench: all
	@scripts/install bench cluster
	$(BIN)/python -m bench $(ARGS)

# deploy/redis on loopback, with its data in build/redis.
redis-up:
	@scripts/install redis
	@/usr/bin/python3 -m scripts.redis_layout up

redis-down:
	@test ! -d build/redis || /usr/bin/python3 -m scripts.redis_layout down

# HDFS, HBase, a search server and Redis on loopback, with their data in build/cluster.
# For example: make cluster-up ARGS='--index opensearch-2'
cluster-up:
	@scripts/install cluster redis
	@/usr/bin/python3 -m scripts.cluster up --sync-on-close --full-jit $(ARGS)

cluster-down:
	@test ! -d build/cluster || /usr/bin/python3 -m scripts.cluster down

clean: redis-down
	@test ! -d build/cluster || /usr/bin/python3 -m scripts.cluster remove
	rm -rf build
