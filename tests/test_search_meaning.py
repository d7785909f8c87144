"""Search by meaning, with a tiny BERT whose word vectors the tests choose."""

import http.server
import json
import os
import shutil
import struct
import threading
import time

import pytest

from support import tool, wait_until

WIDTH = 8
TOPICS = [["umbrella", "forecast"], ["parcel", "courier"]]


def write_model(mcall, topics=TOPICS):
    """One layer that passes its input on, so that words of one topic have one vector and all others none."""
    words = {mark: [0] * WIDTH for mark in ("[UNK]", "[CLS]", "[SEP]")}
    for number, topic in enumerate(topics):
        words |= {word: ([0, 0] * number + [1, -1] + [0] * WIDTH)[:WIDTH] for word in topic}
    tensors = {"embeddings.word_embeddings.weight": ([len(words), WIDTH], sum(words.values(), []))}
    for name, rows in [("position", 64), ("token_type", 1)]:
        tensors[f"embeddings.{name}_embeddings.weight"] = ([rows, WIDTH], [0] * rows * WIDTH)
    layer = "encoder.layer.0."
    for name in ["embeddings", layer + "attention.output", layer + "output"]:
        tensors[f"{name}.LayerNorm.weight"] = ([WIDTH], [1] * WIDTH)
        tensors[f"{name}.LayerNorm.bias"] = ([WIDTH], [0] * WIDTH)
    attention = [f"attention.{part}" for part in ("self.query", "self.key", "self.value", "output.dense")]
    for name in [*attention, "intermediate.dense", "output.dense"]:
        tensors[f"{layer}{name}.weight"] = ([WIDTH, WIDTH], [0] * WIDTH * WIDTH)
        tensors[f"{layer}{name}.bias"] = ([WIDTH], [0] * WIDTH)

    entries, data = {}, b""
    for name, (shape, numbers) in tensors.items():
        entries[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(data), len(data) + 4 * len(numbers)]}
        data += struct.pack(f"<{len(numbers)}f", *numbers)
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    mcall.write("model/model.safetensors", struct.pack("<Q", len(header)) + header + data)
    mcall.write("model/vocab.txt", "\n".join(words))
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_attention_heads": 2, "num_hidden_layers": 1}
    tables = {"vocab_size": len(words), "max_position_embeddings": 64, "type_vocab_size": 1}
    kind = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    mcall.write("model/config.json", sizes | tables | kind)


@pytest.fixture
def server(mcall, mode):
    mcall.env["MCALL_SEARCH_MODEL"] = "model"
    write_model(mcall)
    return mcall.scripted(tools=[tool("sky", "The weather forecast."), tool("ship", "Call a courier.")])


def found(mcall, need, **options):
    return [hit["name"] for hit in mcall("search", need, "--json", **options).ok().json]


def test_a_model_finds_what_shares_no_word_with_the_query(mcall, server):
    assert found(mcall, "umbrella", env={"MCALL_SEARCH_MODEL": None}) == []
    assert found(mcall, "umbrella") == ["sky"]
    assert found(mcall, "ship") == ["ship"]
    assert found(mcall, "sourdough") == []
    mcall.configure(s=server.entry | {"disabledTools": ["sky"]})
    assert found(mcall, "umbrella") == []


def test_each_tool_is_encoded_once_and_an_interrupted_run_resumes(mcall, server):
    found(mcall, "parcel")
    [vectors] = (mcall.cache / "vectors").iterdir()
    two = vectors.read_bytes()
    vectors.write_bytes(two[:-5])
    mcall("daemon", "stop").ok()
    assert found(mcall, "parcel") == ["ship"]
    assert vectors.read_bytes() == two
    server.set(tools=[*server.script["tools"], tool("post", "Hand in a parcel.")])
    mcall("--refresh").ok()
    assert found(mcall, "courier") == ["ship", "post"]
    assert vectors.stat().st_size == len(two) // 2 * 3


def test_the_daemon_holds_the_model_until_it_is_idle(mcall):
    write_model(mcall)
    mcall.scripted(tools=[tool("sky", "The weather forecast.")])
    assert found(mcall, "weather") == ["sky"] and mcall.daemon()["model"] is None
    mcall.env["MCALL_SEARCH_MODEL"] = "model"
    assert found(mcall, "umbrella") == ["sky"]
    shutil.rmtree(mcall.cache / "vectors")
    assert found(mcall, "umbrella") == ["sky"] and not (mcall.cache / "vectors").exists()
    assert mcall.daemon()["model"] == str(mcall.cwd / "model")
    found(mcall, "umbrella", env={"MCP_DAEMON_TIMEOUT": 1})
    wait_until(lambda: not mcall.daemon()["running"] or time.sleep(1))


def test_another_model_gets_vectors_of_its_own(mcall, server):
    assert found(mcall, "umbrella") == ["sky"]
    write_model(mcall, [["umbrella", "courier"], ["parcel", "forecast"]])
    assert found(mcall, "umbrella") == ["ship"]


def test_text_files_of_a_model_may_be_saved_by_any_editor(mcall, server):
    for path in (mcall.cwd / "model/vocab.txt", mcall.cwd / "model/config.json"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert found(mcall, "umbrella") == ["sky"]


@pytest.mark.parametrize("name", ["config.json", "vocab.txt", "model.safetensors"])
def test_a_broken_model_is_named_and_stops_no_other_command(mcall, server, name):
    path = mcall.cwd / "model" / name
    path.write_bytes(path.read_bytes()[:-8] if name == "model.safetensors" else b"{}")
    mcall("search", "umbrella").fails(1, "MCALL_SEARCH_MODEL", name)
    path.unlink()
    mcall("search", "umbrella").fails(1, "MCALL_SEARCH_MODEL", name)
    mcall("s").ok()


class WrongHub(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "/moved" else 302)
        self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write(b"another model")


def test_a_download_that_is_not_the_known_model_is_not_kept(mcall, server):
    with http.server.HTTPServer(("127.0.0.1", 0), WrongHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {"MCALL_SEARCH_MODEL": "all-MiniLM-L6-v2", "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        result = mcall("search", "umbrella", env=env)
        hub.shutdown()
    result.fails(3, "config.json", "expects")
    assert not (mcall.cache / "models").exists()


@pytest.mark.skipif("MCALL_TEST_MODEL" not in os.environ, reason="set MCALL_TEST_MODEL to all-MiniLM-L6-v2's folder")
def test_the_real_model_knows_what_words_mean(mcall, server):
    mcall.env["MCALL_SEARCH_MODEL"] = os.environ["MCALL_TEST_MODEL"]
    assert found(mcall, "is a thunderstorm coming")[0] == "sky"
    assert found(mcall, "deliver a parcel")[0] == "ship"
