# Needs the extra: pip install ".[fan]". The device is cpu, cuda or auto.
detector: fan
device: auto
