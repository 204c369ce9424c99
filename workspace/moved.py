"""Released import paths that have a new home. Every app imports this first, so the old paths keep working."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# The old path gives the very module that is at the new one.
MODULES = {
    "labeling.agreement.cache": "labeling.figures.cache",
    "labeling.agreement.renewal": "labeling.figures.renewal",
    "labeling.agreement.slow_counts": "labeling.figures.slow_counts",
    "labeling.blindness": "labeling.helpers.blindness",
    "labeling.browser.actions": "labeling.items.actions",
    "labeling.browser.arguments": "labeling.items.arguments",
    "labeling.browser.controls": "labeling.items.controls",
    "labeling.browser.fields": "labeling.items.fields",
    "labeling.browser.filters": "labeling.items.filters",
    "labeling.browser.history": "labeling.items.history",
    "labeling.browser.queries": "labeling.items.queries",
    "labeling.browser.rows": "labeling.items.rows",
    "labeling.browser.schema": "labeling.items.schema",
    "labeling.browser.search": "labeling.items.search",
    "labeling.browser.serializers": "labeling.items.serializers",
    "labeling.browser.tasks": "labeling.items.tasks",
    "labeling.categories": "labeling.helpers.categories",
    "labeling.clock": "labeling.helpers.clock",
    "labeling.conversation.actions": "labeling.review.conversation_actions",
    "labeling.conversation.api": "labeling.review.conversation_api",
    "labeling.conversation.views": "labeling.review.conversation_views",
    "labeling.intake.queries": "labeling.items.documents",
    "labeling.meanings": "labeling.helpers.meanings",
    "labeling.revision.moving": "labeling.rounds.moving",
    "labeling.samples": "labeling.helpers.samples",
    "labeling.values": "labeling.helpers.values",
    "workspace.accounts.secrets": "workspace.access.secrets",
    "workspace.caches": "workspace.db.caches",
    "workspace.commands": "workspace.terminal.commands",
    "workspace.csvsafe": "workspace.text.csvsafe",
    "workspace.forms": "workspace.web.forms",
    "workspace.health": "workspace.jobs.health",
    "workspace.install": "workspace.db.install",
    "workspace.links": "workspace.web.links",
    "workspace.middleware": "workspace.web.middleware",
    "workspace.navigation": "workspace.web.navigation",
    "workspace.numbers": "workspace.text.numbers",
    "workspace.pages": "workspace.web.pages",
    "workspace.prepared": "workspace.db.prepared",
    "workspace.signin.lockout": "workspace.accounts.lockout",
    "workspace.signin.provider": "workspace.accounts.provider",
    "workspace.signin.sessions": "workspace.accounts.sessions",
    "workspace.streams": "workspace.terminal.streams",
}

# Names that left a module which is still there.
NAMES = {
    "exports.reports.tasks.alert_the_leads": "exports.receivers.alert_the_leads",
    "labeling.helpers.samples.in_sample": "labeling.items.evidence.in_sample",
    "labeling.intake.starting.fitting_rubric_name": "labeling.intake.fitting.fitting_rubric_name",
    "labeling.agreement.judging.thresholds_of": "labeling.helpers.thresholds.thresholds_of",
    "labeling.agreement.tasks.refresh_count": "labeling.figures.tasks.refresh_count",
    "labeling.rounds.standing.repeat_weekly_rounds": "labeling.rounds.weekly.repeat_weekly_rounds",
    "labeling.review.survey.search_afresh": "labeling.rounds.filling.search_afresh",
    "workspace.jobs.actions.run_job_task": "workspace.jobs.nudges.run_job_task",
}


class _AliasLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MODULES[module.__name__])


class _ForwardingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        def moved_name(name: str) -> Any:
            if (path := NAMES.get(f"{module.__name__}.{name}")) is None:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            home, _, new_name = path.rpartition(".")
            return getattr(import_module(home), new_name)

        vars(module)["__getattr__"] = moved_name
        super().exec_module(module)


class _Finder(MetaPathFinder):
    _forwarding = frozenset(name.rpartition(".")[0] for name in NAMES)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, _AliasLoader())
        if name in self._forwarding and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _ForwardingLoader(name, str(spec.origin))
            return spec
        return None


sys.meta_path.insert(0, _Finder())
