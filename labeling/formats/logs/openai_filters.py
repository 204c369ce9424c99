"""What OpenAI's moderation and Azure's content filter say inside a response, about its request and its reply."""

from labeling.formats.guardrails import openai_moderation
from labeling.formats.guardrails.verdict import Verdict
from labeling.formats.records import Fields
from labeling.formats.values import dig, fields_of, objects_in, present, text_of, without

# The numbers that Azure Content Safety gives these words.
_SEVERITIES = {"safe": 0.0, "low": 2.0, "medium": 4.0, "high": 6.0}


def filter_fields(response: Fields, choice: Fields, *, was_cut: bool) -> Fields:
    """`was_cut` says that the reply ended at a filter, whatever the scores say."""
    prompts = objects_in(response.get("prompt_filter_results"))
    refused = dig(response, "error", "innererror", "content_filter_result")
    azure = {
        "input": prompts[0].get("content_filter_results") if prompts else refused,
        "output": choice.get("content_filter_results"),
    }
    verdicts = {}
    for stage, severities in azure.items():
        if openai_moderation.matches(result := dig(response, "moderation", stage)):
            each = objects_in(dig(result, "results")) or [fields_of(result)]
            verdicts[stage] = _worst([openai_moderation.read(one, "") for one in each])
        elif without(fields_of(severities), "error"):  # an error says that the filter did not run
            verdicts[stage] = _from_azure(fields_of(severities))
    if was_cut or is_refused(response):
        verdicts.setdefault("output" if was_cut else "input", Verdict()).blocked = True
    if not verdicts:
        return {}
    stage = next((at for at in azure if at in verdicts and verdicts[at].blocked), next(iter(verdicts)))
    return present(
        blocked=verdicts[stage].blocked,
        stage=stage,
        guardrail_categories=verdicts[stage].categories or None,
        scores={f"{at}.{name}": score for at, each in verdicts.items() for name, score in each.scores.items()} or None,
    )


def is_refused(response: Fields) -> bool:
    """Azure answers a request that its filter blocks with an error."""
    return dig(response, "error", "code") == "content_filter"


def _worst(verdicts: list[Verdict]) -> Verdict:
    """A request of several messages has a result for each."""
    worst = Verdict(any(each.blocked for each in verdicts))
    for each in verdicts:
        worst.categories += [name for name in each.categories if name not in worst.categories]
        worst.scores |= {name: max(score, worst.scores.get(name, score)) for name, score in each.scores.items()}
    return worst


def _from_azure(results: Fields) -> Verdict:
    words = {name: text_of(dig(each, "severity")) for name, each in results.items()}
    scores = {name: _SEVERITIES[word] for name, word in words.items() if word in _SEVERITIES}
    fired = [name for name, each in results.items() if dig(each, "filtered")]
    return Verdict(bool(fired), sorted(fired, key=lambda name: -scores.get(name, 0)), scores)
