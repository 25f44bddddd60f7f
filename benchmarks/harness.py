"""What all benchmarks share: the drivers, fresh processes with chosen caches, and tables."""
import os
import pathlib
import resource
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from typing import Callable, Optional, Sequence, Union

HERE = pathlib.Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
CLKILN = BUILD / "bin/clkiln"
VENDORS = "/etc/OpenCL/vendors/"
FETCHED = pathlib.Path(os.environ.get("DRIVERS_FOLDER", HERE.parent / ".drivers"))
INTEL_CPU = FETCHED / "intel-cpu"
FIRST_RESULT = BUILD / "bin/first_result"
STEADY_STATE = BUILD / "bin/steady_state"
SCRIPTED = BUILD / "bin/scripted_application"
Variables = dict[str, str]
Words = Sequence[Union[str, pathlib.Path]]

DRIVERS: dict[str, Variables] = {
    "pocl": {"OCL_ICD_VENDORS": VENDORS + "pocl.icd"},
    "rusticl": {"OCL_ICD_VENDORS": VENDORS + "rusticl.icd", "RUSTICL_ENABLE": "llvmpipe"},
    "intel-gpu": {"OCL_ICD_VENDORS": VENDORS + "intel.icd", "NEOReadDebugKeys": "1", "SetCommandStreamReceiver": "1",
                  "ProductFamilyOverride": "tgllp", "AUBDumpCaptureFileName": "/dev/null"},
    "intel-cpu": {"OCL_ICD_VENDORS": f"{INTEL_CPU}/etc/OpenCL/vendors", "LD_LIBRARY_PATH": f"{INTEL_CPU}/lib"},
    "nvidia": {"OCL_ICD_VENDORS": "libnvidia-opencl.so.1"},
    "environment": {},
}


@dataclass
class Ran:
    output: str
    wall: float
    cpu: float


class Bench:
    """Runs processes on one driver. A home folder holds the driver's own cache."""

    def __init__(self, driver: str, user: Optional[int] = None) -> None:
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        os.chmod(self.scratch.name, 0o711)
        self.user = user
        self.driver = DRIVERS[driver]

    def folder(self) -> pathlib.Path:
        path = tempfile.mkdtemp(dir=self.scratch.name)
        if self.user is not None:
            os.chown(path, self.user, self.user)
        return pathlib.Path(path)

    def run(self, words: Words, home: Optional[pathlib.Path] = None, cache: Optional[pathlib.Path] = None,
            more: Optional[Variables] = None) -> Ran:
        """Without `home` the driver's cache is empty; without `cache` the driver is bare."""
        home = home or self.folder()
        (home / "cl_cache").mkdir(exist_ok=True)  # Intel's GPU driver caches only where this exists
        variables = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "CLKILN_", "OPENCL_LAYERS"))}
        variables.update(self.driver, HOME=str(home), XDG_CACHE_HOME=str(home), XDG_DATA_HOME=str(home),
                         XDG_CONFIG_HOME=str(home), MESA_SHADER_CACHE_DIR=str(home), CUDA_CACHE_PATH=str(home))
        if cache:
            variables.update(OPENCL_LAYERS=str(BUILD / "lib/libclkiln.so"), CLKILN_CACHE_DIR=str(cache))
        variables.update(more or {})
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run(words, env=variables, cwd=home, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              text=True, errors="replace", user=self.user, group=self.user)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        if done.returncode:
            raise SystemExit(f"{words[0]} ended with status {done.returncode}:\n{done.stdout}{done.stderr}")
        return Ran(done.stdout, wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)

    def flush(self, cache: pathlib.Path, more: Optional[Variables] = None) -> Ran:
        return self.run([CLKILN, "flush"], cache=cache, more=more)


def alternate(rounds: int, *measures: Callable[[], float],
              pick: Callable[[Sequence[float]], float] = statistics.median) -> list[float]:
    """Takes the measures in turn, so that a change in the machine's speed meets them all."""
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [pick(column) for column in zip(*samples)]


def print_table(rows: Sequence[Sequence[str]]) -> None:
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("| " + " | ".join(row) + " |")
    print(flush=True)
