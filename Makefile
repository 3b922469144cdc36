# The front door to CMake, pip and the test suites. Each target installs the tools that it lacks.
#
#   make demo                  build the library and run the C example
#   make test                  every suite; each is also a target, listed in SUITES
#   make test-slow             the tests that take minutes and gigabytes
#   make fuzz [SECONDS=600]    each fuzzer for that long; ARGS="-R NAME" picks one
#   make lint                  clang-format, clang-tidy, ruff and mypy
#   make bench [ARGS=...]      the benchmark; ARGS=--help lists its options
#   make bench-sweep           the search for slow shapes, with plots
#   make bench-ascend          the NPU kernels' counts on the model, beside their baselines
#   make install [PREFIX=DIR]  the command, libraries, headers, CMake package and pkg-config files
#   make python                rebuild the Python package into .venv

PREFIX ?= /usr/local
WERROR ?= OFF
SECONDS ?= 600
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

SUITES := test-c test-python test-oldest test-install test-bench test-ascend test-asan test-tsan test-clang test-fuzz
ifeq ($(shell uname -s),Linux)
SUITES += test-pypto
endif
ifeq ($(shell uname -sm),Linux x86_64)
SUITES += test-nehalem test-avx512 test-aarch64
endif
ifneq ($(shell command -v micromamba || command -v python3.14t),)
SUITES += test-free-threaded
endif

COMMA := ,
PYTHON := .venv/bin/python
CTEST := ctest --output-on-failure --no-tests=error -j $(JOBS) --test-dir
STRICT := -DMIDSPAN_TESTS=ON -DMIDSPAN_WERROR=ON -DMIDSPAN_QUICK_SWEEPS=ON -DMIDSPAN_ASSERTIONS=ON
CLANG := -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++
C_FILES = $(shell find include src cli cann python tests bench examples \
    -name '*.[ch]' -o -name '*.cpp' -o -name '*.inc')
export PIP_ROOT_USER_ACTION := ignore
export PIP_DISABLE_PIP_VERSION_CHECK := 1

# $(call configure,NAME,OPTIONS) sets up build/NAME; $(call suite,NAME,OPTIONS) builds and tests it.
configure = cmake -S . -B build/$(1) -G Ninja --log-level=WARNING $(2)
suite = $(call configure,$(1),$(2)) && cmake --build build/$(1) && $(CTEST) build/$(1)

.NOTPARALLEL:
.PHONY: build demo install python test $(SUITES) test-slow lint lint-c lint-python bench bench-sweep bench-ascend
.PHONY: fuzz clean build-tools test-tools fuzz-tools cross-tools

build: build-tools
	$(call configure,release,-DMIDSPAN_EXAMPLES=ON -DMIDSPAN_WERROR=$(WERROR))
	cmake --build build/release --target midspan midspan_static midspan_command demo bench_native

demo: build
	@echo
	@build/release/examples/demo examples/digits.csv

install: build
	cmake --build build/release --target midspan_acl midspan_ge
	cmake --install build/release --prefix "$(PREFIX)"

python: build-tools .venv/ready
	$(PYTHON) -m pip install -q --no-build-isolation --no-deps -C build-dir=build/python \
	    -C cmake.define.MIDSPAN_WERROR=$(WERROR) .

bench: build python
	$(PYTHON) -m bench $(ARGS)

bench-ascend: test-ascend
	@for operator in pdist median; do \
	    echo; build/ascend/tests/ascend/$$operator/ascend_$${operator}_counts 2>&1 | grep '^|'; done

bench-sweep: build python
	$(PYTHON) -m bench sweep distance-sweep $(ARGS)

clean:
	rm -rf build

# ---- Tests ----

test: $(SUITES)

test-c: build test-tools
	$(call suite,release,-DMIDSPAN_TESTS=ON)

test-slow: build test-tools python
	$(call suite,release,-DMIDSPAN_TESTS=ON) -C slow -L slow
	$(PYTHON) -m pytest -qs tests/slow

test-python: python
	$(PYTHON) -m pytest -q -n $(JOBS) --dist worksteal

