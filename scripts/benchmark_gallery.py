"""Time enrolling and identifying, through the public class, on LFW's 250x250 photos.

LFW has too few photos for a large gallery, so each person is a photo of their own and shifted
copies of it. That costs what real photos cost, and says nothing about accuracy.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from joblib.externals.loky import get_reusable_executor
from PIL import Image

from crc3d import Gallery
from crc3d.data.images import read_image

PHOTOS_A_PERSON = 4
QUERIES = 256


def cpu_seconds() -> float:
    """Of this process, and of the workers that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


@contextmanager
def timed(work: str, photos: int = 0) -> Iterator[None]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    yield
    scale, unit = (1000 / photos, "ms a photo") if photos else (1, "s")
    wall, cpu = scale * (time.perf_counter() - wall), scale * (cpu_seconds() - cpu)
    print(f"{work}: {cpu:.1f} {unit} of CPU, {wall:.1f} on the clock", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a gallery.")
    parser.add_argument("lfw", type=Path, help="a folder of LFW, with one folder a person")
    parser.add_argument("--people", type=int, default=100)
    parser.add_argument("--method", default="frontal-crc")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    files = sorted(arguments.lfw.glob("*/*_0001.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        faces, path = Path(scratch, "faces"), Path(scratch, "gallery")
        for file in files[: arguments.people]:
            folder = faces / file.parent.name
            folder.mkdir(parents=True)
            for shot in range(PHOTOS_A_PERSON):
                shifted = np.roll(read_image(file), shot, axis=0)
                Image.fromarray(shifted).save(folder / f"{shot}.jpg", quality=90)
        with timed("enroll"):
            gallery = Gallery(path, arguments.method, jobs=arguments.jobs)
            gallery.enroll(faces, dataset=["duplicates=drop"])
            get_reusable_executor().shutdown()
        with timed("open and first answer"):
            gallery = Gallery(path)
            gallery.identify(files[0])
        with timed("identify", QUERIES):
            for file in files[-QUERIES:]:
                gallery.identify(file)
        with timed("identify_all", QUERIES):
            list(gallery.identify_all(files[-QUERIES:]))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts in KiB.
        print(f"file: {path.stat().st_size / 2**20:.0f} MiB; peak memory: {peak:.1f} GiB")


if __name__ == "__main__":
    main()
