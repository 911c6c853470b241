import re
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/extending.md").read_text("utf-8"), re.S)


def test_the_page_quotes_the_examples():
    files = [*ROOT.glob("examples/*.py"), *ROOT.glob("examples/configs/*/*.yaml")]
    for block in [text for language, text in BLOCKS if language != "sh"]:
        assert any(block in file.read_text("utf-8") for file in files), block


def test_the_commands_on_the_page_run(crc3d, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.delenv("CRC3D_DATA", raising=False)
    export, script, *commands = [line.split() for line in BLOCKS[0][1].splitlines()]
    variables = dict(word.split("=") for word in export[1:])
    monkeypatch.syspath_prepend(tmp_path / variables["PYTHONPATH"])
    monkeypatch.setenv("CRC3D_CONFIGS", variables["CRC3D_CONFIGS"])
    runpy.run_path(script[1])
    for index, words in enumerate(commands):
        done = crc3d(*words[1:], f"output={index}")
        assert done.returncode == 0, done.stderr
        assert pd.read_csv(f"{index}/runs.csv").accuracy.min() > 60
    runs = pd.read_csv("0/runs.csv")
    assert set(runs.dataset) == {"Lab"}
    assert runs.method.value_counts().to_dict() == {"crc": 10, "gamma-mean": 10}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("orl", "name: Mine", "name of its own"),
        ("Mine", "name: Mine", "lower-case"),
        ("mine", "hieght: 3", "hieght"),
        ("mine", "name: [", "mine.yaml"),
    ],
)
def test_a_fault_in_a_users_config_is_named(crc3d, tmp_path, monkeypatch, name, content, message):
    folder = tmp_path / "mes configs, 'à' moi"
    (folder / "dataset").mkdir(parents=True)
    (folder / f"dataset/{name}.yaml").write_text(content)
    monkeypatch.setenv("CRC3D_CONFIGS", str(folder))
    done = crc3d("run", name, "method=crc")
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert message in line
