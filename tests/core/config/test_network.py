import pytest

from signkeeper.core.config.network import proxy_for, transport_for
from signkeeper.core.domain.errors import UserError

URL = "https://api.example.org"


@pytest.mark.parametrize(
    ("variables", "chosen"),
    [
        ({}, None),
        ({"https_proxy": "proxy:8080"}, "http://proxy:8080"),
        ({"HTTPS_PROXY": "http://me:word@proxy:8080/"}, "http://proxy:8080/"),
        ({"all_proxy": "socks5h://proxy:1080"}, "socks5h://proxy:1080"),
        ({"ALL_PROXY": "socks://proxy:1080"}, "socks5://proxy:1080"),
        ({"all_proxy": "socks4://old:1", "https_proxy": "http://new:2"}, "http://new:2"),
        ({"http_proxy": "ftp://proxy"}, None),
        ({"all_proxy": "socks4://old:1", "no_proxy": "[::1], .example.org"}, None),
        ({"https_proxy": "http://proxy:1", "no_proxy": "*"}, None),
        ({"https_proxy": "http://proxy:1", "no_proxy": "fe80::/10,[::1]"}, "http://proxy:1"),
    ],
)
def test_only_the_variable_that_applies_counts(monkeypatch, variables, chosen):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    proxy = proxy_for(URL)
    assert (proxy and str(proxy.url)) == chosen
    assert proxy_for("https://localhost:8081") is None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("all_proxy", "socks4://me:hunter2@proxy:1080"),
        ("https_proxy", "http://me:hunter2@proxy:port"),
        ("https_proxy", "http://proxy:99999"),
        ("https_proxy", "http://"),
        ("SSL_CERT_FILE", "/no/such.pem"),
        ("SSL_CERT_FILE", __file__),
    ],
)
def test_a_value_that_cannot_be_used_is_named_without_its_password(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=name) as raised:
        transport_for(URL)
    assert "hunter2" not in str(raised.value)
