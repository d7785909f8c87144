"""The documented command lines of mcpsh, mcp-cli, mcp and cli-mcp, with `mcall` first and local servers.

Each line runs in bash. Servers and tools have the names that those tools' manuals use.
"""

import json
import shlex

import pytest

from servers.oauth import protect
from support import text_result, tool, wait_until
from support.paths import REPOSITORY

TOOLS = {
    "postgres": [
        tool("query", "Run a statement. It may write.", ["sql"], sql="string"),
        tool("list_tables"),
        tool("describe_table", table="string"),
    ],
    "new-relic": [
        tool("run_nrql_query", query_input={"type": "object", "properties": {"nrql": {"type": "string"}}}),
        tool("query_nrql", query="string"),
        tool("get_service_health", service_name="string"),
    ],
    "databricks": [tool("list_clusters")],
    "skill-mcp": [
        tool("get_skill_details", skill_name="string"),
        tool("run_skill_script", skill_name="string", script_path="string", args="array"),
    ],
    "api-explorer": [tool("make_request", url="string", method="string", body="object", headers="object")],
    "filesystem": [tool("read_file", "Read a file.", ["path"], path="string"), tool("list_directory", path="string")],
    "context7": [tool("resolve-library-id", "Find a library.", ["libraryName"], libraryName="string")],
    "ref": [tool("ref_search_documentation", query="string")],
    "sandbox": [tool("run", "Run a program.", query="string", limit="integer", cmd="array", key="string")],
}
SKILL = "skill://data-analysis/SKILL.md"


@pytest.fixture
def servers(mcall):
    resources = {SKILL: {"text": "How to analyse"}}
    return {name: mcall.scripted(name, tools=tools, resources=resources) for name, tools in TOOLS.items()}


@pytest.fixture
def remote(mcall):
    """A server that no config names, at $URL."""
    server = mcall.scripted(None, transport="http", tools=TOOLS["sandbox"], publishes=True)
    mcall.env["URL"] = server.url
    return server


def last_headers(server):
    return [entry for entry in server.received() if entry["verb"] == "POST"][-1]["headers"]


# A line, and what its output must hold.
LOOKS = {
    # mcpsh
    "mcall": "list_tables",
    "mcall -f json": '"postgres"',
    "mcall -h": "SERVER",
    "mcall --help": "SERVER",
    "mcall config-path": "servers.json",
    "mcall postgres": "query(sql)",
    "mcall postgres -f json": '"list_tables"',
    "mcall postgres --format markdown": "query(sql)",
    "mcall postgres -h": "query",
    "mcall postgres --help": "query",
    "mcall postgres query": "It may write.",
    "mcall postgres query -h": "sql",
    "mcall postgres query --help": "sql",
    "mcall new-relic run_nrql_query": "nrql",
    "mcall postgres --prompts": "review",
    "mcall skill-mcp --resources": SKILL,
    "mcall skill-mcp --resources -f json": f'"{SKILL}"',
    f'mcall skill-mcp --read "{SKILL}"': "How to analyse",
    f'mcall skill-mcp --read-uri "{SKILL}"': "How to analyse",
    # mcp-cli
    "mcall -d": "Read a file",
    "mcall info filesystem": "read_file(path)",
    "mcall info filesystem read_file": "path",
    'mcall grep "read*"': "read_file",
    'mcall grep "file"': "read_file",
    # mcp
    "mcall list": "list_tables",
    "mcall list --refresh": "list_tables",
    "mcall servers | jq -r '.[].name'": "postgres\n",
    "mcall tools": "resolve-library-id",
    "mcall tools --full | jq -r '.[].inputSchema.type'": "object\n",
    'mcall tools --query "find library"': "resolve-library-id",
    'mcall tools postgres --query "run statement" --refresh': "query",
    "mcall schema postgres query | jq -c .inputSchema.required": '["sql"]',
    "mcall resources": SKILL,
    'mcall resources skill-mcp --query "analysis"': SKILL,
    f"mcall read skill-mcp {SKILL}": "How to analyse",
    "mcall stats": "postgres",
    "mcall stats --full": "list_tables",
    "mcall ping postgres": "postgres",
    "mcall --skill": "mcall",
    # cli-mcp
    "mcall list context7": "resolve-library-id(libraryName)",
    "mcall init --help": "mcp_tools.txt",
    "mcall list --help": "list",
    "mcall call --help": "TOOL",
    "mcall direct --help": "--url",
}


@pytest.mark.parametrize("line", LOOKS)
def test_a_line_that_looks(mcall, servers, line):
    assert LOOKS[line] in mcall.shell(line).ok().stdout
    assert not any(server.executions for server in servers.values())


