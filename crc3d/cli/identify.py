"""crc3d identify"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crc3d.cli.options import AsJson, GalleryPath, Trust, printable
from crc3d.errors import Crc3dError, UsageError, counted

if TYPE_CHECKING:
    from crc3d.gallery.identifier import Identification

HEADER = ("Image", "Status", "Label", "Score", "Threshold", "Face", "Box", "Yaw", "Best matches")
# A longer path or name pushes the rest of its row along.
WIDEST_COLUMN = 48
STDIN = "-"


def identify(
    path: GalleryPath,
    images: Annotated[
        list[str],
        typer.Argument(metavar="IMAGE|FOLDER...", help="- reads paths from standard input."),
    ],
    as_json: AsJson = False,
    top: Annotated[int, typer.Option(help="How many of the best matches to show.")] = 3,
    far: Annotated[
        float | None,
        typer.Option(help="The share of strangers to accept: 0.01 unless given; 1 accepts all."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="The least score of a match, in place of --far.")
    ] = None,
    draw: Annotated[
        Path | None,
        typer.Option(help="Write the photos with boxes and names: to a folder, or one to a file."),
    ] = None,
    trust: Trust = False,
) -> None:
    """Say who each face in the photos is, or that it is unknown. Exit 1 if one is unreadable."""
    from crc3d.gallery.calibration import DEFAULT_FAR
    from crc3d.gallery.gallery import Gallery
    from crc3d.gallery.identifier import Request
    from crc3d.gallery.sources import each_query
    from crc3d.storage.files import user_path

    request = Request(top, chosen_far(far, threshold, DEFAULT_FAR), threshold)
    require_paths([image for image in images if image != STDIN])
    files = [
        file
        for image in images
        for file in ([STDIN] if image == STDIN else (str(f) for f, _ in each_query([image])))
    ]
    gallery, drawings = Gallery(path, trust=trust), None
    if draw:
        from crc3d.gallery.drawing import Drawings

        drawings = Drawings(user_path(draw), [f for f in files if f != STDIN], gallery.path)
    for note in gallery.notes:
        typer.echo(note, err=True)
    if gallery.is_stale:
        note = f"Another release described this gallery. To start faster, run: crc3d enroll {path}"
        typer.echo(note, err=True)
    names = _width([HEADER[0], *files]) if STDIN not in files else WIDEST_COLUMN // 2
    widths = [names, len("unreadable"), _width([HEADER[2], *gallery.people]), 6, 9, 5, 19, 3]
    errors, index = [], -1
    ask = partial(gallery.identify_all, **asdict(request))
    for index, answer in enumerate(_answers(files, ask)):
        if not (index or as_json):
            typer.echo(_line(HEADER, widths))
        if answer.error:
            errors.append(answer.error)
        elif drawings:
            drawings.write(str(answer.image), answer.faces)
        rows = (_line(cells, widths) for cells in _rows(answer))
        typer.echo(json.dumps(asdict(answer)) if as_json else "\n".join(rows))
    if index < 0:
        typer.echo("Standard input held no paths.", err=True)
    if errors:
        others = f"\nIn all, {counted(len(errors))} could not be read." * (len(errors) > 1)
        raise Crc3dError(printable(errors[0]) + others)


def chosen_far(far: float | None, threshold: float | None, default: float) -> float:
    """The rate that the options --far and --threshold come to."""
    if far is not None and threshold is not None:
        raise UsageError("Give --far or --threshold, not both.")
    return default if far is None else far


def require_paths(paths: Sequence[str]) -> None:
    """Raise `UsageError` for one that does not exist."""
    for path in paths:
        if not (path and os.path.exists(os.path.expanduser(path))):
            hint = " The gallery keeps its own settings." if "=" in path else ""
            raise UsageError(f"There is no file or folder {path}.{hint}")


def _answers(
    files: list[str], ask: Callable[[list[str]], Iterator[Identification]]
) -> Iterator[Identification]:
    """A line of standard input is answered before the next is read, and a bad one stops nothing."""
    from crc3d.gallery.identifier import Identification
    from crc3d.gallery.sources import each_query

    at = files.index(STDIN) if STDIN in files else len(files)
    yield from ask(files[:at])
    if files[at:]:
        for line in typer.get_text_stream("stdin", "utf-8-sig", "surrogateescape"):
            if not (path := line.rstrip("\r\n")).strip():
                continue
            try:
                if "\0" in path:
                    raise UsageError("Standard input must hold paths, one a line.")
                require_paths([path])
                listed = [str(file) for file, _ in each_query([path])]
            except UsageError as error:
                yield Identification(path, "unreadable", error=str(error))
            else:
                yield from ask(listed)
    yield from ask([file for file in files[at:] if file != STDIN])


def _rows(answer: Identification) -> Iterator[tuple[str, ...]]:
    if not answer.faces:
        yield str(answer.image), answer.status.replace("_", " "), *["-"] * 6, ""
    for number, face in enumerate(answer.faces, 1):
        matches = [f"{match.label} {match.score:.3f}" for match in face.matches]
        matches[0] += " (another face scores higher)" * face.outscored
        yield (
            str(answer.image),
            face.status,
            face.label or "-",
            f"{face.score:.3f}",
            "-" if face.threshold is None else f"{face.threshold:.3f}",
            f"{number}/{len(answer.faces)}",
            ",".join(str(round(side)) for side in face.box),
            str(round(face.yaw)),
            ", ".join(matches),
        )


def _width(texts: list[str]) -> int:
    return min(max(map(len, texts)), WIDEST_COLUMN)


def _line(cells: tuple[str, ...], widths: list[int]) -> str:
    """Rows are printed as they come, and never folded, so that grep finds them whole."""
    padded = (printable(cell).ljust(w) for cell, w in zip(cells, [*widths, 0], strict=True))
    return "  ".join(padded).rstrip()
