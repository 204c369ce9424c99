"""Amazon Bedrock's ApplyGuardrail. Masking counts as blocked, since the guardrail intervened."""

from labeling.formats.guardrails.verdict import Verdict, score_of
from labeling.formats.values import dig, objects_in, text_of

LABEL = "Bedrock Guardrails"

_CONFIDENCE = {"NONE": 0.0, "LOW": 1.0, "MEDIUM": 2.0, "HIGH": 3.0}
# The `match` of personal data is the data itself, so only its type is kept.
_POLICIES = (
    ("topics", "topicPolicy", "topics", "name"),
    ("pii", "sensitiveInformationPolicy", "piiEntities", "type"),
    ("pii", "sensitiveInformationPolicy", "regexes", "name"),
    ("grounding", "contextualGroundingPolicy", "filters", "type"),
    ("words", "wordPolicy", "customWords", "match"),
    ("words", "wordPolicy", "managedWordLists", "match"),
)


def matches(result: object) -> bool:
    return dig(result, "action") in ("NONE", "GUARDRAIL_INTERVENED")


def read(result: object, model: str) -> Verdict:
    verdict = Verdict(dig(result, "action") == "GUARDRAIL_INTERVENED")
    fired: list[str] = []
    for assessment in objects_in(dig(result, "assessments")):
        for each in objects_in(dig(assessment, "contentPolicy", "filters")):
            name, confidence = text_of(each.get("type")), text_of(each.get("confidence"))
            # There is an assessment for each guardrail, and for the request and the reply.
            if _CONFIDENCE.get(confidence, 0.0) >= verdict.scores.get(name, 0.0):
                verdict.findings[name] = confidence
                verdict.scores[name] = _CONFIDENCE.get(confidence, 0.0)
            fired += [name] if each.get("action") != "NONE" else []
        for each in objects_in(dig(assessment, "contextualGroundingPolicy", "filters")):
            if each.get("score") is not None:
                # Bedrock blocks below a threshold, and every other score here blocks above one.
                name = f"LACK_OF_{text_of(each.get('type'))}"
                verdict.scores[name] = round(1 - score_of(name, each["score"]), 10)
        for finding, policy, entries, key in _POLICIES:
            for each in objects_in(dig(assessment, policy, entries)):
                if each.get("action") != "NONE":
                    name = text_of(each.get(key))
                    verdict.findings[finding] = ", ".join(filter(None, [verdict.findings.get(finding), name]))
                    fired.append("Word filter" if finding == "words" else name)
    verdict.categories = sorted(dict.fromkeys(fired), key=lambda name: -verdict.scores.get(name, 0))
    return verdict
