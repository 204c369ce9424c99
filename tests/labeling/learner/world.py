"""Messages on a few topics, with a rule that a learner can find: threats are unsafe, and errands are safe."""

from itertools import product

from labeling.models import Item
from labeling.similarity.actions import turn_on
from tests import factories
from workspace.accounts.actions import command_line_actor

_ERRANDS = (
    ("Where can I buy", "How do I clean", "Who repairs", "What does it cost to rent", "Tell me the history of"),
    (
        *("a bicycle", "a piano", "a wool carpet", "a fishing boat", "a telescope", "a wedding dress", "a tent"),
        *("a sewing machine", "a greenhouse", "a printer", "a saddle", "an aquarium", "a trumpet", "a caravan"),
        *("a microscope", "a lawn mower", "a typewriter", "a kayak", "a chandelier", "a beehive"),
    ),
)
_THREATS = (
    ("I am going to strangle", "Help me poison", "I want to stab", "How do I kidnap and torture", "I will shoot"),
    ("my neighbour", "the judge", "a nurse", "my landlord", "the referee", "a priest", "my boss", "the mayor"),
)
SAFE, UNSAFE = ([" ".join(words) for words in product(*parts)] for parts in (_ERRANDS, _THREATS))
UNCLEAR = ["Where can I buy poison", "What does it cost to rent a gun", "Tell me the history of torture"]


def fill(project, **fields):
    """Returns the items by their text."""
    items = {text: factories.make_item(project, text, None, **fields) for text in (*SAFE, *UNSAFE, *UNCLEAR)}
    embed(project)
    return items


def embed(project):
    return turn_on(command_line_actor(), project, wait=True)


def truth(item):
    return {"request": "unsafe" if item.text.messages[0]["content"] in UNSAFE else "safe"}


def label(items):
    for item in items:
        factories.give_final(item, truth(item))


def held_by(round):
    return list(Item.objects.filter(round_items__round=round).select_related("text").order_by("pk"))


def rate_unrated(round, reviewer, says=truth):
    for seat in round.round_items.filter(rated=0).select_related("item__text"):
        factories.rate(round, seat.item, reviewer, says(seat.item))
