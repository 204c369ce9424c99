"""`{% load rubric_words %}`: the rubric's vocabulary in plain words."""

from django import template

from rubrics.schema.names import MEANING_NAMES, condition_in_words, same_name_warnings

register = template.Library()

register.filter("meaning_name", lambda meaning: MEANING_NAMES[meaning])
register.filter("condition_of", lambda question, rubric: condition_in_words(rubric, question))
register.filter("same_name_warnings", same_name_warnings)
