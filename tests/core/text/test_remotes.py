import pytest

from signkeeper.core.text.remotes import remote_identity


@pytest.mark.parametrize(
    ("address", "identity"),
    [
        ("https://github.com/Acme/Shop.git/", "github.com/acme/shop"),
        ("git@github.com:acme/shop.git", "github.com/acme/shop"),
        ("ssh://git@ssh.github.com:443/acme/shop", "github.com/acme/shop"),
        ("github-work:acme/shop", "github.com/acme/shop"),
        ("https://dev:p@ss/w#rd@github.com/acme/shop", "github.com/acme/shop"),
        ("https://github.com/acme/shop.git?token=hunter2", "github.com/acme/shop"),
        ("gcrypt::https://key@git.example.org/shop", "git.example.org/shop"),
        ("git@ssh.dev.azure.com:v3/acme/web/shop", "dev.azure.com/acme/web/shop"),
        ("https://acme@dev.azure.com/acme/web/_git/shop", "dev.azure.com/acme/web/shop"),
        ("git@github.example.org:acme/shop", "github.example.org/acme/shop"),
        ("/srv/git/a:b.git", ""),
        ("file:///srv/git/shop.git", ""),
        ("C:\\git\\shop", ""),
        ("../shop", ""),
        ("", ""),
    ],
)
def test_every_spelling_of_a_remote_is_one_identity_without_credentials(address, identity):
    assert remote_identity(address) == identity
