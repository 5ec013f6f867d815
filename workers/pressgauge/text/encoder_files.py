"""Lookup of a sentence encoder on the model hub or in a directory, and its one-time conversion for CTranslate2."""

import hashlib
import json
import logging
import shutil
import tempfile
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

import lazy_loader
import numpy as np
from platformdirs import user_cache_path

from pressgauge.arrays import Array
from pressgauge.articles import hash_strings
from pressgauge.errors import ServerError, UserError

ctranslate2 = lazy_loader.load("ctranslate2")
huggingface_hub = lazy_loader.load("huggingface_hub")
safetensors = lazy_loader.load("safetensors")

log = logging.getLogger(__name__)

_MODEL_FILE_NAMES = ["config.json", "tokenizer.json", "model.safetensors"]
_ERROR_HINT = 'correct `encoder` in pressgauge.toml, or set it to "" to score without one'
_TRANSIENT_CLIENT_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def ensure_converted_model(name: str) -> Path:
    """Return the cache directory of the encoder `name`, downloading and converting the model on first use.

    It holds the int8 model, `tokenizer.json`, and `id`, a hash of the original files. Raise UserError if `name` is
    not a supported model, and ServerError if the hub cannot be reached.
    """
    source_directory = _locate_model(name)
    source_paths = [(source_directory / file_name).resolve() for file_name in _MODEL_FILE_NAMES]
    file_signatures = [f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in source_paths]
    model_directory = user_cache_path("pressgauge") / "encoders" / hash_strings(*file_signatures)
    if not model_directory.exists():
        log.info("Converting the encoder %s (first use only)", name)
        model_directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=model_directory.parent) as temporary_directory:
            staging_directory = Path(temporary_directory) / "model"
            staging_directory.mkdir()
            _convert_model(source_directory, staging_directory)
            shutil.copy(source_directory / "tokenizer.json", staging_directory)
            (staging_directory / "id").write_text(hash_strings(*map(_hash_file, source_paths)))
            if not model_directory.exists():  # another process may have finished first
                staging_directory.rename(model_directory)
    return model_directory


def _locate_model(name: str) -> Path:
    directory = Path(name).expanduser()
    if not directory.is_absolute():
        directory = _fetch_from_hub(name)
    if missing_names := [
        file_name for file_name in _MODEL_FILE_NAMES if not (directory / file_name).is_file()
    ]:
        raise UserError(f"The encoder {name} has no {missing_names[0]}; {_ERROR_HINT}.")
    return directory


def _fetch_from_hub(name: str) -> Path:
    """Return the directory of the hub model `name`, downloading it only if it is not cached.

    A nightly run thus needs no network access to the hub, and gets no unexpected model update.
    """
    # Not `hf_hub_download`, which calls the hub even when it is told to use local files only.
    with suppress(ValueError):
        cached_paths = [
            huggingface_hub.try_to_load_from_cache(name, file_name) for file_name in _MODEL_FILE_NAMES
        ]
        if all(isinstance(path, str) for path in cached_paths):
            return Path(cached_paths[0]).parent
    log.info("Downloading the encoder %s (first use only)", name)
    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=_MODEL_FILE_NAMES))
    except (OSError, ValueError, huggingface_hub.utils.httpx.HTTPError) as error:
        # The library wraps a failed request in LocalEntryNotFoundError, whatever the reason.
        cause = (
            error.__cause__ if isinstance(error, huggingface_hub.errors.LocalEntryNotFoundError) else error
        )
        if _is_model_name_error(cause):
            raise UserError(
                f"The model hub has no accessible encoder {name!r} ({type(cause).__name__}); "
                f"give the absolute path of a directory, {_ERROR_HINT}."
            ) from error
        raise ServerError(
            f"Cannot download the encoder {name!r} from the model hub ({type(cause or error).__name__}); "
            "check the network and the free disk space, and try again."
        ) from error


def _is_model_name_error(error: BaseException | None) -> bool:
    """Return whether `error` means that the name is malformed, unknown or forbidden, so a retry cannot help."""
    if isinstance(error, huggingface_hub.errors.HfHubHTTPError):
        return error.response.is_client_error and error.response.status_code not in _TRANSIENT_CLIENT_STATUSES
    return isinstance(error, huggingface_hub.errors.HFValidationError)


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _convert_model(source_directory: Path, output_directory: Path) -> None:
    """Write the int8 model to `output_directory`. CTranslate2's own converter needs PyTorch, which takes several GB."""
    config = json.loads((source_directory / "config.json").read_bytes())
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise UserError(
            f"The encoder in {source_directory} is not a BERT model, the only supported type; {_ERROR_HINT}."
        )
    with safetensors.safe_open(source_directory / "model.safetensors", "numpy") as file:
        weights = {name.removeprefix("bert."): file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    model_spec = ctranslate2.specs.TransformerEncoderModelSpec(_build_bert_spec(config, weights))
    model_spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    # Texts arrive as token ids, so the vocabulary only has to be of the right size.
    model_spec.register_vocabulary([str(token_id) for token_id in range(model_spec.get_vocabulary_size())])
    model_spec.config.unk_token = model_spec.config.bos_token = model_spec.config.eos_token = "0"
    model_spec.validate()
    model_spec.optimize(quantization="int8")
    model_spec.save(str(output_directory))


def _build_bert_spec(config: dict[str, Any], weights: dict[str, Array]) -> Any:
    specs = ctranslate2.specs

    def set_linear_weights(spec: Any, *prefixes: str) -> None:
        spec.weight, spec.bias = (
            np.concatenate([weights[f"{prefix}.{part}"] for prefix in prefixes])
            for part in ("weight", "bias")
        )

    def set_layer_norm_weights(spec: Any, prefix: str) -> None:
        spec.gamma = weights[f"{prefix}.LayerNorm.weight"]
        spec.beta = weights[f"{prefix}.LayerNorm.bias"]

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every token is of type 0, so that type embedding is added to the position embeddings.
    encoder.position_encodings.encodings = (
        weights["embeddings.position_embeddings.weight"]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    set_layer_norm_weights(encoder.layernorm_embedding, "embeddings")
    for layer_index, layer in enumerate(encoder.layer):
        prefix = f"encoder.layer.{layer_index}"
        attention = layer.self_attention
        set_linear_weights(
            attention.linear[0], *(f"{prefix}.attention.self.{part}" for part in ("query", "key", "value"))
        )
        set_linear_weights(attention.linear[1], f"{prefix}.attention.output.dense")
        set_layer_norm_weights(attention.layer_norm, f"{prefix}.attention.output")
        set_linear_weights(layer.ffn.linear_0, f"{prefix}.intermediate.dense")
        set_linear_weights(layer.ffn.linear_1, f"{prefix}.output.dense")
        set_layer_norm_weights(layer.ffn.layer_norm, f"{prefix}.output")
    return encoder
