"""The PyPTO kernel on PyPTO's interpreter. PyPTO only logs a mismatch, and lets NaN pass for any
value, so its results are read from its files and judged here."""

import csv
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import reference

ROOT = Path(__file__).parents[2]
SOURCE = (ROOT / "cann/ops/pdist/op_kernel/pdist.py").read_text()

INF, NAN = np.inf, np.nan
POWERS = [0, 0.5, 1, 2, 3, INF]
TOLERANCES = {np.float32: 1e-4, np.float16: 1e-3}
each_type = pytest.mark.parametrize("dtype", TOLERANCES)
each_power = pytest.mark.parametrize("p", POWERS)


@pytest.fixture(scope="session")
def interpreter():
    command = [
        ROOT / "build/oldest/bin/python",
        Path(__file__).with_name("interpret.py"),
        ROOT / "build/pypto/libtile_fwk_calculator.so",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        yield it


class Trial:
    def __init__(self, interpreter, folder):
        self.interpreter, self.folder, self.source = interpreter, folder, SOURCE

    def spoil(self, right, wrong):
        assert self.source.count(right) == 1
        self.source = self.source.replace(right, wrong)

    def run(self, action, x, p, wanted=()):
        shutil.rmtree(self.folder)
        self.folder.mkdir()
        (self.folder / "pdist.py").write_text(self.source)
        np.save(self.folder / "x.npy", x)
        np.save(self.folder / "wanted.npy", wanted)
        print(action, p, self.folder, file=self.interpreter.stdin, flush=True)
        if self.interpreter.stdout.readline() != "0\n":
            logs = "".join(log.read_text() for log in self.folder.glob("debug/plog/*"))
            errors = [line for line in logs.splitlines() if line.startswith("[ERROR")]
            raise RuntimeError("\n".join([*errors, (self.folder / "printed.txt").read_text()]))

    def check(self, x, p):
        exact = reference.pdist(x, p)
        wanted = reference.cast(exact, x.dtype)
        self.run("verify", x, p, wanted)
        [results] = self.folder.glob("output/*/verify_*")
        [file] = (f for f in results.glob("tensor_graph/tensor_graph~*") if "golden" not in f.name)
        actual = np.fromfile(file, x.dtype)
        np.testing.assert_array_equal(actual == 0, wanted == 0, "wrong distances")
        np.testing.assert_allclose(
            actual.astype(float),
            np.where(np.isinf(wanted), INF, exact).astype(float),
            rtol=TOLERANCES[x.dtype.type],
            atol=float(np.finfo(x.dtype).smallest_subnormal),
            err_msg="wrong distances",
            strict=True,
        )
        with (results / "verify_result_brief.csv").open() as table:
            passes = [row for row in csv.DictReader(table) if row["passName"] != "tensor_graph"]
        assert {row["verifyResult"] for row in passes} == {"PASS"}
        assert any(row["passName"].endswith("CodegenPreproc") for row in passes)


@pytest.fixture
def trial(interpreter, tmp_path):
    yield Trial(interpreter, tmp_path)
    shutil.rmtree(tmp_path)  # PyPTO saves each tensor of each step


def normal(rows, columns, dtype=np.float32):
    return np.random.default_rng(rows + columns).standard_normal((rows, columns)).astype(dtype)


@each_type
@each_power
def test_ragged_tiles_with_nan_infinities_and_equal_rows(trial, dtype, p):
    x = normal(19, 150, dtype)
    x[2] = x[17] = x[0]
    x[3, 140] = NAN
    x[4] = NAN
    x[5, 1] = x[12, 1] = INF
    x[13, 149] = -INF
    x[14] = np.nextafter(x[15], dtype(0))
    x[16, ::2] = x[18, ::2]
    trial.check(x, p)


@each_type
@each_power
def test_two_rows_of_one(trial, dtype, p):
    trial.check(np.array([[1.5], [-2]], dtype), p)


# Summed in float16, the terms would stop counting after 2048, and the squares would overflow.
@pytest.mark.parametrize(
    ("dtype", "p"), [(np.float32, 1), (np.float32, 3), (np.float16, 0), (np.float16, 2)]
)
def test_two_rows_of_65535(trial, dtype, p):
    trial.check(np.round(normal(2, 65535, dtype) * 3), p)


@pytest.mark.parametrize(("rows", "columns"), [(8, 128), (9, 129), (10, 127), (17, 256)])
def test_shapes_at_the_edges_of_tiles(trial, rows, columns):
    trial.check(normal(rows, columns), 2)


@pytest.mark.parametrize("p", [1e-30, 0.006, 0.1, 0.999, 1.5, 2, 30, 1000, 1e30, 1e300])
def test_powers_neither_overflow_nor_vanish(trial, p):
    sizes = np.array([1e-42, 1e-37, 1e-20, 0.01, 100, 1e20, 1e37])[:, None]
    extremes = [[0, 0], [1e-30, 1e30], [0, 5], [3e38, 0], [-3e38, 0]]
    trial.check(np.vstack([normal(7, 2) * sizes, extremes]).astype(np.float32), p)


@pytest.mark.parametrize("p", [2, 30])
def test_the_whole_range_of_float16(trial, p):
    x = [[0, 0], [6e-8, 6e-8], [300, 400], [60000, 100], [-60000, 0], [65504, 0]]
    trial.check(np.array(x, np.float16), p)


@each_type
@each_power
def test_the_entry_point_gives_code_for_vector_cores_only(trial, dtype, p):
    trial.run("generate", normal(3, 3, dtype), p)
    files = [file.name for file in trial.folder.glob("output/*/kernel_aicore/*.cpp")]
    assert files
    assert all(name.endswith("_aiv.cpp") for name in files)


@pytest.mark.parametrize(
    ("x", "p", "words"),
    [
        (np.zeros((2, 2)), 2, "it must be float16 or float32"),
        (np.zeros(2, np.float32), 2, "it must have rank 2"),
        (normal(2, 2), -1, "negative or NaN"),
        (normal(2, 2), NAN, "negative or NaN"),
        (normal(2, 2), 2, "it must be on an NPU"),
    ],
)
def test_bad_arguments(trial, x, p, words):
    with pytest.raises(RuntimeError, match=f"Error: [^\n]*{words}"):
        trial.run("call", x, p)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("[i - top, j - left, 0]", "[i - top, 0, 0]"),
        ("return tile.total(_gap)", "return pypto.sqrt(tile.total(_gap) * -1.0)"),
    ],
    ids=["a wrong offset", "all NaN"],
)
def test_a_wrong_kernel_is_caught(trial, right, wrong):
    trial.spoil(right, wrong)
    with pytest.raises(AssertionError, match="wrong distances"):
        trial.check(normal(11, 20), 1)


def test_an_oversized_tile_is_caught(trial):
    trial.spoil("CHUNK = 128", "CHUNK = 1024")
    with pytest.raises(RuntimeError, match="exceeds MEM_UB size"):
        trial.check(normal(11, 20), 1)
