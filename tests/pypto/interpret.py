"""Runs in PyPTO's environment. For each line `ACTION P FOLDER` that it reads, it does the action on
FOLDER's pdist.py and x.npy, and prints an exit status. PyPTO takes one function in a process."""

import ctypes
import importlib
import os
import signal
import sys
from pathlib import Path

import numpy as np
import torch


def verify(pypto, kernel, x, p):
    """Interprets the traced graph, and each graph that the passes make of it."""
    wanted = torch.from_numpy(np.load("wanted.npy"))
    y = torch.full_like(wanted, -1)  # which no distance is
    pypto.set_verify_options(enable_pass_verify=True, pass_verify_error_tol=[1e-5, 1e-5])
    pypto.set_host_options(compile_stage=pypto.CompStage.EXECUTE_GRAPH)
    tensors = [
        pypto.from_torch(x, "x", dynamic_axis=[0, 1]),
        pypto.from_torch(y, "y", dynamic_axis=[0]),
    ]
    pypto.set_verify_golden_data(tensors, [None, wanted])
    with pypto.function("pdist", *tensors):
        kernel.pdist_kernel(*tensors, p)


def generate(pypto, kernel, x, p):
    """Takes the entry point through PyPTO's front end, as far as the cores' C++."""
    Path("cann/include/pto").mkdir(parents=True)
    os.environ["ASCEND_HOME_PATH"] = str(Path("cann").absolute())
    pypto.set_host_options(compile_stage=pypto.CompStage.CODEGEN_INSTRUCTION)
    kernel.launch(x, x.new_zeros(len(x) * (len(x) - 1) // 2), p)


def call(pypto, kernel, x, p):
    kernel.pdist(x, p)


def run(action, p, folder):
    os.chdir(folder)
    with open("printed.txt", "w") as printed:
        os.dup2(printed.fileno(), 1)
        os.dup2(printed.fileno(), 2)
    os.environ.pop("ASCEND_HOME_PATH", None)
    os.environ["ASCEND_PROCESS_LOG_PATH"] = folder
    sys.path.insert(0, folder)
    pypto = importlib.import_module("pypto")
    ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
    pypto.set_options(runtime_options={"run_mode": 1})
    x = torch.from_numpy(np.load("x.npy"))
    globals()[action](pypto, importlib.import_module("pdist"), x, float(p))


if __name__ == "__main__":
    torch.set_num_threads(1)
    for line in sys.stdin:
        if os.fork() == 0:
            signal.alarm(300)
            run(*line.rstrip("\n").split(" ", 2))
            sys.exit()  # in full, as PyPTO finishes its table of verdicts at exit
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
