"""The `extract` command."""

import json

import pytest

from tests.support.running import cli, failed_wrapper, work


@pytest.fixture(autouse=True)
def inside(repo, monkeypatch):
    monkeypatch.chdir(repo)


def test_extract_takes_a_path_or_a_session_id(repo):
    first, second, _ = work(repo, failed_wrapper(), sessions=3)
    assert json.loads(cli("extract", first, "--json").stdout)["read"] == 1
    assert json.loads(cli("extract", second.stem, "--json").stdout)["pending"] == 1
    assert json.loads(cli("status", "--json").stdout)["sessions"] == 2
    assert "neither a path nor" in cli("extract", "nonesuch", code=1).stderr


def test_a_capture_from_elsewhere_can_be_given_its_project(repo):
    folder = work("/build/agent/app", failed_wrapper(), sessions=3)[0].parent
    assert "not on this machine" in cli("extract", folder).stdout
    assert "1 new lesson" in cli("extract", folder, "--project", repo).stdout
