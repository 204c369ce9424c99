from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Generic, TypeVar

from exports.formats import chat
from exports.formats.chat import Row
from exports.formats.examples import Classified, Exchange, Pair
from exports.formats.folder import Folder, RowFile
from labeling.messages import Message

Example = TypeVar("Example")
TrainingExample = TypeVar("TrainingExample", Exchange, Pair, Classified)


class Writer(ABC, Generic[Example]):
    usage: ClassVar[str] = ""  # a section of the dataset card

    def unfit(self, example: Example) -> str | None:
        """The reason why this format cannot hold the example, if there is one."""
        return None

    @abstractmethod
    def write(self, example: Example) -> RowFile:
        """Returns the main file that took the example, as its last row."""

    def close(self) -> None:
        return None

    def warnings(self) -> list[str]:
        return []

    @abstractmethod
    def card_header(self) -> Row:
        """The front matter of the dataset card, which tells `load_dataset` the files and their columns."""


class TrainingWriter(Writer[TrainingExample]):
    """One JSON Lines file per split."""

    task: ClassVar[str] = "text-generation"

    def __init__(self, folder: Folder) -> None:
        self.files = {split: folder.json_lines(f"{split}.jsonl") for split in ("train", "validation", "heldout")}
        self.files["train"].open()
        self._has_tools = False

    @abstractmethod
    def row(self, example: TrainingExample) -> Row: ...

    @abstractmethod
    def features(self) -> list[Row]: ...

    def write(self, example: TrainingExample) -> RowFile:
        file = self.files[example.split]
        file.write(self.row(example))
        return file

    def card_header(self) -> Row:
        splits = {"test" if split == "heldout" else split: file for split, file in self.files.items()}
        return {
            "task_categories": [self.task],
            "configs": card_configs(splits),
            "dataset_info": {"features": self.features()},
        }

    def turns(self, messages: Sequence[Message], shape: Callable[[Message], Row] = chat.for_trl) -> list[Row]:
        self._has_tools = self._has_tools or chat.uses_tools(messages)
        return [shape(message) for message in chat.well_formed(messages)]

    def turns_feature(self, name: str, *more_fields: Row) -> Row:
        # Tool arguments have no fixed columns, so such messages are declared as JSON.
        return {"name": name, "list": "json" if self._has_tools else [*text_features("role", "content"), *more_fields]}


def text_features(*names: str) -> list[Row]:
    return [{"name": name, "dtype": "string"} for name in names]


def card_configs(splits: Mapping[str, RowFile]) -> list[Row]:
    files = [{"split": split, "path": file.name} for split, file in splits.items() if file.rows]
    return [{"config_name": "default", "data_files": files}]
