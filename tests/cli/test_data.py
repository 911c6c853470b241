def test_data_tells_what_is_present_and_how_to_get_the_rest(crc3d, tmp_path, monkeypatch):
    monkeypatch.setenv("CRC3D_DATA", "")
    (tmp_path / "datasets").mkdir()
    (tmp_path / "datasets/FERET.mat").touch()
    result = crc3d("data")
    states = dict(line.split()[:2] for line in result.stdout.splitlines() if " " in line.strip())
    assert result.returncode == 0
    assert [states[name] for name in ("orl", "feret", "ar", "lfw")] == [
        "present",
        "present",
        "missing",
        "downloads",
    ]
    assert "ar: Ohio State University" in result.stdout
    assert "datasets/ar/" in result.stdout
    assert "feret:" not in result.stdout
