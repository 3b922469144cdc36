"""Delimited text as people save it."""

import os
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from command_support import COMMAND, output, parse, refusal, run

NAN, INF = np.nan, np.inf
TABLE = [[1.5, -2, 1234.5], [4, 0.25, 6]]
CLEAN = "1.5,-2,1234.5\n4,0.25,6\n"
NAMED = "größe,b,c\n" + CLEAN
MIB = 1 << 20


def read(text, *options):
    """The medians of the columns, those of the rows and the distances; and the notes."""
    data = text if isinstance(text, bytes) else text.encode()
    results = [
        run(*words, "-", *options, data=data)
        for words in (["median", "--dim=0"], ["median", "--dim=1", "--skip-nan"], ["pdist", "-p1"])
    ]
    assert [done.returncode for done in results] == [0, 0, 0], results[0].stderr
    return [parse(done.stdout).ravel() for done in results], results[0].stderr


def check(text, table, *options):
    """Asserts that the text reads as the table, by medians and distances; returns the notes."""
    (columns, rows, distances), notes = read(text, *options)
    table = np.array(table, float)
    assert_array_equal(columns, [lower(column) for column in table.T])
    assert_array_equal(rows, [lower(row[~np.isnan(row)]) for row in table])
    with np.errstate(invalid="ignore"):
        pairs = [abs(a - b).sum() for i, a in enumerate(table) for b in table[i + 1 :]]
    np.testing.assert_allclose(distances, pairs, rtol=1e-12)
    return notes


def lower(values):
    return (
        NAN if np.isnan(values).any() or not len(values) else sorted(values)[(len(values) - 1) // 2]
    )


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": "   1.5  -2 \t1234.5  \n     4  .25      6.\n",
    "tabs and spaces": "a b c\n1.5\t-2 1234.5\n4\t0.25 6\n",
    "commas and spaces": NAMED.replace(",", ", "),
    "padded": " 1.5 , -2,\t1234.5\n4,\u00a00.25\u00a0, +6 \n",
    "padded with a tab": CLEAN.replace("\n", "\t\n"),
    "decimal commas": "1,5;-2;1234,5\n4;0,25;6\n",
    "decimal commas, tabs": "1,5\t-2\t1234,5\n4\t0,25\t6\n",
    "decimal commas, spaces": "1,5 -2 1234,5\n4 0,25 6\n",
    "decimal commas, quoted": '"1,5",-2,"1234,5"\n4,"0,25",6\n',
    "thousands commas": '1.5,-2,"1,234.5"\n4,0.25,6\n',
    "thousands points": "1,5;-2;1.234,5\n4;0,25;6\n",
    "thousands spaces": "1,5;-2;1\u202f234,5\n4;0,25;6\n",
    "thousands spaces, code page": "1,5;-2;1\u00a0234,5\n4;0,25;6\n".encode("cp1252"),
    "thousands apostrophes": "1.5;-2;1'234.5\n4;0.25;6\n",
    "exponents": "15e-1,-2E0,1.2345D+03\n4,0.025e+01,6\n",
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "quotes": '"1.5","-2","1234.5"\n"4", "0.25" ,\'6\'\n',
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "DOS end mark": CLEAN + "\x1a",
    "empty rows": "\n1.5,-2,1234.5\n\n  \n4,0.25,6\n,,\n\n",
    "comments": "# a,b,c\n#7,8\n1.5,-2,1234.5 # first\n% 1\n  // 5\n4,0.25,6\n####\n",
    "comments, spaces": "# x y z\n1.5 -2 1234.5 #first\n4 0.25 6\n",
    "header": NAMED,
    "header with Na": "Na,Mg,inf\n" + CLEAN,
    "header with a line break": '"a\nb","c,""d""",e\n' + CLEAN,
    "title": "Survey 2026; all sites\n\n" + NAMED,
    "title with a comma": "Heights, in metres\n" + NAMED,
    "padded title": "Survey,,\n,,\n" + NAMED,
    "title and no header": "Heights, in metres\n\n" + CLEAN,
    "separator line": "sep=;\n1,5;-2;1234,5\n4;0,25;6\n",
    "separator after each row": NAMED.replace("\n", ",\n"),
    "separator after one row": "1.5,-2,1234.5\n4,0.25,6,\n",
    "joined files": "\ufeff1.5,-2,1234.5\n\ufeff4,0.25,6\n",
    **{
        encoding: NAMED.encode(encoding)
        for encoding in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
    },
    "utf-16-be with a mark": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "cp932": ("表,ソ,c\n" + CLEAN).encode("cp932"),
}


