from rubrics.schema.types.base import QuestionType


class Choice(QuestionType):
    key = "choice"
    name = "Choose one"
    position = 1


TYPE = Choice()
