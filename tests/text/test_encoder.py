"""Tests of the sentence encoder and of its download from the model hub."""

import json
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest
from huggingface_hub import constants, hf_hub_download
from safetensors.numpy import load_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer

from pressgauge.config.criteria import ScoringSettings
from pressgauge.errors import ServerError, UserError
from pressgauge.text.encoder import SentenceEncoder, load_encoder

pytestmark = pytest.mark.slow

ENCODER_NAME = ScoringSettings().encoder
TEXTS = [
    "A fire destroyed the school.",
    "Пожар уничтожил школу.",
    "The bank cut its rate.",
    "word " * 5000,
    "",
]


def compute_reference_embedding(text):
    """Return the embedding of `text` from a plain NumPy implementation of BERT, in full precision."""
    weights = load_file(hf_hub_download(ENCODER_NAME, "model.safetensors"))
    with open(hf_hub_download(ENCODER_NAME, "config.json")) as file:  # noqa: PTH123
        config = json.load(file)
    token_ids = (
        Tokenizer.from_file(hf_hub_download(ENCODER_NAME, "tokenizer.json")).compile().encode(text).ids
    )

    def apply_linear(state, name):
        return state @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def apply_layer_norm(state, name):
        standardized = (state - state.mean(1, keepdims=True)) / state.std(1, keepdims=True)
        return standardized * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    indices_by_embedding = {"word": token_ids, "position": slice(len(token_ids)), "token_type": 0}
    state = apply_layer_norm(
        sum(
            weights[f"embeddings.{embedding}_embeddings.weight"][indices]
            for embedding, indices in indices_by_embedding.items()
        ),
        "embeddings",
    )
    for layer in (f"encoder.layer.{layer_index}" for layer_index in range(config["num_hidden_layers"])):
        query, key, value = (
            apply_linear(state, f"{layer}.attention.self.{part}")
            .reshape(len(token_ids), config["num_attention_heads"], -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attention = softmax(query @ key.swapaxes(1, 2) / query.shape[2] ** 0.5, axis=2) @ value
        attention = apply_linear(
            attention.swapaxes(0, 1).reshape(len(token_ids), -1), f"{layer}.attention.output.dense"
        )
        state = apply_layer_norm(state + attention, f"{layer}.attention.output")
        intermediate = apply_linear(state, f"{layer}.intermediate.dense")
        state = apply_layer_norm(
            state
            + apply_linear(intermediate * (1 + erf(intermediate / 2**0.5)) / 2, f"{layer}.output.dense"),
            f"{layer}.output",
        )
    return state.mean(0) / np.linalg.norm(state.mean(0))


def test_the_converted_model_matches_the_reference():
    assert load_encoder(ENCODER_NAME).encode(TEXTS[:1])[0] @ compute_reference_embedding(TEXTS[0]) > 0.995


def test_translations_have_similar_vectors():
    english, russian, unrelated, *_ = load_encoder(ENCODER_NAME).encode(TEXTS)
    assert english @ russian > 0.9 > 0.4 > english @ unrelated


def test_a_vector_does_not_depend_on_its_batch():
    encoder = load_encoder(ENCODER_NAME)
    assert (encoder.encode(TEXTS * 3)[:5] == np.vstack([encoder.encode([text]) for text in TEXTS])).all()


def test_a_local_directory_gives_the_same_encoder_as_the_hub(tmp_path):
    expected = load_encoder(ENCODER_NAME).id
    for file_name in ("config.json", "tokenizer.json", "model.safetensors"):
        with pytest.raises(UserError, match=f"has no {file_name}"):
            SentenceEncoder(str(tmp_path))
        (tmp_path / file_name).symlink_to(hf_hub_download(ENCODER_NAME, file_name))
    assert SentenceEncoder(str(tmp_path)).id == expected


@pytest.fixture
def mock_hub(monkeypatch):
    """A local server that replaces the hub, and answers every request with its `status` attribute."""

    class StatusHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(self.server.status)

    with HTTPServer(("127.0.0.1", 0), StatusHandler) as server:
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "expected_error"),
    [(401, UserError), (403, UserError), (404, UserError), (429, ServerError), (503, ServerError)],
)
def test_the_hub_status_determines_whether_a_retry_can_help(mock_hub, status, expected_error):
    mock_hub.status = status
    with pytest.raises(expected_error, match="'example/uncached'"):
        SentenceEncoder("example/uncached")


def test_a_malformed_model_name_raises_user_error(mock_hub):
    mock_hub.status = 503
    with pytest.raises(UserError, match="correct `encoder`"):
        SentenceEncoder("not/a model/name")


def test_an_unreachable_hub_raises_server_error(monkeypatch):
    with socket.socket() as bound_socket:  # it does not listen, so connections are refused
        bound_socket.bind(("127.0.0.1", 0))
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{bound_socket.getsockname()[1]}")
        with pytest.raises(ServerError, match="check the network"):
            SentenceEncoder("example/uncached")
