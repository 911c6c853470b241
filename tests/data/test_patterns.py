import pytest

from crc3d.data.patterns import comparable, fields_in, natural_key
from crc3d.errors import UsageError


def test_natural_order_goes_by_number_and_folder():
    ordered = ["1/a", "s1/2", "s1/10", "S1 b/1", "s2/1", "S10/1", "Ωμ/1"]
    assert sorted(ordered[3:] + ordered[:3], key=natural_key) == ordered


@pytest.mark.parametrize(
    ("name", "pattern", "fields"),
    [
        ("x/Ada_King_03.JPG", "{subject}_{shot}", {"subject": "Ada_King", "shot": "03"}),
        ("ada/left+1.png", "{subject}/{pose}+*", {"subject": "ada", "pose": "left"}),
        ("subject01.happy", "{subject}.{mood}", {"subject": "subject01", "mood": "happy"}),
        ("ada_1.png", "{subject}_1.png", {"subject": "ada"}),
        ("P7.tif.bz2", r"p(?P<subject>\d{1})", {"subject": "7"}),
        ("xp7.tif", r"p(?P<subject>\d)", None),
        ("ada.png", "{subject}_{shot}", None),
    ],
)
def test_fields(name, pattern, fields):
    assert fields_in(name, pattern) == fields


@pytest.mark.parametrize("pattern", ["(?P<subject>", "{a}_{a}", "{1}"])
def test_a_broken_pattern_names_its_key(pattern):
    with pytest.raises(UsageError, match="dataset.pattern"):
        fields_in("a_b.png", pattern)


def test_values_compare_as_numbers_or_without_case():
    assert comparable("+07") == comparable("7") != comparable("-7")
    assert comparable("C05") == comparable("c05")
