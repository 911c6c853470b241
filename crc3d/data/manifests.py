"""A table that lists images: path, subject, an optional box, and any other columns."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from crc3d.data.csv_tables import EXTENSIONS, PATH_COLUMNS, SUBJECT_COLUMNS, Table, find_table
from crc3d.data.images import Box
from crc3d.data.samples import plain_name
from crc3d.errors import Crc3dError

CORNERS = ("left", "top", "right", "bottom")
BOX_COLUMNS = (
    CORNERS,
    ("x", "y", "width", "height"),
    ("x", "y", "w", "h"),
    ("left", "top", "width", "height"),
)


@dataclass(frozen=True)
class Entry:
    """One row. `name` is the path as listed, with forward slashes."""

    path: Path
    name: str
    subject: str
    box: Box | None
    fields: dict[str, str]


def is_manifest(path: Path) -> bool:
    """Whether this is a CSV or TSV file with a path column."""
    is_table = path.suffix.lower() in EXTENSIONS and path.is_file()
    return is_table and find_table(path, PATH_COLUMNS) is not None


def read_manifest(path: Path) -> list[Entry]:
    """The rows in their order. Paths are relative to the manifest, and must exist."""
    table = find_table(path, PATH_COLUMNS)
    rows = list(table.rows()) if table else []
    file_column = table and table.column(PATH_COLUMNS)
    subject_column = table and table.column(SUBJECT_COLUMNS)
    if not (table and file_column and subject_column):
        raise Crc3dError(f"{path} needs a header with the columns 'path' and 'subject'.")
    if not rows:
        raise Crc3dError(f"{path} lists no images. Add a row for each, below the header.")
    box_columns = _box_columns(table)
    entries = []
    for line, cells in rows:
        for column in (file_column, subject_column):
            if not cells[column]:
                raise Crc3dError(f"Line {line} of {path} has no {column}. Fill it in.")
        name = str(PurePosixPath(cells.pop(file_column).replace("\\", "/")))
        if not _exists(path.parent / name):
            raise Crc3dError(
                f"Line {line} of {path} lists {name}, which is not a file. "
                "Paths are relative to the manifest's folder."
            )
        box = _box(table, line, {column: cells.pop(column) for column in box_columns})
        subject = plain_name(cells.pop(subject_column))
        entries.append(Entry(path.parent / name, name, subject, box, cells))
    return entries


def _exists(file: Path) -> bool:
    try:
        return file.is_file()
    except OSError:  # An unclosed quote makes a name too long for the system.
        return False


def _box_columns(table: Table) -> tuple[str, ...]:
    present = set(table.columns)
    for columns in BOX_COLUMNS:
        if present.issuperset(columns):
            return columns
    for columns in BOX_COLUMNS:
        if len(missing := set(columns) - present) == 1:
            raise Crc3dError(f"The box in {table.path} lacks the column '{missing.pop()}'. Add it.")
    return ()


def _box(table: Table, line: int, cells: dict[str, str]) -> Box | None:
    if all(text.upper() in ("", "NA", "NAN", "N/A", "#N/A", "NULL") for text in cells.values()):
        return None
    left, top, right, bottom = (table.number(line, *cell) for cell in cells.items())
    if tuple(cells) != CORNERS:
        right, bottom = left + right, top + bottom
    if right <= left or bottom <= top:
        raise Crc3dError(
            f"The box on line {line} of {table.path} has no area. "
            f"Give {', '.join(cells)} in pixels, or leave all four blank."
        )
    return Box(left, top, right, bottom)
