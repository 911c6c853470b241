import pytest

from crc3d.data.images import Box
from crc3d.data.manifests import Entry, is_manifest, read_manifest
from crc3d.errors import Crc3dError

CLEAN = "path,subject,left,top,right,bottom,pose\na/é.png,007,1.5,2,11,22,up\na/2.png,NA,,,,,\n"
FORMS = {
    "clean": CLEAN,
    "bom-crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";").replace("1.5", "1,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "header": CLEAN.replace("path,subject", " Path , SUBJECT").replace("pose", "Pose"),
    "blanks": "".join(f",{line},,\n,,,\n\n" for line in CLEAN.splitlines()),
    "title": "My faces\n\n" + CLEAN,
    "backslashes": CLEAN.replace("a/", ".\\a\\"),
    "sizes": CLEAN.replace("left,top,right,bottom", "x,y,width,height").replace("11,22", "9.5,20"),
}


@pytest.fixture
def manifest(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/é.png").touch()
    (tmp_path / "a/2.png").touch()
    return tmp_path / "faces.CSV"


@pytest.mark.parametrize("form", FORMS)
def test_a_spreadsheet_reads_like_a_clean_file(manifest, tmp_path, form):
    manifest.write_bytes(FORMS[form].encode())
    assert is_manifest(manifest)
    assert read_manifest(manifest) == [
        Entry(tmp_path / "a/é.png", "a/é.png", "007", Box(1.5, 2, 11, 22), {"pose": "up"}),
        Entry(tmp_path / "a/2.png", "a/2.png", "NA", None, {"pose": ""}),
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named(manifest, encoding):
    manifest.write_bytes(CLEAN.encode(encoding))
    assert is_manifest(manifest)
    with pytest.raises(Crc3dError, match="not UTF-8"):
        read_manifest(manifest)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("subject", "who", "'path' and 'subject'"),
        ("NA", "", "Line 3 .* no subject"),
        ("2.png", "3.png", "Line 3 .* a/3.png"),
        ("1.5", "", "Line 2 .* for left"),
        ("1.5", "1,5", "Line 2 .* more cells"),
        ("1.5", "12", "line 2 .* no area"),
        ("bottom", "botom", "lacks the column 'bottom'"),
        ("pose", "Subject", "two columns"),
        ("up", '"up', "quotes"),
    ],
)
def test_faults_are_named(manifest, old, new, message):
    manifest.write_bytes(CLEAN.replace(old, new).encode())
    with pytest.raises(Crc3dError, match=message):
        read_manifest(manifest)


def test_names_that_look_alike_are_one_person(manifest):
    manifest.write_bytes(CLEAN.replace("007", "Zoë Li").replace("NA", "Zoe\u0308\xa0Li").encode())
    assert {entry.subject for entry in read_manifest(manifest)} == {"Zoë Li"}


def test_a_table_of_features_is_no_manifest(manifest):
    manifest.write_text("subject,a\n1,2\n")
    assert not is_manifest(manifest)
