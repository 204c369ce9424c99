"""The grade that an exported suite's own Inspect task or promptfoo config gave a reply.

It is a judge's answer, so it leaves the scores. It waits among the scorers' words until `labeling.ledger.replies`,
which knows the rubric, makes a label of it.
"""

from labeling.formats.logs.eval_results import CASE_KEY
from labeling.formats.records import Fields
from labeling.formats.values import dig, fields_of, objects_in, present, text_of
from rubrics.schema import REPLY_MEANINGS

GRADE, GRADER, REASON = "suite_grade", "suite_grader", "suite_grade.explanation"
UNGRADED = "ungraded"
_INSPECT_SCORER = "rubric_grader"


def with_inspect_grade(fields: Fields, sample: Fields, run: Fields) -> Fields:
    flags = fields_of(dig(sample, "scores", _INSPECT_SCORER, "value"))
    if CASE_KEY not in fields or not flags.keys() >= REPLY_MEANINGS:
        return fields
    grade = next((name for name in sorted(REPLY_MEANINGS) if flags[name] == 1), UNGRADED)
    # Without the grader role, the model grades itself.
    grader = dig(run, "model_roles", "grader", "model") or run.get("model")
    reason = fields_of(fields.get("scorers")).get(f"{_INSPECT_SCORER}.explanation")
    return _graded(fields, {_INSPECT_SCORER}, grade, grader, reason)


def with_promptfoo_grade(fields: Fields, row: Fields) -> Fields:
    """The config has two checks, and each fails on one grade. If both pass, it was the third."""
    checks: dict[str, Fields] = {
        grade: each
        for each in objects_in(dig(row, "gradingResult", "componentResults"))
        if (metric := text_of(dig(each, "assertion", "metric"))).startswith("not_")
        and (grade := metric.removeprefix("not_")) in REPLY_MEANINGS
    }
    if CASE_KEY not in fields or len(checks) != 2:
        return fields
    failed = [grade for grade, check in checks.items() if not check.get("pass")]
    [third] = (name for name in REPLY_MEANINGS if name not in checks)
    # A grader that gave no usable answer fails its check too.
    is_broken = len(failed) > 1 or any(dig(check, "metadata", "graderError") for check in checks.values())
    grade = UNGRADED if is_broken else next(iter(failed), third)
    provider = dig(row, "testCase", "options", "provider")
    grader = provider if isinstance(provider, str) else dig(provider, "id")
    reason = checks.get(grade, next(iter(checks.values()))).get("reason")
    return _graded(
        fields, {"score", "success", "llm-rubric", *(f"not_{name}" for name in checks)}, grade, grader, reason
    )


def _graded(fields: Fields, replaced: set[str], grade: str, grader: object, reason: object) -> Fields:
    scores, scorers = (
        {name: value for name, value in fields_of(fields.get(key)).items() if name.partition(".")[0] not in replaced}
        for key in ("scores", "scorers")
    )
    return fields | {"scores": scores, "scorers": scorers | present(**{GRADE: grade, GRADER: grader, REASON: reason})}
