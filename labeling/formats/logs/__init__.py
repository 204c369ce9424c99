"""What tools and providers write, one module per format. To add one, list its module and its keys here."""

from labeling.formats.logs import (
    anthropic,
    batch,
    bedrock_converse,
    doubleread,
    garak,
    gemini,
    guardrail_log,
    hh_rlhf,
    inspect_log,
    label_studio,
    langfuse,
    llama_guard_call,
    mt_bench,
    openai_chat,
    openai_responses,
    opentelemetry,
    prodigy,
    promptfoo,
    sharegpt,
)
from labeling.formats.logs.base import Format

__all__ = ["FORMATS", "TELLTALE_KEYS", "Format"]

# The first that matches a row reads it.
FORMATS = (
    doubleread.FORMAT,
    inspect_log.FORMAT,
    promptfoo.FORMAT,
    label_studio.TASKS,
    label_studio.ANNOTATIONS,
    prodigy.FORMAT,
    garak.FORMAT,
    garak.HITS,
    langfuse.FORMAT,
    opentelemetry.FORMAT,
    batch.FORMAT,
    llama_guard_call.FORMAT,
    openai_chat.FORMAT,
    openai_responses.FORMAT,
    anthropic.FORMAT,
    gemini.FORMAT,
    bedrock_converse.FORMAT,
    bedrock_converse.INVOCATIONS,
    sharegpt.FORMAT,
    hh_rlhf.FORMAT,
    guardrail_log.FORMAT,
    mt_bench.FORMAT,
)

# A row of any format has one of these. Most rows have none, and asking each format takes longer than reading them.
TELLTALE_KEYS = frozenset(
    {
        *("response", "completion", "result", "modelOutput", "output", "guardrail", "moderation", "object"),
        *("side", "testIdx", "success", "annotations", "completions", "annotation_id", "_input_hash", "_task_hash"),
        *("entry_type", "attempt_id", "traceId", "observations", "custom_id", "schemaType"),
        *("resourceSpans", "scopeSpans", "resourceLogs", "scopeLogs", "context"),
        *("conversations", "chosen", "transcript", "turns", "choices", "requests", "error"),
    }
)
