"""Text that can be read in several ways, and the options that decide. " / " is a line end."""

import numpy as np
import pytest

from command_support import output, refusal, run, save


def medians(text, options=""):
    words = options.split() if isinstance(options, str) else options
    return run("median", "-", "--dim=0", *words, data=text.replace(" / ", "\n").encode())


TAGS = "1,12;34;56,5 / 2,11;22;33,6 / 3,10;20;30,7"
GENES = "g1\t1001;2002;3003;4004\t1\t2 / g2\t5005;6006;7007;8008\t3\t4 / g3\t1;2;3;4\t5\t6"
REVENUE = "revenue / 1 200,50 / 2 500,25 / 3 100,75"
RANKS = "rank,x,y / #1,2.5,3 / #2,4.5,6 / #3,7.5,9 / 4,1,1 / 5,1,1"
YEARS = "country,1990,2000,2010 / US,1.5,2.5,3.5 / DE,4.5,5.5,6.5"
SURVEY = "Id,a,b,kind / 1,10,?,x / 2,***,5,y / 3,30,7,z"
PLAIN = "Id,a,b / 1,10,100 / 2,20,200 / 3,30,300"


@pytest.mark.parametrize(
    ("text", "options", "values", "note"),
    [
        ("id,tags,score / " + TAGS, "", "2 6", "column 2"),
        ("id,tags,score / " + TAGS.replace(";", "|"), "", "2 6", "column 2"),
        ("id,tags,score / " + TAGS.replace(";", " "), "", "2 6", "column 2"),
        ("id tags score / " + TAGS.replace(",", " "), "", "2 6", "column 2"),
        ("id,tags,score / 1,12;34,5 / 2,11;22;33,6 / 3,,7", "", "2 6", "column 2"),
        ("id;tags;score /  / 1;12,34,56;5 / 2;11,22,33;6", "", "1 5", "column 2"),
        ("id\tpos\ta\tb / " + GENES, "", "3 4", "column 2"),
        (GENES, "", "3 4", "column 2"),
        (TAGS, "--separator comma", "2 6", "column 2"),
        (TAGS, "--decimal comma", "2.11 22 33.6", ""),
        (REVENUE, "--separator none", "2500.25", ""),
        (REVENUE, "--decimal comma", "2500.25", ""),
        (REVENUE, "--header", "2500.25", ""),
        (REVENUE + " / 950", "", "1200.5", ""),
        ("Weight, kg / 1,5 / 2,5 / 3,5", "--decimal comma", "2.5", ""),
        ("Weight, kg / 1.5 / 2.5 / 3.5", "", "2.5", ""),
        ("a;b / 1;2.500", "", "1 2.5", "pass --decimal comma"),
        ("a;b / 1;2.500", "--decimal comma", "1 2500", ""),
        ("Survey / a,b / 1,5 / 2,25", "", "1 5", ""),
        ("Survey / 1,2,3", "--skip-rows 1", "1 2 3", ""),
        (RANKS, "", "4 1 1", '"#1,2.5,3", and 2 more like it; if such lines are rows, pass --no-c'),
        (RANKS, "--no-comments --drop rank", "2.5 3", ""),
        ("k x / %a 1 / b 2", "", "2", "--no-comments"),
        ("k,x / a,1 / //b,2", "", "1", "--no-comments"),
        ("#1,5 / 2,7", "", "2 7", "--no-comments"),
        ("v / 1 / #2 / 3", "", "1", "--no-comments"),
        ("#,x / 1,5", "--no-comments", "1 5", ""),
        (YEARS, "", "4.5 5.5 6.5", "pass --header"),
        (YEARS, "--header", "1.5 2.5 3.5", "column 1"),
        ("GDP,,, / " + YEARS, "--header", "1.5 2.5 3.5", "column 1"),
        ("GDP /  / " + YEARS, "--header --columns 2010,1990", "3.5 1.5", ""),
        ("country,GDP,GDP,GDP / " + YEARS, "", "4.5 5.5 6.5", "is a header too"),
        ("sample,400,450 / A,1,2", "", "1 2", "pass --header"),
        ("2020,2010 / 7,8", "", "7 8", "pass --header"),
        ("400,450,500 / 0.5,0.25,1", "", "0.5 0.25 1", "pass --header"),
        ("2020,2010 / 7,8", "--no-header", "7 8", ""),
        ("2020,2010 / 3000,4000", "--header", "3000 4000", ""),
        (",0,1 / 5,6,7", "--no-header --skip-nan", "5 0 1", ""),
        ("Survey,, / A,1,2", "--no-header --skip-nan", "1 2", "column 1"),
        ("a,b / ?,? / 1,2", "", "1 2", "--na"),
        ("? / 1 / 2", "", "1", "--na"),
        ("id,a,b / 1,1,2 / 2,3,4 / 3,5,6 / Total,9,12", "", "2 3 4", "the last row"),
        ("id;a / 1;1,5 / 2;3 / 3;5 /  / SUM;9,5 / ; / # end", "", "2 3", "the last row"),
        ("a,id / 1,1 / 3,2 / 5,3 / 9,Total", "--drop id", "3", "the last row"),
        ("k,a / A,1 / B,3 / Total,4 / Mean,2", "", "2", "not the last"),
        (PLAIN, "--drop Id", "20 200", ""),
        (PLAIN, "--drop 1 --drop b", "20", ""),
        (PLAIN, "--columns b,1,b", "200 2 200", ""),
        (PLAIN, "--columns b --columns a,Id --drop 1", "200 20", ""),
        ('"a, m",b / 1,2', ["--columns", 'b, "a, m"'], "2 1", ""),
        ("# a b / 1 2", "--columns b", "2", ""),
        ('"a" "b" / "1" 5 6', "--columns b", "6", ""),
        (",a / 7,5", "--columns 1", "7", ""),
        ("k,1,2 / A,5,6", "--header --columns 2", "6", "as the name of column 3"),
        ("a;b / 1.5;2,5", "--drop a", "2.5", ""),
        (SURVEY, "--columns Id", "2", ""),
        (SURVEY, "--na ? --na *** --drop Id,kind --skip-nan", "10 5", ""),
        (SURVEY, "--na ? --na *** --drop kind", "2 nan nan", "pass --skip-nan"),
        ('a / -999 / -999.0 / "-999" / 4', "--na -999 --skip-nan", "4", ""),
        ("a,b / #,1 / 2,3", "--na # --skip-nan", "2 1", ""),
        ("a / no data / 2", ["--na", "no data", "--skip-nan"], "2", ""),
        ("9007199254740993", "", "9007199254740992", 'cannot hold "9007199254740993"'),
        ("a;b / -9 007 199 254 740 993;1", "", "-9007199254740992 1", "cannot hold"),
        ("9007199254740994 / 1e30 / 018446744073709551616", "", "1.8446744073709552e+19", ""),
        ("id,a / 9007199254740993,1", "--drop id", "1", ""),
    ],
)
def test_values_and_notes(text, options, values, note):
    done = medians(text, options)
    assert done.stdout.split() == values.split(), done.stderr
    assert note in done.stderr if note else done.stderr == ""


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TAGS, "", "pass --separator comma or --separator semicolon"),
        ("id,a;b;c,score / " + TAGS, "", "pass --separator comma or --separator semicolon"),
        ("Run 1\t5 / Run 2\t6", "", "pass --separator space or --separator tab"),
        ("Run 1,5,6 / Room 2 #3,7,8", "", "--separator"),
        ("id,tags,score / " + TAGS + " / 4,1;2;3", "", "line 5: a ragged row"),
        ("id,tags / a,12;34;56 / b,1;2;3", "", "the header on line 1 has 1"),
        ("tags / 12;34;56 / 1;2;3", "", "--skip-rows 1"),
        ("price / $1,200 / $2,500", "", "the header on line 1 has 1"),
        ("name revenue / A 1 200,50 / B 2 500,25", "", "--skip-rows 1"),
        ("x,1 / y,2 /  / Source: 2020 census", "", "a ragged row"),
        (REVENUE, "", "--separator none"),
        ("net " + REVENUE, "", "--separator none"),
        ("revenue / 1,200.50 / 2,500.25", "", "--separator none"),
        ("1 200,50 / 2 500,25", "", "--separator none"),
        ("1 000 / 2 500", "", "--separator none"),
        ("1 200 / 950", "", "--separator none"),
        ("k,x / #ff0000,1 / #00ff00,2", "", "--no-comments"),
        ("id,1990,2000 / 1,5,6", "", "pass --header"),
        ("a,b,c / 1,2 / 3,4", "--header", "the header on line 1 has 3"),
        (PLAIN, "--no-header", '"Id" in column 1 is not a number'),
        (SURVEY, "", "pass it to --na; or else pass --drop 2"),
        (SURVEY, "--columns kind", "take it out of --columns"),
        (PLAIN, "--columns c", "a name from: Id,a,b"),
        (PLAIN, "--drop 0", "a number from 1 to 3"),
        (PLAIN, "--drop 4", "a number from 1 to 3"),
        (PLAIN, "--drop a,", 'no column ""'),
        (PLAIN, '--drop "a', "cannot read the list"),
        (PLAIN, "--drop 1,2,3", "leaves no column"),
        ("a,a / 1,2", "--drop a", '2 columns are named "a"'),
        ("1,2", "--drop a", "pass --header"),
        ("1,2", "--names", "pass --header"),
    ],
)
def test_a_refusal_names_its_remedy(text, options, message):
    done = medians(text, options)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("text", "options", "lines"),
    [
        (PLAIN, "--columns b,a", "b,a / 200,20"),
        (PLAIN, "--keepdim --drop Id", "a,b / 20,200"),
        (YEARS, "--header", "1990,2000,2010 / 1.5,2.5,3.5"),
        (",a,k,b, / 0,1,x,2,", "", "a,b / 1,2"),
        ("a,b / m,kg / 1,2", "", "a,b / 1,2"),
        ("# a,b / 1,2", "", "a,b / 1,2"),
        ('=A1,+x,-y,@z," =1",a-b / 1,2,3,4,5,6', "", "'=A1,'+x,'-y,'@z,' =1,a-b / 1,2,3,4,5,6"),
        ('"a,""b""","c\nd","e;=f",größe / 1,2,3,4', "", '"a,""b""","c\nd","e;=f",größe / 1,2,3,4'),
    ],
)
def test_names(text, options, lines):
    assert medians(text, options + " --names").stdout == lines.replace(" / ", "\n") + "\n"


def test_names_in_files(tmp_path):
    values, indices = tmp_path / "v.csv", tmp_path / "i.csv"
    assert medians(PLAIN, ["--names", "-o", values, "--indices", indices]).returncode == 0
    assert (values.read_text(), indices.read_text()) == ("Id,a,b\n2,20,200\n", "Id,a,b\n1,1,1\n")
    assert "write a .csv" in medians(PLAIN, ["--names", "-o", tmp_path / "v.npy"]).stderr
    assert sorted(tmp_path.iterdir()) == [indices, values]


def test_distances_leave_out_a_dropped_column():
    text = b"Id,x,y\n100,0,0\n200,3,4\n"
    assert output("pdist", "-", "--drop", "Id", data=text) == "5\n"
    assert output("pdist-median", "-", "--columns", "x,y", data=text) == "5\n"


@pytest.mark.parametrize("option", ["--columns=1", "--drop=1", "--na=0", "--header", "--names"])
def test_npy_does_not_pass_over_an_option_for_text(tmp_path, option):
    assert "is for text" in refusal("median", save(tmp_path, np.eye(2)), "--dim=0", option)
