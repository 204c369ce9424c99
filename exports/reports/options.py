"""What a caller can ask of a report. The page, the API and the command all check their input here."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Literal, Self, get_origin

from django.http import QueryDict
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from workspace.errors import InputError
from workspace.text import storable

Name = Annotated[str, Field(max_length=500), AfterValidator(storable)]
# Left to itself, pydantic would read a bare number as seconds since 1970.
Day = Annotated[
    date, Field(ge=date(1900, 1, 1), le=date(9000, 1, 1)), BeforeValidator(lambda day: date.fromisoformat(str(day)))
]
Cost = Annotated[float, Field(gt=0, le=1e12)]


class ReportOptions(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    by: Name = Field(
        "", description="category, model, run, stage, side, week, month, a question's key or a metadata key"
    )
    since: Day | None = Field(None, description="the first day, as YYYY-MM-DD, by the time of the message")
    until: Day | None = Field(None, description="the last day, which is included")
    population: Literal["all", "flagged", "test"] | None = Field(
        None, description="all traffic, flagged traffic or test runs; by default the first that has labels"
    )
    sample: Name = Field("", description="only these samples, such as round-3; by default, all of them")
    model: Name = Field("", description="only this model's items")
    run: Name = Field("", description="only this run's items")
    side: Literal["train", "heldout", "all"] | None = Field(
        None, description="only this side's items; by default, a score is judged on those that it cannot have seen"
    )
    compare: tuple[Name, ...] = Field((), description="two models or runs (refusals), or two scores (guardrail)")
    score: Name = Field("", description="the score that the guardrail acts on")
    threshold: tuple[float, ...] = Field((), max_length=50, description="a score at or above this blocks")
    judge: Name = Field("", description="narrow the rates by this judge's answers (refusals, guardrail)")
    epsilon: float | None = Field(
        None, ge=0, le=1, description="how far a judge may trail a reviewer (judges); by default 0.2, as for experts"
    )
    block_cost: Cost | None = Field(None, description="what one wrong block costs")
    allow_cost: Cost | None = Field(None, description="what one wrong allow costs, in the same unit")
    monthly_volume: int | None = Field(None, gt=0, le=10**15, description="messages a month")

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"the period ends ({self.until}) before it starts ({self.since})")
        if self.compare and (len(self.compare) != 2 or self.compare[0] == self.compare[1]):
            raise ValueError("a comparison takes two different names")
        return self

    def to_query(self) -> dict[str, object]:
        return self.model_dump(mode="json", exclude_defaults=True)


REPEATABLE = {name for name, field in ReportOptions.model_fields.items() if get_origin(field.annotation) is tuple}


def parse_options(given: Mapping[str, object]) -> ReportOptions:
    """Blank values count as not given, and unknown names are ignored."""
    if isinstance(given, QueryDict):
        given = {name: [*filter(None, given.getlist(name))] if name in REPEATABLE else given[name] for name in given}
    try:
        return ReportOptions.model_validate({name: value for name, value in given.items() if value not in (None, "")})
    except ValidationError as error:
        fault = error.errors()[0]
        message = fault["msg"].removeprefix("Value error, ")
        if not fault["loc"]:
            raise InputError(f"{message[0].upper()}{message[1:]}.") from error
        name = str(fault["loc"][0])
        advice = "Write a date as YYYY-MM-DD, from 1900 to 8999" if name in {"since", "until"} else message
        raise InputError(f"{str(fault['input'])!r} will not do for {name}. {advice}.") from error
