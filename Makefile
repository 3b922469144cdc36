# The front door to CMake, pip and the test suites.
#
#   make                       the libraries and the command, in build/release
#   make install [PREFIX=DIR]  those, the headers, the CMake package and the pkg-config files
#   make demo                  build the library and run the C example
#   make test                  C, Python, the command, CANN and the NPU model
#   make test-all              those, and every other suite in SUITES; each is also a target
#   make wheel                 an sdist and a wheel, in dist
#   make python                rebuild the Python package into .venv
#   make test-slow             the tests that take minutes and gigabytes
#   make fuzz [SECONDS=600]    each fuzzer for that long; ARGS="-R NAME" picks one
#   make lint                  clang-format, clang-tidy, ruff and mypy
#   make bench [ARGS=...]      the benchmark; ARGS=--help lists its options
#   make bench-sweep           the search for slow shapes, with plots
#   make bench-ascend          the NPU kernels' counts on the model, beside their baselines
#
# The first two only name the tools that are missing. The others install them, and say so first.

PREFIX ?= /usr/local
WERROR ?= OFF
SECONDS ?= 600
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

SUITES := test-asan test-clang test-fuzz test-tsan test-python-long test-bench
SUITES += test-install test-oldest
ifneq ($(shell command -v micromamba || command -v python3.14t),)
SUITES += test-free-threaded
endif
ifeq ($(shell uname -s),Linux)
SUITES += test-first-release test-pypto test-musl test-macos
endif
ifeq ($(shell uname -sm),Linux x86_64)
SUITES += test-avx512 test-aarch64 test-nehalem
endif

COMMA := ,
PYTHON := .venv/bin/python
NEED := @.ci/need $(if $(filter-out build install clean,$(MAKECMDGOALS)),,--check)
CTEST := ctest --output-on-failure --no-tests=error -j $(JOBS) --test-dir
PYTEST := $(PYTHON) -m pytest -q -n $(JOBS) --dist worksteal
STRICT := -DMIDSPAN_TESTS=ON -DMIDSPAN_WERROR=ON -DMIDSPAN_QUICK_SWEEPS=ON -DMIDSPAN_ASSERTIONS=ON
CLANG := -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++
C_FILES = $(shell find include src cli cann python tests bench examples \
    -name '*.[ch]' -o -name '*.cpp' -o -name '*.inc')
export PIP_ROOT_USER_ACTION := ignore
export PIP_DISABLE_PIP_VERSION_CHECK := 1
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)

# Compiling kernels is most of every build, so the release and all the Python packages share objects
# through ccache. They must agree on the compiler's name, the flags and the depth of the build folder.
export CC
export MIDSPAN_WERROR := $(WERROR)
export CMAKE_C_COMPILER_LAUNCHER ?= $(shell command -v ccache)
export CCACHE_DIR ?= $(CURDIR)/build/ccache
export CCACHE_BASEDIR := $(CURDIR)

# A test build leaves out the kernels that this processor cannot run.
HAS_AVX512 := $(shell grep -qs avx512vl /proc/cpuinfo && echo ON || echo OFF)
RUNNABLE := -DMIDSPAN_AVX512=$(HAS_AVX512)
CHOSEN_ISA = $$(build/release/cli/midspan info | sed -n 's/^isa: //p')

# $(call configure,NAME,OPTIONS) sets up build/NAME, and $(call compile,NAME,TARGETS) builds in it.
# $(call suite,NAME,OPTIONS) does both, and runs the tests.
configure = .ci/quietly cmake -S . -B build/$(1) -G Ninja --no-warn-unused-cli $(2)
compile = .ci/quietly cmake --build build/$(1) --target $(or $(2),all)
suite = $(call configure,$(1),$(2)) && $(call compile,$(1)) && $(CTEST) build/$(1)

.PHONY: build demo install python wheel test test-all test-c test-python test-ascend $(SUITES)
.PHONY: test-free-threaded test-slow fuzz lint lint-c lint-kernels lint-python bench bench-sweep bench-ascend clean
.PHONY: build-tests build-clang build-tools cache-tools test-tools fuzz-tools cross-tools

