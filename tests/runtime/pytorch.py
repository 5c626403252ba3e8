#!/usr/bin/env python3
"""usage: pytorch.py LIBRARY

Exchanges tensors with PyTorch 2.9 or newer through DLPack. Exits with 77, a skip, without PyTorch or a GPU.
"""

import ctypes
import importlib.util
import sys
import time

if importlib.util.find_spec("torch") is None:
    sys.exit(77)
import torch

if not torch.cuda.is_available():
    sys.exit(77)

POINTER, NAME, USED = ctypes.c_void_p, b"dltensor_versioned", b"used_dltensor_versioned"
stack_twice = ctypes.CFUNCTYPE(POINTER, POINTER, POINTER)(("stack_twice", ctypes.CDLL(sys.argv[1])))
unwrap = ctypes.PYFUNCTYPE(POINTER, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
rename = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))
wrap = ctypes.PYFUNCTYPE(ctypes.py_object, POINTER, ctypes.c_char_p, POINTER)(("PyCapsule_New", ctypes.pythonapi))


def exchange(stream):
    with torch.cuda.stream(stream):
        whole = torch.zeros(1000, 777, device="cuda")
        torch.cuda._sleep(100_000_000)
        expected = whole.normal_()[:, 3:704].clone()
        capsule = whole[:, 3:704].__dlpack__(stream=-1, max_version=(1, 0))
        result = stack_twice(stream.cuda_stream, unwrap(capsule, NAME))
        assert result
        rename(capsule, USED)
        assert torch.equal(torch.from_dlpack(wrap(result, NAME, None)), torch.cat([expected, expected]))
        assert (whole[:, 3:704] == -1).all() and (whole[:, :3] != -1).any()


for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
    exchange(stream)
time.sleep(0.2)
assert torch.cuda.memory_allocated() == 0, "a tensor's deleter was not called"
print("exchanged tensors with PyTorch", torch.__version__)