# Each has its arguments as one JSON word, which must arrive as written.
CALLS = [
    # mcpsh
    """mcall postgres query --args '{"sql": "SELECT 1"}'""",
    """mcall postgres query --args '{"sql": "SELECT 1"}' -f json""",
    """mcall postgres query --args '{\n  "sql": "SELECT 1 WHERE a = '\\''b'\\''"\n}'""",
    """mcall postgres list_tables --args '{}'""",
    """mcall postgres describe_table --args '{"table": "users"}'""",
    """mcall databricks list_clusters --args '{}'""",
    """mcall new-relic run_nrql_query --args '{"query_input": {"nrql": "SELECT count(*) FROM T"}}' -f json""",
    """mcall new-relic query_nrql --args '{"query": "SELECT 1"}'""",
    """mcall new-relic get_service_health --args '{"service_name": "gateway"}'""",
    """mcall skill-mcp get_skill_details --args '{"skill_name": "tidy"}'""",
    """mcall skill-mcp run_skill_script --args '{"skill_name": "tidy", "script_path": "tidy.py"}'""",
    """mcall skill-mcp run_skill_script --args '{"skill_name": "tidy", "args": ["--input", "a.csv"]}'""",
    """mcall api-explorer make_request --args '{"url": "/a", "method": "POST", "body": {"b": false}, "headers": {}}'""",
    # mcp-cli
    """mcall call filesystem read_file '{"path": "./README.md"}'""",
    """echo '{"path": "./file"}' | mcall call filesystem read_file""",
    # mcp
    """mcall call sandbox run --params '{"key": "value"}'""",
    """mcall call sandbox run --timeout 10m --params '{"key": "value"}'""",
    """mcall --verbose call sandbox run --params '{}'""",
    # cli-mcp
    """mcall call context7 resolve-library-id '{"libraryName":"react"}'""",
    """mcall call ref ref_search_documentation '{"query":"caching"}'""",
]


@pytest.mark.parametrize("line", CALLS)
def test_a_line_that_calls(mcall, servers, line):
    words = shlex.split(line)
    [arguments] = [json.loads(word) for word in words if word.startswith("{")]
    assert mcall.shell(line).ok().json == arguments
    [(name, execution)] = [(name, each) for name, server in servers.items() for each in server.executions]
    assert execution["tool"] == words[words.index(name) + 1]


def test_results_in_shell_scripts(mcall, servers):
    rows = text_result('[{"name": "a", "value": 7}, {"name": "b", "value": 700}]')
    servers["postgres"].set(results={"query": rows})
    servers["filesystem"].set(results={"list_directory": rows})
    query = """mcall postgres query --args '{"sql": "SELECT 1"}'"""
    mcall.shell(f"{query} -f json | jq '.[] | select(.value > 100) | .value'").prints("700\n")
    mcall.shell(f"""DATA=$({query} -f json); echo "$DATA" | jq -r '.[0].name'""").prints("a\n")
    mcall.shell(f"{query} > rows.txt && jq length rows.txt").prints("2\n")
    mcall.shell("""mcall call filesystem list_directory '{"path": "."}' | jq '.[] | .name'""").prints('"a"\n"b"\n')
    mcall.shell("mcall postgres query --args '{key: value}'").fails(1, "JSON")


@pytest.mark.parametrize(
    ("line", "fact"),
    [
        ("mcall example", "multiply"),
        ("""mcall example greet --args '{"name": "World"}'""", "World"),
        ("""mcall example add --args '{"a": 5, "b": 3}'""", "8"),
        ("mcall example --resources", "data://example/{item}"),
        ('mcall example --read "data://example/apple"', "apple"),
        ("mcall example --prompts", "analyze_data"),
    ],
)
def test_mcpsh_example_server(mcall, line, fact):
    mcall.write("example_config.json", (REPOSITORY / "examples/servers.json").read_bytes())
    for flags in ("", " --config example_config.json"):
        assert fact in mcall.shell(line + flags).ok().stdout


@pytest.mark.parametrize(
    "line",
    [
        "mcall --config ./config/dev.json",
        "mcall -c config/dev.json",
        "mcall dev --config config/dev.json",
        "mcall list dev --configpath config/dev.json",
        *(f"{name}=$PWD/config/dev.json mcall" for name in ("MCPSH_CONFIG", "MCP_CONFIG", "MCP_CONFIG_PATH")),
    ],
)
def test_a_named_config_file(mcall, line):
    mcall.write("config/dev.json", {"mcpServers": {"dev": mcall.scripted(None).entry}})
    assert "whoami" in mcall.shell(line).ok().stdout


@pytest.mark.parametrize("path", [".mcpsh/mcp_config.json", ".config/mcp/mcp_servers.json", ".cursor/mcp.json"])
def test_their_user_files(mcall, path):
    server = mcall.scripted(None, transport="http")
    mcall.write(mcall.home / path, {"mcpServers": {"remote-api": server.entry | {"transport": "http"}}})
    assert "whoami" in mcall("remote-api").ok().stdout