@pytest.mark.parametrize("name", SAME)
def test_same_as_a_clean_file_with_no_note(name):
    assert check(SAME[name], TABLE) == ""


NOTED = {
    "labels": ("Ann,1.5,-2,1234.5\nBo,4,0.25,6\n", 'column 1, which holds labels such as "Ann"'),
    "labels last": ("x,y,z,k\n1.5,-2,1234.5,a b\n4,0.25,6,NA\n", "column 4"),
    "quoted labels": ('"A, ""1""",1.5,-2,1234.5\n"B\n2",4,0.25,6\n', "column 1"),
    "labels with numbers": ("Test run 1,1.5,-2,1234.5\nRoom 2 #3,4,0.25,6\n", '"Test run 1"'),
    "dates": ("2026-01-05 12:00;1,5;-2;1234,5\n2026-01-06 12:00;4;0,25;6\n", "column 1"),
    "code page": ("Zoë;1,5;-2;1234,5\nÅ;4;0,25;6\n".encode("cp1252"), '"Zo?"'),
    "terminal codes": ("\x1b[1mA,1.5,-2,1234.5\nB,4,0.25,6\n", '"?[1mA"'),
    "pandas index": (",a,b,c\n0,1.5,-2,1234.5\n7,4,0.25,6\n", "column 1"),
    "pandas with no names": (",0,1,2\n0,1.5,-2,1234.5\n1,4,0.25,6\n", '",0,1,2" as a header'),
    "R row names": ('"a" "b" "c"\n"1" 1.5 -2 1234.5\n"2" 4 0.25 6\n', "column 1"),
    "details": ("Rows,2\nSite,North\n\n" + NAMED, "above the header"),
    "padded details": ("Rows,2,,\nk,a,b,c\nA,1.5,-2,1234.5\nB,4,0.25,6\n", "above the header"),
    "title with a number": (
        "Survey of 2026\nx y z\n" + CLEAN.replace(",", " "),
        "above the header",
    ),
    "header with blanks": ("sepal length  sepal width  n\n" + CLEAN.replace(",", " "), "3 cells"),
    "units": ("a,b,c\nm,kg,s\n" + CLEAN, "line 2: note: took"),
    "odd header": ("1st,2nd,3rd\n" + CLEAN, "line 1: note: took"),
    "total": ("A,1.5,-2,1234.5\nB,4,0.25,6\nTotal,5.5,-1.75,1240.5\n", "line 3: note: left out"),
    "row of empty cells": ("1.5,-2,1234.5\n,,\n4,0.25,6\n", "line 2: note: left out"),
    "label or comment": ("A,1.5,-2,1234.5\n#2,0,0,0\nB,4,0.25,6\n", "line 2: note: left out as a"),
    "empty last column": (CLEAN.replace("\n", ",\n"), "empty cells that end every row"),
}


@pytest.mark.parametrize("name", NOTED)
def test_what_is_left_out_gets_a_note(name):
    text, note = NOTED[name]
    assert note in check(text, TABLE)


