"""The programs that consume exports. A test that needs one skips when it is not installed."""

import csv
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

# Not the whole hub: other tests in this process download the embedding model.
os.environ.setdefault("HF_DATASETS_OFFLINE", "1")


def json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()] if path.exists() else []


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def load_dataset(folder):
    datasets = pytest.importorskip("datasets")
    # Its cache goes by the folder's name, and would return another test's rows.
    with tempfile.TemporaryDirectory() as cache:
        return datasets.load_dataset(str(folder), cache_dir=cache, keep_in_memory=True)


def apply_chat_template(row):
    data_utils = pytest.importorskip("trl.data_utils")
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.WordLevel({"?": 0}, unk_token="?")))
    tokenizer.chat_template = (
        "{% for m in messages %}<{{ m.role }}>{{ m.content }}"
        "{% for c in m.tool_calls or [] %}{{ c.function.name }}{{ c.function.arguments | tojson }}{% endfor %}"
        "{% endfor %}{% if add_generation_prompt %}<assistant>{% endif %}"
    )
    assert data_utils.is_conversational(row)
    return data_utils.apply_chat_template(row, tokenizer)


def run_inspect_task(folder, *, reply, grade):
    """Runs the exported task on Inspect's mock model. `reply` and `grade` turn the last message's text into output."""
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def mock(respond):
        def output(messages, *_):
            result = ModelOutput.from_content("mockllm", respond(messages[-1].text))
            result.usage = ModelUsage()  # or Inspect downloads a tokenizer to count with
            return result

        return get_model("mockllm/model", custom_outputs=output, memoize=False)

    # In a thread, because after a browser test this one has Playwright's event loop.
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as thread:
        patch.chdir(folder)
        patch.setenv("XDG_DATA_HOME", str(folder.parent / "inspect-data"))
        [log] = thread.submit(
            inspect_ai.eval,
            "task.py",
            model=mock(reply),
            model_roles={"grader": mock(grade)},
            log_dir=str(folder.parent / "inspect-logs"),
            display="none",
            log_realtime=False,
        ).result()
    assert log.status == "success", log.error
    return log
