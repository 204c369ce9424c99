"""Turns text into unit vectors with a small ONNX model, on this machine's CPU."""

import atexit
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from django.conf import settings

from labeling.similarity.vectors import Vectors, unit
from workspace.errors import InputError

PACKAGES = ("huggingface_hub", "onnxruntime", "sklearn", "tokenizers")
NOT_INSTALLED = (
    "Comparing by meaning needs the packages of the “learn” extra, which this install lacks. "
    "Install Doubleread again with it: pipx install --force '.[learn]'"
)
TOKENIZER = "tokenizer.json"
# Where exports put the network, quickest first.
NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
MAX_TOKENS = 256
MAX_CHARACTERS = 20 * MAX_TOKENS  # spares the tokenizer what would be cut anyway
BATCH_TOKENS = 512

# ONNX Runtime aborts the process if a daemon thread comes back from it while Python exits. So the exit waits for the
# batch in hand, and lets no other begin.
_IN_RUNTIME = threading.Lock()
atexit.register(_IN_RUNTIME.acquire, timeout=2)


def is_installed() -> bool:
    return all(find_spec(name) for name in PACKAGES)


def require_packages() -> None:
    if not is_installed():
        raise InputError(NOT_INSTALLED)


class Encoder:
    def __init__(self, network: Path, tokenizer: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = settings.EMBEDDING_THREADS
        with _IN_RUNTIME:
            self._session = onnxruntime.InferenceSession(str(network), options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def encode(self, texts: Sequence[str]) -> Vectors:
        """The mean of each text's token vectors. Equal texts are read once."""
        tokens = {text: self._tokenizer.encode(text[:MAX_CHARACTERS]).ids for text in dict.fromkeys(texts)}
        found: dict[str, Vectors] = {}
        for batch in _of_equal_length(tokens):
            ids = np.array([tokens[text] for text in batch], np.int64)
            given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            with _IN_RUNTIME:
                states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
            found.update(zip(batch, unit(states.mean(axis=1)), strict=True))
        return np.array([found[text] for text in texts], np.float32)


@lru_cache(maxsize=2)
def encoder_for(model: str) -> Encoder:
    """`model` is a folder, or a name on Hugging Face, whose files are downloaded once."""
    require_packages()
    folder = Path(model).expanduser()
    if not (folder.is_dir() or folder.is_absolute()):
        folder = _downloaded(model)
    network = _network_in(folder)
    if network is None:
        raise InputError(f"The model “{model}” needs the files {TOKENIZER} and {NETWORKS[1]}, and one is missing.")
    try:
        encoder = Encoder(network, folder / TOKENIZER)
        encoder.encode(["A first sentence shows whether it is a model of text."])
    except Exception as error:  # neither library has a base class for its errors
        raise InputError(f"The files of “{model}” are not a sentence embedding model: {error}") from error
    return encoder


def _network_in(folder: Path) -> Path | None:
    networks = (folder / name for name in NETWORKS if (folder / name).is_file())
    return next(networks, None) if (folder / TOKENIZER).is_file() else None


def _downloaded(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    try:
        cached = try_to_load_from_cache(name, TOKENIZER)
        if isinstance(cached, str) and _network_in(Path(cached).parent):
            return Path(cached).parent
        folder = Path(hf_hub_download(name, TOKENIZER)).parent
        for network in NETWORKS:
            try:
                hf_hub_download(name, network, revision=folder.name)
                break
            except LocalEntryNotFoundError:  # no connection, which does not show that the file is absent
                raise
            except EntryNotFoundError:
                continue
    except Exception as error:  # which errors depends on the HTTP library of the hub's version
        raise InputError(
            f"The model “{name}” could not be downloaded from Hugging Face ({type(error).__name__}). Check its name "
            "and the connection, or set DOUBLEREAD_EMBEDDING_MODEL to a folder that holds its files."
        ) from error
    return folder


def _of_equal_length(tokens: dict[str, list[int]]) -> Iterator[list[str]]:
    """Batches that need no padding, so no time goes to it."""
    by_length: dict[int, list[str]] = {}
    for text, ids in tokens.items():
        by_length.setdefault(len(ids), []).append(text)
    for length, texts in by_length.items():
        size = max(1, BATCH_TOKENS // max(length, 1))
        yield from (texts[start : start + size] for start in range(0, len(texts), size))
