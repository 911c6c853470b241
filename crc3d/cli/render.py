"""crc3d render"""


def render() -> None:
    """x"""