build: build-tools
	@echo "Building midspan in build/release. The first time takes a minute or two."
	@$(call configure,release,-DMIDSPAN_EXAMPLES=ON -DMIDSPAN_WERROR=$(WERROR))
	@$(call compile,release,midspan midspan_static midspan_command demo bench_native)

demo: build
	@printf 'Running examples/demo.c on examples/digits.csv.\n\n'
	@build/release/examples/demo examples/digits.csv

install: build
	@$(call compile,release,midspan_acl midspan_ge)
	cmake --install build/release --prefix "$(PREFIX)"

python: cache-tools build .venv/ready
	$(PYTHON) -m pip install -q --no-build-isolation --no-deps -C build-dir=build/python .

# The wheel is built from the sdist. On Linux, auditwheel checks it and gives it the oldest manylinux
# tag that this machine's glibc allows.
wheel: cache-tools build build/packaging/ready
	rm -rf build/wheel dist && mkdir -p build/wheel
	TMPDIR="$(CURDIR)/build/wheel" build/packaging/bin/python -m build -q -C build-dir=build/wheel
ifeq ($(shell uname -s),Linux)
	mv dist/*.whl build/wheel
	PATH="$(CURDIR)/build/packaging/bin:$$PATH" auditwheel repair -w dist build/wheel/*.whl
endif

bench: build python
	$(PYTHON) -m bench $(ARGS)

bench-ascend: test-ascend
	@for operator in pdist median; do \
	    echo; build/ascend/tests/ascend/$$operator/ascend_$${operator}_counts 2>&1 | grep '^|'; done

bench-sweep: build python
	$(PYTHON) -m bench sweep distance-sweep $(ARGS)

clean:
	rm -rf build dist

# ---- Tests ----

test: test-c test-python test-ascend

test-all: test $(SUITES)
ifeq ($(filter test-free-threaded,$(SUITES)),)
	@echo "test-free-threaded has not run: it needs micromamba or python3.14t."
endif

build-tests: test-tools build
	$(call configure,release,-DMIDSPAN_TESTS=ON) && $(call compile,release)

# The library, and CANN's interfaces. `ctest --test-dir build/release -R NAME` repeats one test.
test-c: build-tests
	$(CTEST) build/release

# The package, the command and the docs' examples.
test-python: python
	$(PYTEST) -m 'not long'

# The NPU kernels on a strict model of the NPU.
test-ascend: test-tools
	$(call configure,ascend,$(STRICT) -DMIDSPAN_ASCEND=ON -DMIDSPAN_CANN=OFF)
	$(call compile,ascend,tests/ascend/all)
	$(CTEST) build/ascend -L ascend

test-python-long: python
	$(PYTEST) -m long

test-slow: build-tests python
	$(CTEST) build/release -C slow -L slow
	$(PYTHON) -m pytest -qs tests/slow

# Proves that the benchmark runs and that its results are right; its times are not judged.
test-bench: build python
	$(PYTHON) -m bench cases -k 32x16- --out build/bench-test
	$(PYTHON) -m bench distances distance-sweep --brief -k 'batches|hamming|4000x8-.*k10$$' \
	    --out build/bench-test
	$(PYTHON) -m bench cases patterns overhead fusion pytorch --brief \
	    -k 'median-1000-|-100x16-|256x128|small-pdist' --out build/bench-test
	$(PYTHON) -m bench cliffs cliff-sweep scaling --brief --out build/bench-test \
	    -k '1400x2048|384x128-float32-p9|-(4096x1024|256x256|200000|4x128|16x65536)-.*ties$$'
	$(PYTHON) -m bench statistics --brief -k '4096x1024.*(axis1|-3q)$$' --out build/bench-test
	$(PYTHON) -m bench sliding windows --brief -k '(uint16|float64)-(3x3|11)$$' --out build/bench-test

# The PyPTO kernel on PyPTO's interpreter.
test-pypto: .venv/ready build/pypto/ready
	$(PYTEST) -o pythonpath=tests/python tests/pypto

# ---- Packages and other versions ----

# From the wheel with no compiler, from the sdist, from git, and as a CMake subproject.
test-install: wheel
	$(NEED) git
	sh tests/installed/package.sh "$(CURDIR)/build/packaging/bin/python"
	sh tests/installed/subproject.sh

# The wheel, with the lowest Python, NumPy, PyTorch and Dask that it declares.
OLDEST := build/oldest/bin/python
test-oldest: wheel build/oldest/ready
	$(OLDEST) -m pip install -q --no-deps --force-reinstall dist/*.whl
	$(OLDEST) -m pytest -q tests/versions/test_oldest.py tests/versions/test_references.py

FREE_THREADED := build/free-threaded/bin/python
test-free-threaded: cache-tools build build/free-threaded/ready
	$(FREE_THREADED) -m pip install -q --no-build-isolation --no-deps \
	    -C build-dir=build/python-free-threaded .
	$(FREE_THREADED) -m pytest -q tests/versions/test_free_threaded.py

test-first-release: build-tests python
	$(NEED) git
	sh tests/versions/first_release.sh "$(CURDIR)/build/release" "$(CURDIR)/$(PYTHON)"

# ---- Sanitizers and fuzzers ----

test-asan: test-tools
	$(call suite,asan,$(STRICT) $(RUNNABLE) -DMIDSPAN_SANITIZE=address$(COMMA)undefined)

# These tests run only the kernels that the library chooses.
test-tsan: test-tools build
	$(call configure,tsan,$(STRICT) -DMIDSPAN_ONLY_ISA=$(CHOSEN_ISA) -DMIDSPAN_SANITIZE=thread)
	$(call compile,tsan,test_fork test_pool test_threads test_ge_threads)
	$(CTEST) build/tsan -L threads

# One build serves both. Its kernels are as released, and the code around them is instrumented.
FUZZING := $(STRICT) $(RUNNABLE) $(CLANG) -DMIDSPAN_FUZZ=ON
build-clang: fuzz-tools
	$(call configure,clang,$(FUZZING)) && $(call compile,clang)

test-clang: build-clang
	$(CTEST) build/clang -LE fuzz

test-fuzz: build-clang
	$(CTEST) build/clang -L fuzz

fuzz: fuzz-tools
	$(call configure,fuzz,$(FUZZING) -DMIDSPAN_FUZZ_KERNELS=ON -DMIDSPAN_FUZZ_SECONDS=$(SECONDS))
	$(call compile,fuzz,fuzzers)
	$(CTEST) build/fuzz -C long -L long $(ARGS)

# ---- Other processors and systems ----

# The ordinary build, on a processor with no AVX: it must choose the portable kernels.
test-nehalem: build-tests cross-tools
	$(CTEST) build/release -C nehalem -L nehalem

# $(call only,ISA) builds that instruction set's kernels alone, and expects the library to choose them.
only = $(STRICT) -DMIDSPAN_CANN=OFF -DMIDSPAN_ONLY_ISA=$(1) -DMIDSPAN_EXPECTED_ISA=$(1)

ifeq ($(HAS_AVX512),ON)
# test-c has swept the kernels, provided that the library chose them.
test-avx512: test-c
	build/release/tests/c/runtime/consumer avx512
else
# GCC takes minutes to split vectors that are wider than the registers.
test-avx512: test-tools
	$(NEED) clang libsimde-dev
	$(call configure,avx512,$(call only,avx512) $(CLANG) -DMIDSPAN_EMULATE_AVX512=ON)
	$(call compile,avx512,sweeps consumer)
	$(CTEST) build/avx512 -L 'sweep|dispatch'
endif

test-aarch64: cross-tools
	$(call suite,aarch64,$(call only,neon) --toolchain cmake/aarch64.cmake)

# Naming the system makes it a cross build, which needs no cmocka. The command must print the same.
MUSL := -DCMAKE_C_COMPILER=musl-gcc -DCMAKE_SYSTEM_NAME=Linux
test-musl: build
	$(NEED) musl-tools
	$(call suite,musl,$(call only,$(CHOSEN_ISA)) $(MUSL))
	for file in examples/digits.csv tests/fuzz/seeds/text/utf16.txt; do \
	    build/release/cli/midspan pdist $$file -o build/musl/expected.csv && \
	    build/musl/cli/midspan pdist $$file | cmp - build/musl/expected.csv || exit; done

# Compiled and linked, never run, and so not optimised.
test-macos: export PATH := $(CURDIR)/build/zig/ziglang:$(PATH)
test-macos: export ZIG_GLOBAL_CACHE_DIR := $(CURDIR)/build/zig/cache
test-macos: build-tools build/zig/ready
	$(call configure,macos,--toolchain tests/macos/toolchain.cmake -DCMAKE_C_FLAGS_RELEASE=-O0 \
	    -DMIDSPAN_CANN=OFF -DMIDSPAN_WERROR=ON)
	$(call compile,macos)

# ---- Linters ----

lint: lint-c lint-python

lint-python: python
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m ruff check .
	$(PYTHON) -m mypy
	$(PYTHON) -m mypy.stubtest --concise midspan._core

lint-c: lint-kernels .venv/ready
	@clang-format --dry-run --Werror $(C_FILES)
	$(call configure,lint,$(STRICT) $(CLANG) -DMIDSPAN_EXAMPLES=ON -DMIDSPAN_FUZZ=ON \
	    -DMIDSPAN_ASCEND=ON -DMIDSPAN_PYTHON=ON -DPython_EXECUTABLE="$(CURDIR)/$(PYTHON)")
	@echo $(filter-out $(NOT_ALONE) $(KERNELS) $(VECTOR_TESTS),$(filter %.c %.cpp,$(C_FILES))) | \
	    $(TIDY) build/lint

TIDY = xargs -P $(JOBS) -n 1 clang-tidy --quiet --extra-arg=-fno-caret-diagnostics -p
KERNELS = $(shell find src -path '*/kernels/*.c')
VECTOR_TESTS := tests/c/simd/keys.c tests/c/simd/real.c
# op_host cannot be parsed without CANN's headers; Median's entry points are read where tests
# include them.
NOT_ALONE = $(wildcard cann/ops/*/op_host/*.cpp cann/ops/median/op_kernel/*.cpp)

# $(call tidy-kernels,ISA,PATTERNS,OPTIONS) reads the matching kernels, and that set's vector layer.
tidy-kernels = $(call configure,lint-$(1),$(call only,$(1)) $(3)) && \
    echo $(filter $(2),$(KERNELS)) $(VECTOR_TESTS) src/runtime/cpu.c | $(TIDY) build/lint-$(1)

# Each engine is read in each type and on each instruction set, but not in each combination.
lint-kernels: test-tools $(if $(filter test-aarch64,$(SUITES)),cross-tools)
	$(NEED) clang clang-format clang-tidy
ifeq ($(filter test-aarch64,$(SUITES)),)
	$(call tidy-kernels,portable,%,$(CLANG))
else
	@$(call tidy-kernels,portable,%float64.c %keys64.c,$(CLANG))
	@$(call tidy-kernels,avx2,%float32.c %keys16.c %digits.c,$(CLANG))
	@$(call tidy-kernels,avx512,%float32.c %keys8.c,$(CLANG))
	@$(call tidy-kernels,neon,%float32.c %keys32.c,--toolchain cmake/aarch64.cmake)
endif

# ---- Tools ----

build-tools:
	$(NEED) build-essential cmake ninja-build

cache-tools: build-tools
	$(NEED) ccache

test-tools: cache-tools
	$(NEED) libcmocka-dev pkg-config

fuzz-tools: test-tools
	$(NEED) clang libclang-rt-dev

cross-tools: build-tools
	$(NEED) qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross

build/oldest/ready build/free-threaded/ready build/packaging/ready: build/%/ready: .ci/make-other-venv
	@.ci/make-other-venv $*
	@touch $@

build/zig/ready: build/packaging/ready
	@echo "Installing ziglang from PyPI in build/zig"
	@build/packaging/bin/python -m pip install -q --no-compile -U -t build/zig 'ziglang~=0.17.0'
	@touch $@

build/pypto/ready: .ci/make-pypto build/oldest/ready | build-tools
	@.ci/make-pypto
	@touch $@

.venv/ready: .ci/requirements.txt
	@.ci/make-venv
	@touch $@
