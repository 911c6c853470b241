"""Reading `key=value` words, in Hydra's grammar, with its sweeps."""

from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from crc3d.errors import UsageError


@dataclass(frozen=True)
class Override:
    """`values` are in Hydra's grammar. More than one makes a sweep."""

    key: str
    values: list[str]


def split_word(word: str) -> tuple[str, str]:
    key, equals, text = word.partition("=")
    if not (key and equals and text):
        raise UsageError(f"'{word}' is not of the form key=value, such as theta=2.")
    return key, text


def parse_override(word: str) -> Override:
    key, text = split_word(word)
    values = _sweep_values(text)
    if key == "elimination" and len(values) > 1:
        # One pass yields every proportion, so they stay together.
        values = [f"[{','.join(values)}]"]
    return Override(key, list(dict.fromkeys(values)))


def parse_value(value: str) -> Any:
    return OverridesParser.create().parse_override(f"key={value}").value()


def unquoted(value: str) -> str:
    """A value as the user would write it outside Hydra."""
    parsed = parse_value(value)
    return parsed if isinstance(parsed, str) else value


def _sweep_values(text: str) -> list[str]:
    try:
        parsed = OverridesParser.create().parse_override(f"key={text}")
        values = list(parsed.sweep_string_iterator()) if parsed.is_sweep_override() else [text]
    except HydraException:
        # Accents, `~` and `=` are outside the grammar, but at home in paths and names.
        return [QuotedString(part, Quote.single).with_quotes() for part in text.split(",")]
    if not values:
        raise UsageError(f"The sweep '{text}' is empty.")
    return values
