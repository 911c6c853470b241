"""What the gallery's commands share."""

import unicodedata
from pathlib import Path
from typing import Annotated

import typer

GalleryPath = Annotated[Path, typer.Argument(metavar="GALLERY", help="The gallery's file.")]
Trust = Annotated[
    bool, typer.Option("--trust", help="Run the classes from outside crc3d that the file names.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def printable(text: str) -> str:
    """A name may come from anyone's file, so its control characters are spelled out."""
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cs") else letter
        for letter in text
    )