@pytest.mark.parametrize(
    ("text", "options", "table"),
    [
        ("7\n", [], [[7]]),
        ("v\n1\n2.5\n", [], [[1], [2.5]]),
        ("1,5\n2,25\n", [], [[1, 5], [2, 25]]),
        ("100,200,300\n400,500,600\n", [], [[100, 200, 300], [400, 500, 600]]),
        ("100 200\n300 400\n", [], [[100, 200], [300, 400]]),
        ("1,5 200,5\n2,5 300,5\n", ["--decimal", "comma"], [[1.5, 200.5], [2.5, 300.5]]),
        ("0,1,2\n3,4,5\n", [], [[0, 1, 2], [3, 4, 5]]),
        ("a;b\n1,234;2,500\n3,000;4,125\n", [], [[1.234, 2.5], [3, 4.125]]),
        ("1.234;2.500\n3.000;4.125\n", [], [[1.234, 2.5], [3, 4.125]]),
        ("1.234;1\n2.500,5;2\n", [], [[1234, 1], [2500.5, 2]]),
        (
            "NaN,nA,1\n-INF,Infinity,2\nn/a,NULL,3\n",
            [],
            [[NAN, NAN, 1], [-INF, INF, 2], [NAN, NAN, 3]],
        ),
        ("#N/A,1\n2,3\n", [], [[NAN, 1], [2, 3]]),
        ("nan,nan\n", [], [[NAN, NAN]]),
        (",1,2\n3,,4\n5,6,\n", [], [[NAN, 1, 2], [3, NAN, 4], [5, 6, NAN]]),
        ("1\t\t2\n3\t4\t5\n", [], [[1, NAN, 2], [3, 4, 5]]),
        ("a,b\n1,\n2,\n", [], [[1, NAN], [2, NAN]]),
        ("k,x\nA,NA\nB,\nC,3\n", [], [[NAN], [NAN], [3]]),
        ('v\n1\n""\n3\n', [], [[1], [NAN], [3]]),
        ("v\n1,5\n2\n", ["--decimal", "comma"], [[1.5], [2]]),
        ("v\n1,5\n2,5\n", ["--separator", "comma"], [[1, 5], [2, 5]]),
        ("1,234\t1\n", ["--decimal", "point"], [[1234, 1]]),
        ("1,234\t1\n", ["--decimal", "comma"], [[1.234, 1]]),
        ('"1,5","2,5"\n', ["--decimal", "comma"], [[1.5, 2.5]]),
        ("x,1,2\n3,4,5\n", ["--skip-rows", "1"], [[3, 4, 5]]),
        ("A,,\nB,1,2\n", ["--skip-rows", "0"], [[NAN, NAN], [1, 2]]),
    ],
)
def test_values(text, options, table):
    check(text, table, *options)


def test_the_decimal_mark_may_first_appear_far_down():
    text = b"1;2\n" * 5000 + b"1,5;2\n"
    assert output("median", "-", "--dim=1", data=text) == "1\n" * 5000 + "1.5\n"


def test_doubtful_data_is_kept_with_a_note():
    assert "--header" in check("0,1\n0.5,1.5\n", [[0, 1], [0.5, 1.5]])
    assert "--header" in check("k,2019,2020\nA,5,9\n", [[2019, 2020], [5, 9]])
    assert "line 2: note: float64 cannot hold" in check("1\n1e999\n", [[1], [INF]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n4,5\n6,7,8\n", "line 2: a ragged row: it has 2 cells, but line 1 has 3"),
        ("1,2\n3,4,5\n6,7,8\n", "line 2: a ragged row"),
        ("1 2 3\n4 5\n", "line 2: a ragged row"),
        ("1,2,\n3,4\n5,6,7\n", "line 2: a ragged row"),
        ("1,2\r\n\r\n# c\r\n3", "line 4: a ragged row"),
        ('"a\nb",1\nc,2,3\n', "line 3: a ragged row"),
        ("a,b\n1,5,2,5\n", "line 2: the row has 4 cells, but the header on line 1 has 2"),
        ("a,b,c\n1,2\n", "line 2: the row has 2 cells"),
        ("1,2\n3,oops\n", 'line 2: "oops" in column 2 is not a number'),
        ("1,oops\n3,4\n", 'line 1: "oops" in column 2 is not a number'),
        ("oops,2\n3,4\n", 'line 1: "oops" in column 1'),
        ("1,2\n3,4\nx,y\n5,6\n", 'line 3: "x" in column 1'),
        ("1,2\n#DIV/0!,4\n", 'line 2: "#DIV/0!"'),
        ("1,2\n#####,4\n", 'line 2: "#####"'),
        ("v\n#REF!\n1\n", 'line 2: "#REF!"'),
        *[
            (f"1.25;2.25\n3;{cell}\n", f'line 2: "{cell}"')
            for cell in [
                "1.2.3",
                "0x10",
                "1e",
                "--1",
                "+-1",
                "1_000",
                "12%",
                "1 2",
                "1,23,456",
                ".",
                "-",
                "1d5",
            ]
        ],
        ("1,5;2\n2.5;3\n", 'line 2: "2.5" has another decimal mark than "1,5" on line 1'),
        ("1;2\n3;1,23,456\n", 'line 2: "1,23,456" in column 2'),
        ("1 2 3\n4,5,6\n7,8,9\n", "the header on line 1 has 1"),
        ("1,2,3\n4;5;6\n7;8;9\n", "the header on line 1 has 1"),
        ("1,234\t2\n", 'line 1: "1,234" is ambiguous'),
        ("1,5;2\n1.234;3\n", 'line 2: "1.234" is ambiguous'),
        ("v\n1,5\n2,5\n", 'line 2: "1,5" is ambiguous'),
        ("1,5\n2,05\n", 'line 2: "2,05" is ambiguous'),
        ("1,5\n2\n", "pass --decimal comma"),
        ("Survey,,\nA,1,2\n", "line 1: the line may be a title"),
        ('1,2\n3,"4', "line 2: a quote is not closed"),
        ('"a,1\nb,2\n"c,3\n', "line 1: a quote is not closed"),
        ("1,2\n3,4\0\0\0\0", "line 2: a NUL byte"),
        ("1\n2\n".encode("utf-16")[:-1], "line 2: the file is truncated"),
        ("", "empty"),
        ("a,b\n# nothing\n", "no row of numbers"),
        (b"PK\3\4", "zip archive"),
        (b"\x1f\x8b\x08", "gzip"),
    ],
)
def test_refusal_names_file_line_and_cause(tmp_path, text, message):
    path = tmp_path / "in.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    error = refusal("median", path)
    assert error.startswith(f"midspan: {path}: ")
    assert message in error