# A wheel from .venv's Python, with the lowest Python, NumPy, PyTorch and Dask that it declares.
OLDEST := build/oldest/bin/python
test-oldest: build-tools .venv/ready build/oldest/ready
	rm -rf build/wheel
	$(PYTHON) -m pip wheel -q --no-build-isolation --no-deps -C build-dir=build/python \
	    -C cmake.define.MIDSPAN_WERROR=$(WERROR) -w build/wheel .
	$(OLDEST) -m pip install -q --no-deps --force-reinstall build/wheel/*.whl
	$(OLDEST) -m pytest -q tests/versions/test_oldest.py tests/versions/test_references.py

FREE_THREADED := build/free-threaded/bin/python
test-free-threaded: build-tools build/free-threaded/ready
	$(FREE_THREADED) -m pip install -q --no-build-isolation --no-deps \
	    -C build-dir=build/python-free-threaded -C cmake.define.MIDSPAN_WERROR=$(WERROR) .
	$(FREE_THREADED) -m pytest -q tests/versions/test_free_threaded.py

test-install: build-tools .venv/ready
	@.ci/need ccache git
	sh tests/installed/package.sh $(CURDIR)/$(PYTHON)
	sh tests/installed/subproject.sh

# Proves that the benchmark runs and that its results are right; its times are not judged.
test-bench: build python
	$(PYTHON) -m bench cases -k 32x16- --out build/bench-test
	$(PYTHON) -m bench distances distance-sweep --brief -k 'batches|hamming|4000x8-.*k10$$' \
	    --out build/bench-test
	$(PYTHON) -m bench cases patterns overhead fusion pytorch --brief \
	    -k 'median-1000-|-100x16-|256x128' --out build/bench-test
	$(PYTHON) -m bench cliffs cliff-sweep scaling --brief --out build/bench-test \
	    -k '1400x2048|384x128-float32-p9|-(4096x1024|256x256|200000|4x128|16x65536)-.*ties$$'
	$(PYTHON) -m bench statistics --brief -k '4096x1024.*(axis1|-3q)$$' --out build/bench-test
	$(PYTHON) -m bench sliding windows --brief -k '(uint16|float64)-(3x3|11)$$' --out build/bench-test

# The NPU kernels on a strict model of the NPU.
test-ascend: test-tools
	$(call configure,ascend,$(STRICT) -DMIDSPAN_ASCEND=ON -DMIDSPAN_CANN=OFF)
	cmake --build build/ascend --target tests/ascend/all
	$(CTEST) build/ascend -L ascend

# The PyPTO kernel on PyPTO's interpreter.
test-pypto: build-tools .venv/ready build/pypto/ready
	$(PYTHON) -m pytest -q -n $(JOBS) --dist worksteal -o pythonpath=tests/python tests/pypto

test-asan: test-tools
	$(call suite,asan,$(STRICT) -DMIDSPAN_SANITIZE=address$(COMMA)undefined)

test-tsan: test-tools
	$(call configure,tsan,$(STRICT) -DMIDSPAN_SANITIZE=thread)
	cmake --build build/tsan --target test_fork test_pool test_threads test_ge_threads
	$(CTEST) build/tsan -L threads

# One build serves both. Its kernels are as released, and the code around them is instrumented.
FUZZING := $(STRICT) $(CLANG) -DMIDSPAN_FUZZ=ON
test-clang: fuzz-tools
	$(call suite,clang,$(FUZZING)) -LE fuzz

test-fuzz: fuzz-tools
	$(call configure,clang,$(FUZZING))
	cmake --build build/clang --target fuzzers
	$(CTEST) build/clang -L fuzz

fuzz: fuzz-tools
	$(call configure,fuzz,$(FUZZING) -DMIDSPAN_FUZZ_KERNELS=ON -DMIDSPAN_FUZZ_SECONDS=$(SECONDS))
	cmake --build build/fuzz --target fuzzers
	$(CTEST) build/fuzz -C long -L long $(ARGS)

# The ordinary build, on a processor with no AVX: it must choose the portable kernels.
test-nehalem: build test-tools cross-tools
	$(call suite,release,-DMIDSPAN_TESTS=ON) -C nehalem -L nehalem

ifeq ($(shell grep -qs avx512vl /proc/cpuinfo && echo native),native)
# test-c has swept the kernels, provided that the library chose them.
test-avx512: test-c
	build/release/tests/c/runtime/consumer avx512
else
test-avx512: test-tools
	@.ci/need libsimde-dev
	$(call suite,avx512,$(STRICT) -DMIDSPAN_CANN=OFF -DMIDSPAN_EMULATE_AVX512=ON \
	    -DMIDSPAN_EXPECTED_ISA=avx512) -L 'sweep|dispatch'
endif

AARCH64 := $(STRICT) -DMIDSPAN_CANN=OFF --toolchain cmake/aarch64.cmake -DMIDSPAN_EXPECTED_ISA=neon
test-aarch64: cross-tools
	$(call suite,aarch64,$(AARCH64))

# ---- Linters ----

lint: lint-python lint-c

lint-python: python
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m ruff check .
	$(PYTHON) -m mypy
	$(PYTHON) -m mypy.stubtest --concise midspan._core

# clang-tidy reads a kernel once for each instruction set that the build lists.
TIDY = xargs -P $(JOBS) -n 1 clang-tidy --quiet --extra-arg=-fno-caret-diagnostics -p
# op_host cannot be parsed without CANN's headers; Median's entry points are read where tests
# include them.
NOT_ALONE = $(wildcard cann/ops/*/op_host/*.cpp cann/ops/median/op_kernel/*.cpp)
lint-c: test-tools .venv/ready $(if $(filter test-aarch64,$(SUITES)),cross-tools)
	@.ci/need clang clang-format clang-tidy
	@clang-format --dry-run --Werror $(C_FILES)
	$(call configure,lint,$(STRICT) $(CLANG) -DMIDSPAN_EXAMPLES=ON -DMIDSPAN_FUZZ=ON \
	    -DMIDSPAN_ASCEND=ON -DMIDSPAN_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(PYTHON))
	@echo $(filter-out $(NOT_ALONE),$(filter %.c %.cpp,$(C_FILES))) | $(TIDY) build/lint
ifneq ($(filter test-aarch64,$(SUITES)),)
	$(call configure,aarch64,$(AARCH64))
	@echo src/runtime/cpu.c $$(find src -path '*/kernels/*.c') | $(TIDY) build/aarch64
endif

# ---- Tools ----

build-tools:
	@.ci/need build-essential cmake ninja-build

test-tools: build-tools
	@.ci/need libcmocka-dev pkg-config

fuzz-tools: test-tools
	@.ci/need clang libclang-rt-dev

cross-tools: build-tools
	@.ci/need qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross

build/oldest/ready build/free-threaded/ready: build/%/ready: .ci/make-other-venv
	.ci/make-other-venv $*
	touch $@

build/pypto/ready: .ci/make-pypto build/oldest/ready
	.ci/make-pypto
	touch $@

.venv/ready: .ci/requirements.txt
	.ci/make-venv
	touch $@
