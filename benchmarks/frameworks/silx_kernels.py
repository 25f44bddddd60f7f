"""Runs several of silx's OpenCL algorithms once."""
import importlib
from typing import Any

numpy: Any = importlib.import_module("numpy")


def part(name: str) -> Any:
    return importlib.import_module("silx.opencl." + name)


image = (numpy.arange(64 * 64) % 251).astype("f").reshape(64, 64)
part("convolution").Convolution(image.shape, numpy.ones(5, "f"))(image)
part("medfilt").MedianFilter2D(image.shape, 3).medfilt2d(image)
part("statistics").Statistics(template=image)(image)
part("image").ImageProcessing(template=image).normalize(image)
part("linalg").LinAlg(image.shape).gradient(image)
part("projection").Projection(image.shape, 30).projection(image)
part("codec.byte_offset").ByteOffset(dec_size=image.size).encode(image.astype("i"))
