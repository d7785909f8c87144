"""Servers that need a login, and the steps that a person takes to give one."""

import http.client
import ssl
import time
from urllib.parse import parse_qsl, urlsplit

from .provider import Provider, refusal
from .resource import Resource

__all__ = ["Provider", "Resource", "browse", "log_in", "log_in_expired", "parameters", "protect", "refusal", "start"]


def protect(mcall, name="s", oauth=None, entry=None, resource=None, **settings):
    """Starts a provider with these settings and a server that it protects, configured as `name`."""
    provider = Provider(**settings)
    server = Resource(provider=provider, **resource or {})
    mcall.cleanup.callback(provider.stop)
    mcall.cleanup.callback(server.stop)
    mcall.configure({name: {"url": server.url} | ({} if oauth is None else {"oauth": oauth}) | (entry or {})})
    return server, provider


def parameters(url):
    return dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))


def browse(url):
    """Opens a login page on this machine, and gives the address that it redirects to."""
    address = urlsplit(url)
    assert address.hostname == "127.0.0.1"
    if address.scheme == "https":
        connection = http.client.HTTPSConnection(address.netloc, context=ssl._create_unverified_context())
    else:
        connection = http.client.HTTPConnection(address.netloc)
    connection.request("GET", f"{address.path}?{address.query}")
    with connection.getresponse() as response:
        assert response.status == 302, response.read()
        return response.headers["Location"]


def start(mcall, name="s", *words, **options):
    """Starts a login with no browser, and gives the address to visit."""
    return mcall("auth", name, *words, **options).ok().stdout.strip()


def log_in(mcall, name="s", *words, **options):
    """Logs in, and gives the parameters of the authorization request."""
    url = start(mcall, name, *words, **options)
    mcall("auth", name, "--finish", browse(url), **options).ok()
    return parameters(url)


def log_in_expired(mcall, provider, **options):
    """Logs in, and returns once the access token has run out. Later tokens last."""
    provider.lifetime = 1
    log_in(mcall, **options)
    provider.lifetime = 3600
    time.sleep(1.05)
