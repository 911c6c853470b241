"""Reading `key=value` arguments. Numbers and sweeps follow Hydra's grammar; text stays as typed."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from crc3d.errors import UsageError, note

MOST_COMBINATIONS = 1000
# The keys that end in a field's name, and take a value of that field or a list of them.
FILTERS = ("gallery.", "probe.", "dataset.subset.where.")
# Keys that hold text, where a comma is part of it, and where a comma starts a sweep.
_ONE_TEXT = re.compile(r"output|cluster|dataset\.(pattern|name|access|published)|method\.\w+")
_SWEPT_TEXT = re.compile(
    r"method|corrupt|landmarks|features|histogram|classifier|split|group_by|face_model|features\.(model|output)"
    r"|dataset\.(path|subset\.per|mat\.\w*(images|labels))"
)
# A quoted text, a list, or else everything up to the next comma.
_ITEM = re.compile(r"""\s*('[^']*'|"[^"]*"|\[[^\]]*\]|[^,]*?)\s*(?:,|$)""")
_TAKES_LIST = re.compile(
    r"elimination|augment\.yaws|features\.(mean|std)|dataset\.(fan|thetas|mat\.(shape|fields))"
)
# The values of each key. More than one makes a sweep.
Keys = dict[str, list[Any]]


class Named(NamedTuple):
    """A method with a row's name of the user's choice."""

    label: str
    value: Any


def split_argument(argument: str) -> tuple[str, str]:
    """The key and the text of `key=value`."""
    key, equals, text = argument.partition("=")
    if not (key and equals and text):
        raise UsageError(f"'{argument}' is not of the form key=value, such as theta=2.")
    return key, text


def holds_text(key: str) -> bool:
    """Whether a key's value stays as typed."""
    return bool(_ONE_TEXT.fullmatch(key) or _SWEPT_TEXT.fullmatch(key) or key.startswith(FILTERS))


def parse_argument(argument: str) -> tuple[str, list[Any]]:
    """The key and its values. More than one makes a sweep."""
    key, text = split_argument(argument)
    name = key.lstrip("+") if key.startswith(FILTERS) else key.rpartition(":")[2].lstrip("+")
    if name == "metrics":
        return key, [_metrics(_texts(text.strip("[]"), lists=False))]
    if _ONE_TEXT.fullmatch(name):
        values = [_text(text)]
    elif not holds_text(name):
        values = (
            [text] if re.search(r"[^\d,.]", text) and _is_file(text) else _parsed(argument, text)
        )
    elif not name.startswith(FILTERS) and os.path.exists(os.path.expanduser(text)):
        values = [text]
    elif re.fullmatch(r"(range|choice)\(.*\)", text):
        values = [str(value) for value in _parsed(argument, text)]
    else:
        values = _texts(text, lists=name.startswith(FILTERS))
    if not values:
        raise UsageError(f"The sweep {argument} is empty.")
    if name.startswith("tune.") and not (len(values) == 1 and isinstance(values[0], list)):
        return key, [values]  # Candidates make no sweep.
    if name == "elimination" and len(values) > 1:
        return key, [values]  # One pass yields every proportion, so they stay together.
    return key, list({spelled(value): value for value in values}.values())


def spelled(value: Any) -> str:
    """A value as it is written on the command line."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(spelled, value))}]"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return str(value)


def too_many(what: str) -> UsageError:
    """The error for a sweep past the limit."""
    return UsageError(
        f"{what} makes more than {MOST_COMBINATIONS:,} combinations, which is the limit. "
        "Sweep fewer values. For more splits, raise repeats."
    )


def _metrics(names: Iterable[Any]) -> list[str]:
    """In one spelling: rank5 and Rank-5 are rank@5."""
    return list(dict.fromkeys(re.sub(r"^rank[-_ ]?(?=\d)", "rank@", str(n).lower()) for n in names))


def _is_file(text: str) -> bool:
    return os.path.isfile(os.path.expanduser(text))


def _texts(text: str, lists: bool) -> list[Any]:
    return [
        _texts(item[1:-1], lists=False) if lists and re.fullmatch(r"\[.*\]", item) else _text(item)
        for item in _ITEM.findall(text)
        if item
    ]


def _text(text: str) -> str | None:
    if text == "null":
        return None
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _parsed(argument: str, text: str) -> list[Any]:
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    try:
        override = OverridesParser.create().parse_override(f"key={text}")
        if not override.is_sweep_override():
            return [override.value()]
        override.value().shuffle = False  # type: ignore[union-attr]
        texts = list(islice(override.sweep_string_iterator(), MOST_COMBINATIONS + 1))
    except HydraException:
        # Accents, `~` and `=` are outside the grammar, but at home in names.
        return _texts(text, lists=False)
    except ValueError as error:
        raise UsageError(f"{argument} is not a sweep: {error}.") from error
    if len(texts) > MOST_COMBINATIONS:
        raise too_many(argument)
    return [_parsed(argument, each)[0] for each in texts]


def parse_arguments(arguments: Iterable[str]) -> Keys:
    """The values of each key in `key=value` arguments. Of two for one key, the later counts."""
    return dict(map(parse_argument, arguments))


def keys_from(arguments: Iterable[str], keywords: Mapping[str, Any]) -> Keys:
    """The keys of a call from Python or the command line. A key that is given twice gets a note."""
    pairs = [parse_argument(str(argument)) for argument in arguments]
    pairs += [pair for key, value in keywords.items() for pair in _keyword(key, value)]
    keys = dict(pairs)
    for key, values in pairs:
        if values is not keys[key] and spelled(values) != spelled(keys[key]):
            first, last = (",".join(map(spelled, each)) for each in (values, keys[key]))
            note(f"{key}={first} is not used, since {key}={last} follows it. Commas sweep a key.")
    return keys


def _keyword(name: str, value: Any) -> Iterator[tuple[str, list[Any]]]:
    """`classifier__mu` is classifier.mu, and so is `classifier={"mu": ...}`. A list sweeps."""
    key = name if "." in name else name.replace("__", ".", -1 if name.startswith("dataset") else 1)
    if key.startswith("tune."):
        key = key.replace("classifier__", "classifier.", 1)
    if isinstance(value, Mapping) and key == "method":
        yield key, [Named(str(label), each) for label, each in value.items()]
    elif isinstance(value, Mapping):
        for member, inner in value.items():
            yield from _keyword(f"{key}.{member}", inner)
    elif isinstance(value, str):
        yield parse_argument(f"{key}={value}")
    elif not isinstance(value := _plain(value), list):
        yield key, [value]
    elif not value:
        raise UsageError(f"The sweep of {key} is empty.")
    elif key == "metrics":
        yield key, [_metrics(value)]
    else:
        bare = key.rpartition(":")[2]
        is_one = _TAKES_LIST.fullmatch(bare) and not isinstance(value[0], list)
        yield (
            key,
            [value] if is_one or key.startswith(FILTERS) or bare.startswith("tune.") else value,
        )


def _plain(value: Any) -> Any:
    """NumPy's values, ranges and paths as Python's lists, numbers and text."""
    if isinstance(value, list | tuple | range):
        if len(value) > MOST_COMBINATIONS:
            raise too_many("A list")
        return [_plain(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value
