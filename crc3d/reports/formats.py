"""Tables as plain text, HTML, Markdown and CSV. The user's text stays text in each."""

import csv
import io
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any

from crc3d.reports.tables import Table


def plain(tables: Sequence[Table]) -> str:
    """Each table in aligned columns, between its title and its caption."""
    blocks = []
    for table in tables:
        rows = table.text_rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        grid = "\n".join(
            "   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows
        )
        blocks += [table.title, grid, "\n".join(caption_lines(table, 100))]
    return "\n\n".join(blocks)


def caption_lines(table: Table, width: int) -> list[str]:
    """The caption, and the notes as a list, wrapped to a width."""
    wrap = partial(textwrap.wrap, width=width, break_long_words=False, break_on_hyphens=False)
    notes = (wrap(note, initial_indent="- ", subsequent_indent="  ") for note in table.notes)
    return [*wrap(table.caption), *(line for lines in notes for line in lines)]


def html(tables: Sequence[Table]) -> str:
    """A fragment for a notebook."""
    blocks = []
    for table in tables:
        header, *rows = [[escape(text) for text in row] for row in table.text_rows()]
        body = "".join(
            f"<tr><th>{row[0]}</th><td>{'</td><td>'.join(row[1:])}</td></tr>" for row in rows
        )
        head = f"<thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead>"
        blocks += [
            f"<p><b>{escape(table.title)}</b></p>",
            f"<table>{head}<tbody>{body}</tbody></table>",
        ]
        blocks.append(f"<p><small>{escape(table.caption)}</small></p>")
        notes = "".join(f"<li><small>{escape(note)}</small></li>" for note in table.notes)
        blocks += [f"<ul>{notes}</ul>"] * bool(notes)
    return "\n".join(blocks)


def markdown(tables: Sequence[Table]) -> str:
    """Each table under a heading, with its caption."""
    blocks = []
    for table in tables:
        header, *rows = [[markdown_text(text) for text in row] for row in table.text_rows()]
        rule = [":--"] + ["--:"] * (len(header) - 1)
        grid = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
        blocks += [f"## {markdown_text(table.title)}", grid, markdown_text(table.caption)]
        notes = "\n".join(f"- {markdown_text(note)}" for note in table.notes)
        blocks += [notes] * bool(notes)
    return "\n\n".join(blocks) + "\n"


def table_csv(tables: Sequence[Table]) -> str:
    """One line a cell."""
    return csv_text(
        {"table": table.title, "row": label, "column": column}
        | {
            name: None
            if (value := getattr(cell, name)) is None
            else round(value, max(2, cell.digits + 1))
            for name in ("mean", "std", "published")
        }
        for table in tables
        for label, cells in table.rows.items()
        for column, cell in cells.items()
    )


def csv_text(records: Iterable[Mapping[str, Any]]) -> str:
    """A header of all the records' keys, and a line for each."""
    rows = list(records)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return _csv([columns, *([row.get(column) for column in columns] for row in rows)])


def csv_line(cells: Iterable[Any]) -> str:
    """One row, without its line end."""
    return _csv([cells]).removesuffix("\n")


def _csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_no_formula, row) for row in rows)
    return text.getvalue()


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", " ".join(text.split()))


def _no_formula(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe leads."""
    risky = isinstance(value, str) and re.match(r"\s*[=+\-@](?![\d.]+\Z)", value)
    return f"'{value}" if risky else value
