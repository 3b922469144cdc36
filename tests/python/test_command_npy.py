"""The commands' results, from .npy files of every kind."""

import struct

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

import midspan
from command_support import output, parse, refusal, run, save

TYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]


def sample(code, shape):
    rng = np.random.default_rng(1)
    if code[0] in "iu":
        return rng.integers(np.iinfo(code).min, np.iinfo(code).max, shape, code, endpoint=True)
    return rng.random(shape) < 0.5 if code == "b1" else rng.standard_normal(shape).astype(code)


def npy(header, data=b"", version=b"\1\0"):
    size = struct.pack("<H" if version[0] == 1 else "<I", len(header))
    return b"\x93NUMPY" + version + size + header.encode() + data


def header(descr="'<f8'", shape="(2,)"):
    return f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n"


@pytest.mark.parametrize("code", TYPES)
@pytest.mark.parametrize(
    ("order", "byte_order", "version"), [("C", "<", 1), ("F", ">", 2), ("F", "<", 3), ("C", ">", 1)]
)
def test_every_type_order_and_version(tmp_path, code, order, byte_order, version):
    x = sample(code, (7, 5))
    path = save(tmp_path, x.astype(byte_order + code, order), version=(version, 0))
    out = tmp_path / "out.npy"
    expected = np.sort(x, axis=0)[3]
    output("median", path, "--dim", 0, "-o", out)
    assert_array_equal(np.load(out), expected, strict=True)
    kind = float if code[0] == "f" else int
    assert [kind(line) for line in output("median", path, "--dim", 0).split()] == expected.tolist()
    output("pdist", path, "-o", out)
    assert_array_equal(np.load(out), midspan.pdist(x), strict=True)
    assert_allclose(np.load(out), pdist(x.astype(float)), rtol=1e-3)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_every_half_value_as_text_and_as_npy(tmp_path, dtype):
    x = np.arange(1 << 16, dtype=np.uint16).view(dtype)[:, None]
    with np.errstate(invalid="ignore"):
        wide = x.astype(float)
    assert_array_equal(parse(output("median", save(tmp_path, x), "--dim", 1)), wide)
    output("median", save(tmp_path, x[:99]), "--dim", 1, "-o", tmp_path / "out.npy")
    assert (tmp_path / "out.npy").read_bytes() == save(tmp_path, x[:99, 0]).read_bytes()


@pytest.mark.parametrize("dim", [None, 0, 1, -1])
@pytest.mark.parametrize("keepdim", [False, True])
def test_median_and_indices(tmp_path, dim, keepdim):
    x = np.asfortranarray(sample("f4", (5, 3, 7)))
    options = [*(["--dim", dim] if dim is not None else []), *["--keepdim"] * keepdim]
    values, indices = tmp_path / "v.npy", tmp_path / "i.NPY"
    output("median", save(tmp_path, x), *options, "-o", values, "--indices", indices)
    expected = np.median(x, dim, keepdims=keepdim)
    assert_array_equal(np.load(values), expected, strict=True)
    positions = (x == np.median(x, dim, keepdims=True)).argmax(dim, keepdims=keepdim)
    assert_array_equal(np.load(indices), positions, strict=True)
    output("median", tmp_path / "x.npy", *options, "-o", tmp_path / "v.csv")
    assert_array_equal(parse((tmp_path / "v.csv").read_text()).ravel(), expected.ravel())


def test_even_and_nan_rules(tmp_path):
    path = save(tmp_path, np.array([4, np.nan, 1, 2, 8]))
    assert output("median", path) == "nan\n"
    assert output("median", path, "--skip-nan") == "2\n"
    assert output("median", "--even=mean", "--skip-nan", "--", path) == "3\n"
    assert (
        output("median", save(tmp_path, np.int32([2**31 - 1, 2**31 - 2])), "--even", "mean")
        == "2147483646.5\n"
    )
    assert output("median", save(tmp_path, np.array(2.5)), "--dim", 0) == "2.5\n"
    assert "empty" in refusal("median", save(tmp_path, np.zeros(0, int)))


@pytest.mark.parametrize("p", [0, 0.5, 1, 3, np.inf])
def test_p(tmp_path, p):
    x = sample("f8", (9, 4))
    distances = parse(output("pdist", save(tmp_path, x), "-p", p)).ravel()
    assert_allclose(distances, pdist(x, "minkowski", p=p) if p else 4, rtol=1e-12)
    piped = {"data": (tmp_path / "x.npy").read_bytes()}
    assert float(output("pdist-median", "-", f"-p{p}", **piped)) == np.sort(distances)[17]
    assert float(output("pdist-median", "-", "-p", p, "--even", "mean", **piped)) == np.median(
        distances
    )


@pytest.mark.parametrize(("code", "rows"), [("f2", 40), ("f8", 2), ("f8", 2100), ("f4", 4200)])
def test_ranges_and_square(tmp_path, code, rows):
    x = sample(code, (rows, 3))
    path, out = save(tmp_path, x), tmp_path / "out.npy"
    output("pdist", path, "-o", out)
    assert np.array_equal(np.load(out), midspan.pdist(x))
    output("pdist", path, "--square", "-o", out)
    assert np.array_equal(np.load(out), squareform(midspan.pdist(x)))
    assert sorted(tmp_path.iterdir()) == [out, path]


