"""OpenAI's chat fine-tuning file. Its checker refuses unknown keys, so rows carry no ids."""

from exports.formats import chat
from exports.formats.chat import Row
from exports.formats.examples import Exchange
from exports.formats.writer import TrainingWriter

FEWEST_ROWS = 10
AVAILABILITY = (
    "OpenAI is winding down its fine-tuning platform, and it is closed to new users. Check that your organisation "
    "can still start a job there, or that your provider reads this shape."
)


def too_few_rows(rows: int) -> list[str]:
    return [f"OpenAI wants at least {FEWEST_ROWS} training rows, and there are {rows}."] * (0 < rows < FEWEST_ROWS)


class OpenAiSftWriter(TrainingWriter[Exchange]):
    usage = AVAILABILITY

    def unfit(self, example: Exchange) -> str | None:
        return "empty_message" if any(map(chat.is_empty, example.prompt)) else None

    def row(self, example: Exchange) -> Row:
        messages = self.turns([*example.prompt, example.reply], chat.for_openai)
        for message in messages:
            if message["role"] == "assistant":
                message["weight"] = int(message is messages[-1])
        return {"messages": messages}

    def warnings(self) -> list[str]:
        return too_few_rows(self.files["train"].rows)

    def features(self) -> list[Row]:
        return [self.turns_feature("messages", {"name": "weight", "dtype": "int64"})]
