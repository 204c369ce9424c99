"""OpenAI's preference fine-tuning file, which takes one turn of text only."""

from exports.formats import chat
from exports.formats.chat import Row
from exports.formats.examples import Pair
from exports.formats.openai_sft import AVAILABILITY, too_few_rows
from exports.formats.writer import TrainingWriter


class OpenAiDpoWriter(TrainingWriter[Pair]):
    usage = AVAILABILITY

    def unfit(self, example: Pair) -> str | None:
        if chat.uses_tools([*example.prompt, example.chosen, example.rejected]):
            return "uses_tools"
        if sum(message["role"] in ("user", "assistant") for message in example.prompt) > 1:
            return "several_turns"
        return "empty_message" if any(map(chat.is_empty, example.prompt)) else None

    def row(self, example: Pair) -> Row:
        return {
            "input": {"messages": self.turns(example.prompt, chat.for_openai)},
            "preferred_output": [chat.for_openai(example.chosen)],
            "non_preferred_output": [chat.for_openai(example.rejected)],
        }

    def warnings(self) -> list[str]:
        return too_few_rows(self.files["train"].rows)

    def features(self) -> list[Row]:
        outputs = map(self.turns_feature, ("preferred_output", "non_preferred_output"))
        return [{"name": "input", "struct": [self.turns_feature("messages")]}, *outputs]