def test_line_limit(tmp_path):
    path = tmp_path / "long.csv"
    path.write_bytes(b"1\n" + b"2".rjust(64 * MIB) + b"\n3\n")
    assert output("median", path) == "2\n"
    path.write_bytes(b"1\n" + b"2".rjust(64 * MIB + 1) + b"\n3\n")
    assert "line 2: the line is longer than the limit of 64 MiB" in refusal("median", path)


def test_an_endless_line_is_refused():
    process = subprocess.Popen(
        [COMMAND, "median", "-"], stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    )
    with process:
        with pytest.raises(BrokenPipeError):
            process.stdin.writelines([b"1\n", *[b"1," * MIB] * 100])
        assert b"line 2: the line is longer" in process.stderr.read()
    assert process.returncode == 1


def test_the_locale_has_no_say(tmp_path):
    definition = tmp_path / "comma"
    definition.write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    )
    (tmp_path / "ascii").write_text(
        "CHARMAP\n" + "".join(f"<U{c:04X}> \\x{c:02x}\n" for c in range(128)) + "END CHARMAP\n"
    )
    # It warns of the categories that are missing, and exits with 1.
    localedef = ["localedef", "-c", "-i", definition, "-f", tmp_path / "ascii", tmp_path / "xx"]
    subprocess.run(localedef, capture_output=True)
    env = {"PATH": os.environ["PATH"], "LOCPATH": str(tmp_path), "LC_NUMERIC": "xx"}
    assert subprocess.check_output(["printf", "%.1f", "1"], env=env) == b"1,0"
    text = b"0\n1.2345678901234567e-30\n"
    assert output("pdist", "-", "-p", "1.5", data=text, env=env) == output(
        "pdist", "-", "-p", "1.5", data=text
    )
    assert output("median", "-", "--dim", 1, data=text, env=env) == text.decode()


def test_numbers_are_read_and_written_exactly():
    rng = np.random.default_rng(0)
    edges = np.concatenate([2.0 ** np.arange(-1074, 1024), 10.0 ** np.arange(-30, 30)])
    values = np.concatenate(
        [
            rng.integers(0, 0x7FF << 52, 20_000).view(float),
            rng.standard_normal(50_000) * 10.0 ** rng.integers(-6, 19, 50_000),
            rng.integers(-(10**9), 10**9, 50_000) / 10.0 ** rng.integers(0, 15, 50_000),
            rng.standard_normal(20_000).astype(np.float32),
            *(np.nextafter(edges, towards) for towards in (0, edges, INF)),
            [-0.0],
        ]
    ).tolist()
    for spell in [repr, "{:.18e}".format, "{:.15g}".format, "{:.6f}".format, "{:.40g}".format]:
        cells = [spell(value) for value in values]
        lines = output("median", "-", "--dim=1", data="\n".join(cells).encode()).split()
        assert [float(line).hex() for line in lines] == [float(cell).hex() for cell in cells]
    # Python's are the shortest digits.
    for value, line in zip(values, lines, strict=True):
        if 1e-4 <= abs(value) < 1e15:
            assert line == repr(value).removesuffix(".0")
