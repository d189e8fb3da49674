from tests.helpers import contents, json_lines, rigd


def test_the_demo_trains_serves_its_walk_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = rigd("demo", "--json", "--speed", 0, cwd=tmp_path)
    assert "simulated" in done.stderr and "http://127.0.0.1:" in done.stderr
    statuses = [fix["status"] for fix in json_lines(done.stdout)]
    assert statuses.count("fine") > 50
    assert not [path for path in contents(tmp_path) if path.parts[0].startswith("rigd")]
