"""The `preview` command."""

import json
import os

from tests.support.running import cli, failed_wrapper, work, write_config


def test_preview_stores_nothing_and_needs_no_config_or_checkout():
    write_config(broken=True)
    folder = work("/no/such/app", failed_wrapper(), sessions=3)[0].parent
    [lesson] = json.loads(cli("preview", folder, "--json").stdout)["lessons"]
    assert (lesson["kind"], lesson["confidence"], lesson["promoted"]) == ("gotcha", 0.8, True)
    assert [set(seen) for seen in lesson["evidence"]] == [{"session", "ref"}] * 3
    assert lesson["rule"] in cli("preview", folder).stdout
    assert os.listdir(os.environ["SIGNKEEPER_HOME"]) == ["config.toml"]  # noqa: PTH208
