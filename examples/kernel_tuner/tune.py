#!/usr/bin/env python3
"""Searches for the best work-group size of a captured launch with Kernel Tuner: tune.py FOLDER

It takes a kernel of one source whose arguments are values and buffers. Add your own macros to `parameters`.
"""
import json
import os
import pathlib
import shlex
import sys
from typing import Any

import kernel_tuner  # type: ignore
import numpy

TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "long": "i8",
         "ulong": "u8", "float": "f4", "double": "f8"}
folder = pathlib.Path(sys.argv[1]).resolve()
launch = json.loads((folder / "launch.json").read_text())


def content(argument: dict[str, Any], moment: str) -> Any:
    if argument["kind"] == "buffer":
        loaded = numpy.load(folder / argument[moment])
        return loaded["arr_0"] if argument[moment].endswith(".npz") else loaded
    if argument["kind"] != "value" or argument.get("element") not in TYPES:
        sys.exit(f"Kernel Tuner cannot take the argument {argument['name']}")
    return numpy.dtype(TYPES[argument["element"]]).type(argument["value"]) if moment == "before" else None


# Kernel Tuner rounds the launch up to whole work-groups, which the kernel may not expect.
parameters = {f"block_size_{axis}": [size for size in (1, 2, 4, 8, 16, 32, 64, 128, 256) if length % size == 0]
              for axis, length in zip("xyz", launch["global_size"])}
os.chdir(folder / launch["folder"])
kernel_tuner.tune_kernel(
    launch["kernel"], (folder / launch["source"]).read_text(), launch["global_size"],
    [content(argument, "before") for argument in launch["arguments"]], parameters, lang="OpenCL",
    answer=[content(argument, "after") for argument in launch["arguments"]],
    compiler_options=shlex.split(launch["options"]), strategy="genetic_algorithm")
