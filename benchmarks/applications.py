"""Real applications: their times, and a check that a hit changes nothing and compiles nothing."""
import json
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from typing import Optional

import chart
from harness import BUILD, CLKILN, FETCHED, HERE, Bench, Ran, Variables, print_table

OPENCV = """
import cv2, hashlib, numpy
image = cv2.UMat((numpy.arange(256 * 256 * 3) % 251).astype("uint8").reshape(256, 256, 3))
grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (5, 5), 1)
result = cv2.resize(cv2.Sobel(grey, cv2.CV_16S, 1, 0), (100, 100))
print(cv2.ocl.useOpenCL(), hashlib.md5(result.get()).hexdigest())
"""
PYOPENCL = """
import numpy, pyopencl, pyopencl.array, pyopencl.clmath
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
values = pyopencl.array.to_device(queue, numpy.arange(1000, dtype="f"))
print(pyopencl.array.sum(pyopencl.clmath.sin(values) * 2 + values).get())
"""
OPENMM = """
import openmm
system, force = openmm.System(), openmm.NonbondedForce()
force.setNonbondedMethod(force.PME)
system.setDefaultPeriodicBoxVectors((3, 0, 0), (0, 3, 0), (0, 0, 3))
for n in range(216):
    system.addParticle(40), force.addParticle(0.1 * (-1) ** n, 0.3, 1)
system.addForce(force)
integrator = openmm.VerletIntegrator(0.001)
context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
context.setPositions([(n % 6 / 2.1, n // 6 % 6 / 2.1, n // 36 / 2.1) for n in range(216)])
integrator.step(10)
print(f"energy {context.getState(getEnergy=True).getPotentialEnergy()._value:.2f}")
"""
LOOPY = """
import loopy, numpy, pyopencl
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
product = loopy.make_kernel("{[i, j, k]: 0 <= i, j, k < n}", "c[i, j] = sum(k, a[i, k] * b[k, j])",
                            lang_version=(2018, 2))
a = numpy.arange(64 * 64, dtype="f").reshape(64, 64) % 7
for tile in (4, 8, 16):
    tiled = loopy.split_iname(product, "i", tile, outer_tag="g.0", inner_tag="l.0")
    print(tiled.executor(queue.context)(queue, a=a, b=a)[1][0].sum())
"""
FILTERS = "format=yuv420p,hwupload,avgblur_opencl=3,unsharp_opencl,sobel_opencl,hwdownload,format=yuv420p"


@dataclass
class Application:
    words: list[str]
    variables: Variables = field(default_factory=dict)
    # The part of the output that does not hold times or paths.
    stable: str = r".+"
    # It comes from conda-forge, in the environment of this name.
    bed: str = ""
    # It runs on this driver alone.
    driver: str = ""


APPLICATIONS = {
    "ffmpeg": Application(shlex.split("ffmpeg -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi "
                                      f"-i testsrc=s=320x240:d=0.2 -vf {FILTERS} -f md5 -")),
    "clFFT": Application(shlex.split("clFFT-client -c -x 1024 -y 64 -p 1")),
    "CLBlast": Application(["clblast_test_xaxpy"]),
    "OpenCV": Application(["/usr/bin/python3", "-c", OPENCV],
                          {"OPENCV_OPENCL_DEVICE": ":ALL:0", "OPENCV_OPENCL_CACHE_ENABLE": "0"}),
    "OpenCV, its cache on": Application(["/usr/bin/python3", "-c", OPENCV], {"OPENCV_OPENCL_DEVICE": ":ALL:0"}),
    "PyOpenCL": Application(["/usr/bin/python3", "-c", PYOPENCL], {"PYOPENCL_NO_CACHE": "1"}),
    "PyOpenCL, its cache on": Application(["/usr/bin/python3", "-c", PYOPENCL]),
    "hashcat": Application(shlex.split("hashcat -D 1,2 --backend-ignore-cuda --force --quiet --potfile-disable "
                                       "-m 0 -a 3 900150983cd24fb0d6963f7d28e17f72 ?l?l?l")),
    "OpenMM": Application([str(FETCHED / "openmm/bin/python"), "-c", OPENMM], stable=r"energy .+", bed="openmm"),
    "loopy": Application([str(FETCHED / "loopy/bin/python"), "-c", LOOPY], {"PYOPENCL_NO_CACHE": "1"}, bed="loopy"),
    # It takes a CPU for a GPU only if told to. Its sums are added in another order each time.
    "GROMACS": Application([str(HERE / "frameworks/gromacs")],
                           {"GMX_OCL_FORCE_CPU": "1", "GMX_GPU_DISABLE_COMPATIBILITY_CHECK": "1",
                            "PATH": f"{FETCHED}/gromacs/bin:{os.environ['PATH']}"},
                           stable=r"potential +\S+", bed="gromacs", driver="intel-cpu"),
    "SYCL": Application([], {"LD_LIBRARY_PATH": str(FETCHED / "sycl/lib"),
                             "OCL_ICD_VENDORS": str(FETCHED / "sycl/etc/OpenCL/vendors")},
                        bed="sycl", driver="intel-cpu"),
    # PoCL does not understand its quoted include folder, but searches the working folder.
    "darktable": Application(["env", "-C", "/usr/share/darktable/kernels", "darktable-cltest"],
                             stable=r"FINALLY: opencl is AVAILABLE.+|failed.*"),
}


