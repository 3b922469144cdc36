"""cann/ops/make-project, against a mock of CANN's project generator."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# It is as strict as msopgen, and writes the parts of its project that make-project depends on.
MSOPGEN = r"""#!/bin/sh
set -eu
[ "$1 $2 $4 $5 $6 $8 $9 ${10}" = "gen -i -f pytorch -c -lan cpp -out" ]
[ "$(stat -c %a "$3")" = 600 ] && [ -O "$3" ] && [ "$(readlink -f "$3")" = "$3" ] || exit 1
! echo "$3${11}" | LC_ALL=C grep -q '[^-A-Za-z0-9_./]' || exit 1
cp -r "$ASCEND_HOME_PATH/template" "${11}"
echo "$7" >"${11}/unit"
echo "$3" >"$ASCEND_HOME_PATH/input"
chmod -R a-w "${11}"
"""
TEMPLATE = {
    "CMakePresets.json": '{"vendor_name": {"value": "customize"}}',
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(opp CXX)
        set(ASCEND_CANN_PACKAGE_PATH $ENV{ASCEND_HOME_PATH})
        set(ASCEND_AUTOGEN_PATH ${CMAKE_BINARY_DIR})
        add_subdirectory(op_host)""",
    "op_host/CMakeLists.txt": """
        if(NOT "$ENV{OPS_ACLNN_GEN}" STREQUAL 0)
          message(FATAL_ERROR "The generated calls' headers would be installed")
        endif()
        file(GLOB calls ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
        add_library(cust_opapi SHARED ${calls})
        target_compile_options(cust_opapi PRIVATE -std=c++11 -fvisibility=hidden)
        target_include_directories(cust_opapi PRIVATE $ENV{ASCEND_HOME_PATH}/include)""",
    "op_host/pdist.cpp": "skeleton",
    "op_kernel/pdist.cpp": "skeleton",
    "op_kernel/pdist_tiling.h": "skeleton",
}


@pytest.fixture
def cann(tmp_path, monkeypatch):
    home = tmp_path / "cann"
    for name, text in {"../bin/msopgen": MSOPGEN, **TEMPLATE}.items():
        file = (home / "template" / name).resolve()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    (home / "bin/msopgen").chmod(0o755)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(home))
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    return home


def make(*arguments, script=ROOT / "cann/ops/make-project"):
    return subprocess.run([script, *arguments], capture_output=True, text=True)


def made(soc, **options):
    result = make(soc, "new project", **options)
    assert result.returncode == 0, result.stderr
    return Path("new project")


def refused(soc, words):
    result = make(soc, "project")
    assert result.returncode != 0
    assert words in result.stderr
    assert not Path("project").exists()


def test_the_project_has_our_sources_and_vendor_name(cann):
    project = made("Ascend910B1")
    assert json.loads((project / "CMakePresets.json").read_text()) == {
        "vendor_name": {"value": "midspan"}
    }
    sources = [file for file in project.glob("*/*") if file.suffix not in (".txt", ".cmake")]
    assert {file.suffix for file in sources} == {".h", ".cpp"}
    assert {"pdist_split.cpp", "median_def.cpp", "median_dim.cpp"} <= {f.name for f in sources}
    for file in sources:
        text = file.read_text()
        assert text != "skeleton"
        for line in text.splitlines():
            if line.startswith('#include "..'):
                assert (file.parent / line.split('"')[1]).exists(), file
    assert "#define MIDSPAN_ASCEND950" not in (project / "common/chips.h").read_text()
    assert not Path((cann / "input").read_text()).parent.exists()
    # CANN builds op_host as C++11.
    splits = project.glob("op_host/*_split.cpp")
    subprocess.run(["c++", "-std=c++11", "-fsyntax-only", *splits], check=True)


def test_the_library_exports_our_calls_and_no_others(cann):
    for headers in ("cann/acl/include", "tests/ascend/package"):
        shutil.copytree(ROOT / headers, cann / "include", dirs_exist_ok=True)
    configure = ["cmake", "-S", made("910B1"), "-B", "build", "-G", "Ninja"]
    assert "no libopapi" in " ".join(
        subprocess.run(configure, capture_output=True, text=True).stderr.split()
    )
    (cann / "lib64").mkdir()
    (cann / "lib64/libopapi.a").write_text("!<arch>\n")
    Path("build/aclnn_generated.cpp").write_text("#error a generated call was built\n")
    subprocess.run(configure, check=True)
    subprocess.run(["cmake", "--build", "build"], check=True)
    symbols = subprocess.check_output(["nm", "-D", "build/op_host/libcust_opapi.so"], text=True)
    assert {line.split()[-1] for line in symbols.splitlines() if " T " in line} == {
        f"aclnn{call}{phase}"
        for call in ("Pdist", "PdistForward", "Median", "MedianDim")
        for phase in ("", "GetWorkspaceSize")
    }


@pytest.mark.parametrize(
    ("soc", "name"), [("910B4-1", "910B4-1"), ("ascend910b2c", "910B2C"), ("910_9382", "910_9382")]
)
def test_a_name_gets_its_prefix(cann, soc, name):
    assert (made(soc) / "unit").read_text() == f"ai_core-Ascend{name}\n"


def test_other_chips_are_refused(cann):
    for soc in ("Ascend910B", "910b"):
        refused(soc, "first-generation")
    for soc in ("910", "Ascend310P3", "910B1,ai_core-Ascend910", ""):
        refused(soc, "is not an Atlas A2")


def test_ascend_950_needs_a_toolkit_that_knows_it(cann):
    refused("950PR", "needs CANN 9")
    chips = cann / "aarch64-linux/data/platform_config"
    chips.mkdir(parents=True)
    (chips / "Ascend950PR_9599.ini").touch()
    project = made("Ascend950PR_9599")
    assert (project / "unit").read_text() == "ai_core-Ascend950\n"
    assert "\n#define MIDSPAN_ASCEND950\n" in (project / "common/chips.h").read_text()


def test_a_checkout_that_msopgen_would_refuse(cann, monkeypatch):
    checkout = shutil.copytree(ROOT / "cann/ops", Path("算子 ops").absolute())
    (checkout / "project.json").chmod(0o666)
    monkeypatch.setenv("TMPDIR", str(checkout))
    Path("link").symlink_to(checkout / "make-project")
    assert (made("910B1", script="./link") / "op_api/aclnn_pdist.cpp").exists()


@pytest.mark.parametrize("file", ["CMakePresets.json", "op_host/CMakeLists.txt"])
def test_an_unknown_template_is_refused(cann, file):
    (cann / "template" / file).write_text("something else")
    refused("910B1", f"{file} is not known")


def test_nothing_is_overwritten_or_left_half_made(cann):
    assert "exists" in make("910B1", "cann").stderr
    assert "usage" in make("910B1").stderr
    (cann / "bin/msopgen").write_text('#!/bin/sh\nmkdir "${11}"; echo broken >&2; exit 1')
    refused("910B1", "broken")
