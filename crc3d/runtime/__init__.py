"""Using the cores: compiled kernels, threads and worker processes."""

# New objects between two collections, in the processes that are crc3d's own.
GARBAGE_THRESHOLD = 500_000