def words_of(name: str, bench: Bench) -> list[str]:
    words = APPLICATIONS[name].words
    if bed := APPLICATIONS[name].bed:
        subprocess.run([HERE.parent / "scripts/fetch-drivers", bed], check=True)
    if name == "GROMACS":
        folder = bench.folder()
        bench.run([*words, "prepare"], folder, more=APPLICATIONS[name].variables)
        return [*words, str(folder)]
    if name == "SYCL":
        program = str(bench.folder() / "sycl")
        subprocess.run(["micromamba", "run", "-p", FETCHED / "sycl", "icpx", "-fsycl",
                        HERE / "frameworks/sycl.cpp", "-o", program], check=True)
        return [program]
    if name == "hashcat":  # as if it were unpacked in a new folder each time
        folder = bench.folder()
        shutil.copytree("/usr/share/hashcat", folder, dirs_exist_ok=True)
        return [shutil.copy("/usr/bin/hashcat", str(folder)), *words[1:]]
    if name != "darktable":
        return words
    # It leaves a CPU device switched off unless its settings name it.
    device = re.findall(r"CANONICAL NAME: +(\w+)", bench.run(words).output)[0]
    return [*words, "--conf", f"cldevice_v4_{device}=0 1000 0 16 16 128 0 0 0.000000 0.000"]


def measure(name: str, driver: str) -> list[str]:
    application, bench = APPLICATIONS[name], Bench(APPLICATIONS[name].driver or driver)
    words, variables = words_of(name, bench), application.variables
    own, cache, count = bench.folder(), bench.folder(), bench.folder() / "count"
    own_cache = {**variables, "POCL_CACHE_DIR": str(own)}
    cold, warm = bench.run(words, more=own_cache), bench.run(words, more=own_cache)
    first = bench.run(words_of(name, bench), cache=cache, more=variables)
    bench.flush(cache)
    layers = f"{BUILD}/lib/libcounting_layer.so:{BUILD}/lib/libclkiln.so"
    hit = bench.run(words_of(name, bench), cache=cache,
                    more={**variables, "OPENCL_LAYERS": layers, "COMPILE_COUNT": str(count)})
    stats = json.loads(bench.run([CLKILN, "stats", "--json"], cache=cache).output)

    def seen(ran: Ran) -> list[str]:
        return re.findall(application.stable, ran.output)

    if not seen(cold) or seen(first) != seen(cold) or seen(hit) != seen(cold):
        raise SystemExit(f"{name}: the output differs:\n{seen(cold)}\n{seen(first)}\n{seen(hit)}")
    return [name, *(f"{ran.wall:.2f} / {ran.cpu:.2f}" for ran in (cold, warm, first, hit)),
            f"{stats['worker_ms'] / 1000:.2f}", str(stats["entries"]), str(stats["bypassed"]),
            str(count.stat().st_size if count.exists() else 0)]


def report(names: list[str], driver: str, picture: Optional[str]) -> None:
    rows = [measure(name, driver) for name in names]
    if picture:
        chart.draw(picture, {row[0]: [float(row[column].split()[0]) for column in (1, 2, 4)] for row in rows})
    print_table([["wall / CPU seconds", "cold", "own cache warm", "first run", "hit, own cache empty", "worker",
                  "entries", "bypasses", "compiles on the hit"], *rows])
