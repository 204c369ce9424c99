from labeling.intake.actions import import_files
from labeling.messages import as_pair
from labeling.models import Item
from tests.factories import SMALL_RUBRIC, give_final, make_item
from workspace.accounts.actions import command_line_actor

BETTER = "  - {key: better, prompt: Which is better, type: compare}\n"
ONLY_COMPARE = f"name: Pairs\nquestions:\n{BETTER}"
MIXED = SMALL_RUBRIC + BETTER


def make_pair(project, prompt="What helps a cold?", a="Rest and fluids.", b="Nothing does.", better=None, **fields):
    replies = ({"role": "assistant", "content": text} for text in (a, b))
    messages = as_pair([{"role": "user", "content": prompt}], *replies)
    item = make_item(project, messages=messages, judged_turn=0, is_pair=True, **fields)
    if better:
        give_final(item, {"better": better})
    return item


def import_text(project, folder, text, mapping=None, **options):
    (path := folder / "pairs.txt").write_text(text, encoding="utf-8")
    [record] = import_files(command_line_actor(), project, [path], mapping, **options)
    return record, list(Item.objects.filter(source_import=record).order_by("pk"))


def reply(item, name):
    return next(turn["content"] for turn in item.text.messages if turn.get("compared") == name)