def test_few_rows(tmp_path):
    assert output("pdist", "-", "--square", data=b"0 0\n3 4\n") == "0,5\n5,0\n"
    assert output("pdist", "-", data=b"1,2\n") == ""
    assert output("pdist", "-", "--square", data=b"1,2\n") == "0\n"
    assert output("pdist", save(tmp_path, np.zeros((0, 3))), "--square") == ""
    assert output("pdist", save(tmp_path, np.zeros((3, 0)))) == "0\n0\n0\n"
    assert "fewer than two rows" in refusal("pdist-median", "-", data=b"1,2\n")
    assert "rank 1" in refusal("pdist", save(tmp_path, np.zeros(3)))
    assert "axes are -1 to 0" in refusal("median", tmp_path / "x.npy", "--dim", 1)
    assert "overflows" in refusal("pdist", "-", data=npy(header(shape=f"({2**40}, 0)")))


SPELLINGS = [
    *(order + letter for order in ["", "<", ">", "=", "|"] for letter in "?bBhHiIlLqQpPefd"),
    *(f"{kind}{bits}" for kind in ["int", "uint", "float"] for bits in [16, 32, 64]),
    *["int8", "uint8", "bool", "half", "single", "double", "float", "int", "uint", "byte", "ubyte"],
    *["short", "ushort", "intc", "uintc", "long", "longlong", "ulonglong", "intp", "uintp", "<f08"],
]


def test_type_spellings_that_numpy_loads(tmp_path):
    path, out = tmp_path / "x.npy", tmp_path / "out.npy"
    for spelling in SPELLINGS:
        path.write_bytes(
            npy(header(repr(spelling), "(3,)"), np.array([9, 0, 2], spelling).tobytes())
        )
        output("median", path, "-o", out)
        assert_array_equal(np.load(out), np.sort(np.load(path))[1], spelling, strict=True)


def test_headers_of_other_writers():
    text = '{ "shape":(2L,1L),"fortran_order":True,\nu"descr":"=i2"}'
    assert output("pdist", "-", data=npy(text, struct.pack("=2h", 3, -4))) == "7\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "truncated"),
        (b"1,2,3\n4,5,6\n7,8,9\n", "not a .npy file"),
        (npy(header())[:30], "truncated inside"),
        (npy(header(), bytes(15)), "truncated: the header calls for 16 bytes of data, and 15"),
        (npy(header(), bytes(17)), "several arrays"),
        (npy(header(), version=b"\4\0"), "version is 4.0"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "4294967295 bytes; the limit is 65536"),
        (npy(header("'|O'")), "object array"),
        (npy(header("'<c8'")), "complex array"),
        (npy(header("'<U3'")), "strings"),
        (npy(header("'<M8[s]'")), "dates"),
        (npy(header("'<f16'")), "unsupported type ('<f16')"),
        (npy(header("'<g'")), "unsupported type"),
        (npy(header("'f single'")), "unsupported type"),
        (npy(header("''")), "unsupported type"),
        (npy(header("'<D'")), "complex array"),
        (npy(header("'|V2'")), "unsupported type"),
        (npy(header("[('a', '<f8')]")), "structured"),
        (npy(header(shape=f"({2**32}, {2**32})")), "overflows"),
        (npy(header(shape=f"({2**61},)")), "overflows"),
        (npy(header(shape=f"({2**64 + 2},)"), bytes(16)), "overflows"),
        (npy(header(shape="(-1,)")), "a length of 0 or more"),
        (npy(header(shape=str((1,) * 65)), bytes(8)), "more than 64 axes"),
        (npy("{'descr': '<f8', 'shape': ()}"), "has no 'fortran_order'"),
        (npy("{'shape': (), 'shape': ()}"), "repeated key"),
        (npy(header() + "x", bytes(16)), "the end of the header"),
    ],
)
def test_broken_files(tmp_path, data, message):
    path = tmp_path / "bad.npy"
    path.write_bytes(data)
    error = refusal("median", path)
    assert error.startswith(f"midspan: {path}: ")
    assert message in error


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give a command"),
        ("mean x", 'no command "mean"'),
        ("median", "needs a file"),
        ("median x y", '"y" is one argument too many'),
        ("info x", "too many"),
        ("median x -p 1", "median has no option -p"),
        ("median x --keep", "no option --keep"),
        ("median x --keepdim=1", "takes no value"),
        ("median x --dim", "--dim needs"),
        ("median x --dim 1.5", '--dim is "1.5"'),
        ("median x --dim 4294967296", "--dim is"),
        ("median x --even upper", "lower or mean"),
        ("median x --even mean --indices i.npy", "no position"),
        ("median x --header --no-header", "not both"),
        ("median x --names", "pass --dim 0"),
        ("median x --dim 1 --names", "pass --dim 0"),
        ("pdist x --names", "no option --names"),
        ("median x --columns=", "names or numbers"),
        pytest.param("median x" + " --na ?" * 65, "up to 64 times", id="too many gaps"),
        ("median x -o out.txt", ".npy or .csv"),
        *[(f"pdist x -p {p}", f'-p is "{p}"') for p in ["-1", "nan", "1,5", "1e-999"]],
    ],
)
def test_usage_errors(words, message):
    assert message in refusal(*words.split(), status=2)


def test_facts_and_help():
    facts = midspan.info()
    assert output("--version") == f"midspan {facts['version']}\n"
    assert output("info") == "".join(f"{key}: {value}\n" for key, value in facts.items())
    assert "Examples:" in output("--help")
    assert run("median", "--help").stdout == output("-h")
