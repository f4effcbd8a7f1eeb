"""The link that opens a pull request, and the request's description."""

import pytest

from signkeeper.core.delivery.description import description
from signkeeper.core.delivery.forge import link_to_open, site_of
from tests.support.signs import sign

COMPARE = "/team/app/compare/main...signs?expand=1"
PRINTED = "remote: Create a pull request:\nremote:   https://code.example/pull-requests?create\n"


@pytest.mark.parametrize(
    ("address", "printed", "link"),
    [
        ("git@github.com:team/app.git", "", f"https://github.com{COMPARE}"),
        ("git@github.com-work:team/app.git", PRINTED, f"https://github.com{COMPARE}"),
        ("https://me:hunter2@github.com/team/app/", "", f"https://github.com{COMPARE}"),
        ("ssh://git@ssh.github.com:443/team/app.git", "", f"https://github.com{COMPARE}"),
        ("http://code.example:3000/team/app", "", f"http://code.example:3000{COMPARE}"),
        ("git@gitlab.com:a/b/app.git", "", "https://gitlab.com/a/b/app/-/merge_requests/new?"),
        ("git@bitbucket.org:team/app", "", "https://bitbucket.org/team/app/pull-requests/new?"),
        ("git@ssh.dev.azure.com:v3/a/b/app", "", "https://dev.azure.com/a/b/_git/app/pullrequest"),
        ("git@code.example:team/app", PRINTED, "https://code.example/pull-requests?create"),
    ],
)
def test_each_forge_gets_its_own_link_and_never_a_password(address, printed, link):
    assert link_to_open(site_of([address]), "main", "signs", printed).startswith(link)


@pytest.mark.parametrize("address", ["/srv/app.git", "../app.git", "file:///srv/a.b/app", ""])
def test_a_folder_has_no_link(address):
    assert link_to_open(site_of([address]), "main", "signs") == ""


def placed(*signs):
    return {("CLAUDE.md", each.id): each for each in signs}


def test_a_description_keeps_a_teammates_counts_and_what_people_wrote():
    old, first, second = sign("z"), sign("a"), sign("b", solution="Ask @all. Fixes #1 ``` x")
    hers = description("", placed(old), placed(old, first), {"a": "Failed in 3 of 4 sessions."})
    edited = f"For the next release.\n\n{hers}\n\nThanks!".replace("\n", "\r\n")
    his = description(edited, placed(old), placed(first, second), {"b": "Said in 2 sessions."})
    assert (his.startswith("For the next release."), his.endswith("Thanks!")) == (True, True)
    assert "**Add** in `CLAUDE.md`. Failed in 3 of 4 sessions." in his
    assert "Said in 2 sessions.\n\n````text\nAsk @all. Fixes #1 ``` x\n````" in his
    assert ("**Remove**" in his, first.problem in his) == (True, False)
    assert description(his, placed(old), placed(first, second), {}) == his
