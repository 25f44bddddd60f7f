"""Runs several of silx's OpenCL algorithms once, and prints a checksum of each result."""
import importlib
import zlib
from typing import Any

numpy: Any = importlib.import_module("numpy")


def part(name: str) -> Any:
    return importlib.import_module("silx.opencl." + name)


def show(result: Any) -> None:
    print(zlib.crc32(numpy.asarray(result).tobytes()))


image = (numpy.arange(64 * 64) % 251).astype("f").reshape(64, 64)
show(part("convolution").Convolution(image.shape, numpy.ones(5, "f"))(image))
show(part("medfilt").MedianFilter2D(image.shape, 3).medfilt2d(image))
show(part("statistics").Statistics(template=image)(image))
show(part("image").ImageProcessing(template=image).normalize(image))
show(part("linalg").LinAlg(image.shape).gradient(image, return_to_host=True))
show(part("projection").Projection(image.shape, 30).projection(image))
show(part("codec.byte_offset").ByteOffset(dec_size=image.size).encode(image.astype("i")).get())
