"""The audit log in plain words, for its page. Downloads, commands and the API keep the stored keys."""

from collections import defaultdict
from collections.abc import Iterable

from django.apps import apps

from workspace.audit.phrases import ACTIONS, FLAGS, NAMED_TARGETS, PHRASES, TARGETS
from workspace.models import AuditEvent, User

# Their values are keys of ours, such as `over_refusal`. Other values are people's own words, and stay as they are.
_HOLD_KEYS = {"cause", "kind", "measure", "purpose", "scope", "selection"}
_COUNTED = {"items": "item", "added": "item", "size": "item", "min_items": "item", "rows": "row"}
_COUNTED |= {"ratings": "rating", "prompts": "prompt", "overlap": "reviewer", "reopened_items": "item"}
_COUNTED |= {"carried_items": "item", "categories": "category"}
# Row numbers, which mean nothing to a reader.
_HIDDEN = {"edit", "number", "rating"}


def action_in_words(action: str) -> str:
    return ACTIONS.get(action) or _spaced(action.replace(".", " ")).capitalize()


def targets_in_words(events: Iterable[AuditEvent]) -> dict[str, str]:
    """By target. It takes one query for each kind that has names."""
    ids: dict[str, set[str]] = defaultdict(set)
    for kind, _, pk in (event.target.partition(":") for event in events if event.target):
        ids[kind].add(pk)
    words: dict[str, str] = {}
    for kind, pks in ids.items():
        words |= {f"{kind}:{pk}": TARGETS.get(kind, f"{kind.capitalize()} {{}}").format(pk) for pk in pks}
        if kind == "user":
            words |= {f"user:{user.pk}": str(user) for user in User.objects.filter(pk__in=pks)}
        elif kind in NAMED_TARGETS:
            app, field, pattern = NAMED_TARGETS[kind]
            names = apps.get_model(app, kind).objects.filter(pk__in=pks).values_list("pk", field)
            words |= {f"{kind}:{pk}": pattern.format(name) for pk, name in names if name}
    return words


def details_in_words(event: AuditEvent) -> str:
    # In a change of settings, turning something off is the news.
    shows_off = event.action in {"project.changed", "judge.changed", "judge.run", "judge.draft_tried"}
    parts = [_detail(name, value, shows_off) for name, value in event.details.items() if name not in _HIDDEN]
    text = " · ".join(filter(None, parts))
    return text[:1].upper() + text[1:]


def _detail(name: str, value: object, shows_off: bool) -> str:
    if isinstance(value, bool):
        words = FLAGS.get(name, _spaced(name))
        return f"{words}: {'on' if value else 'off'}" if shows_off else words if value else ""
    if value in (None, "", [], {}):
        return f"{_spaced(name)}: none" if shows_off else ""
    if isinstance(value, int) and name in _COUNTED:
        noun = _COUNTED[name]
        text = f"{value:,} {noun if value == 1 else 'categories' if noun == 'category' else f'{noun}s'}"
        return PHRASES.get(name, "{}").format(text)
    if name in {"rate", "share"} and isinstance(value, float):
        text = f"{value * 100:g}%"
    elif isinstance(value, dict):
        text = ", ".join(f"{key} ({each})" for key, each in value.items())
    elif isinstance(value, list):
        text = ", ".join(map(str, value))
    else:
        text = _spaced(str(value)) if name in _HOLD_KEYS else str(value)
    return PHRASES.get(name, f"{_spaced(name)}: {{}}").format(text)


def _spaced(key: str) -> str:
    return key.replace("_", " ")
