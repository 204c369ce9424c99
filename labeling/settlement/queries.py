from collections import defaultdict
from collections.abc import Collection

from labeling.helpers.values import decode
from labeling.models import FinalLabel
from rubrics.schema import AnswerValue, Rubric

COUNT_LIMIT = 10_000  # disputes are counted up to here


def final_answers(rubric: Rubric, item_ids: Collection[int]) -> dict[int, dict[str, AnswerValue]]:
    """Each item's current labels, in the rubric's order. An item with none gives an empty dict."""
    questions = {question.key: (index, question) for index, question in enumerate(rubric.questions)}
    labels = FinalLabel.objects.current().filter(item__in=item_ids, question__in=questions)
    answers: dict[int, dict[str, AnswerValue]] = defaultdict(dict)
    rows = sorted(labels.values_list("item", "question", "value"), key=lambda row: questions[row[1]][0])
    for item_id, key, value in rows:
        answers[item_id][key] = decode(questions[key][1], value)
    return answers