@pytest.mark.parametrize("path", [".cursor/mcp.json", "mcp.json", "mcp_servers.json"])
def test_their_project_files_and_init(mcall, path):
    entry = mcall.scripted(None, tools=TOOLS["context7"]).entry
    mcall.write(path, {"mcpServers": {"context7": entry}})
    mcall.shell("mcall trust --yes && mcall init").ok()
    manual = (mcall.cwd / "mcp_tools.txt").read_text()
    [example] = [line[line.index("mcall call") :] for line in manual.splitlines() if "mcall call context7" in line]
    assert "libraryName" in mcall.shell(example).ok().json


def test_mcp_flags_as_parameters(mcall, servers):
    assert mcall.shell("mcall call sandbox run --query hello --limit 10").ok().json == {"query": "hello", "limit": 10}
    line = """mcall call sandbox run --cmd '["bash","-lc","cd /app && make"]'"""
    assert mcall.shell(line).ok().json == {"cmd": ["bash", "-lc", "cd /app && make"]}


def test_mcp_stream_and_verbose(mcall, servers):
    assert (
        mcall.shell("""mcall call sandbox run --stream --params '{"key": "v"}'""").ok().events[-1]["type"] == "result"
    )
    mcall.scripted()
    assert "halfway" in mcall.shell("MCP_VERBOSE=1 mcall call s log --message halfway").ok().stderr


def test_mcp_add_and_remove(mcall, remote):
    local = mcall.scripted(None)
    mcall.shell(f'mcall add plain "$URL" && mcall add local --stdio {local.command_line}').ok()
    mcall.env |= {"SERVICE_KEY": "k", "ORG_ID": "7"}
    mcall.shell(
        """mcall add keyed "$URL" --header 'Authorization: Bearer ${SERVICE_KEY}' -H 'X-Org-Id: ${ORG_ID}'"""
    ).ok()
    mcall.shell("mcall ping plain && mcall ping local && mcall ping keyed").ok()
    assert {"authorization": "Bearer k", "x-org-id": "7"}.items() <= last_headers(remote).items()
    mcall.shell("mcall remove plain").ok()
    assert {each["name"] for each in mcall("servers").ok().json} == {"local", "keyed"}


@pytest.mark.parametrize(
    ("words", "fact"),
    [
        ('tools "$URL"', "run("),
        ("""call "$URL" run --params '{"key": "value"}'""", "value"),
        ('resources "$URL"', "test://text"),
        ('read "$URL" test://text', "second"),
        ('ping "$URL"', "127.0.0.1"),
    ],
)
def test_mcp_urls_with_tokens_and_headers(mcall, remote, words, fact):
    assert fact in mcall.shell(f"mcall {words}").ok().stdout
    mcall.shell(f"MCP_AUTH_TOKEN=t0ken mcall {words}").ok()
    assert last_headers(remote)["authorization"] == "Bearer t0ken"
    mcall.shell(f"KEY=k MCP_HEADERS='Authorization: Bearer ${{KEY}}\nX-Org-Id: 7' mcall {words}").ok()
    assert {"authorization": "Bearer k", "x-org-id": "7"}.items() <= last_headers(remote).items()


def test_mcp_listen_on_a_url(mcall, remote):
    listener = mcall.start("listen", remote.url, env={"MCP_HEADERS": "X-Org-Id: 7"})
    wait_until(lambda: remote.journal("listeners"))
    assert last_headers(remote)["x-org-id"] == "7" and listener.poll() is None


def test_mcp_auth_with_a_callback_url(mcall):
    protect(mcall)
    result = mcall.shell("mcall auth s --callback-url http://127.0.0.1:9/done")
    assert "redirect_uri=http%3A%2F%2F127.0.0.1%3A9%2Fdone" in result.stdout + result.stderr, result


def test_mcp_daemon(mcall):
    foreground = mcall.start("daemon")
    wait_until(lambda: mcall.daemon().get("pid") == foreground.pid)


def test_cli_mcp_direct(mcall, remote):
    assert "run(" in mcall.shell('mcall direct list --url "$URL"').ok().stdout
    mcall.shell('mcall direct list --url "$URL" --bearer "t0ken"').ok()
    assert last_headers(remote)["authorization"] == "Bearer t0ken"
    assert mcall.shell("""mcall direct call --url "$URL" run '{"query": "a"}'""").ok().json == {"query": "a"}
    mcall.shell("""mcall direct call --url "$URL" --header "x-api-key: k" run '{"query": "a"}'""").ok()
    assert last_headers(remote)["x-api-key"] == "k"


def test_the_filters_that_port_a_script(mcall):
    """Those of docs/migrating.md."""
    mcall.scripted()
    as_mcp = """jq -c '{content: ([.content[].text // empty] | join("\\n")), isError: (.isError // false)}'"""
    assert mcall.shell(f"mcall s echo message=hi --raw | {as_mcp}").ok().json == {"content": "hi", "isError": False}
    assert mcall.shell(f"mcall s fail message=no --raw | {as_mcp}").json == {"content": "no", "isError": True}
    as_cli_mcp = mcall.shell("mcall s echo message=hi --raw | jq '{result: .}'").ok().json
    assert as_cli_mcp["result"]["content"][0]["text"] == "hi"
