import pytest

pytest.register_assert_rewrite("support")

from support import Mcall, real  # noqa: E402


@pytest.fixture
def mcall():
    """The binary in a scratch home. The test fails if it leaves a process behind."""
    command = Mcall()
    yield command
    command.close()


@pytest.fixture(params=["warm", "direct"])
def mode(request, mcall):
    """Runs the test twice: through the daemon, and without it."""
    if request.param == "direct":
        mcall.env["MCP_NO_DAEMON"] = "1"
    return request.param


@pytest.fixture(params=["legacy", "modern"])
def era(request):
    return request.param


@pytest.fixture(params=["stdio", "http"])
def transport(request):
    return request.param


def serving(listener, path):
    yield listener.url + path
    listener.stop()


@pytest.fixture(scope="session")
def everything_http(tmp_path_factory):
    """The URL of server-everything over Streamable HTTP."""
    yield from serving(real.listen_everything("streamableHttp", tmp_path_factory.mktemp("everything")), "/mcp")


@pytest.fixture(scope="session")
def everything_sse(tmp_path_factory):
    """The URL of server-everything over HTTP+SSE."""
    yield from serving(real.listen_everything("sse", tmp_path_factory.mktemp("everything")), "/sse")


@pytest.fixture(scope="session")
def fastmcp_http(tmp_path_factory):
    """The URL of tests/servers/fastmcp_server.py."""
    yield from serving(real.listen_fastmcp(tmp_path_factory.mktemp("fastmcp")), "/mcp")
