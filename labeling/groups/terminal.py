from labeling.groups.figures import Fields, GroupFigures
from workspace.terminal.commands import table


def groups_text(figures: GroupFigures) -> str:
    headers = [
        "Category",
        *(f"{name}: {what}" for name in (figures.first, figures.second) for what in ("alpha", "nominal")),
    ]
    parts = []
    for key, whole in figures.questions.items():
        rows = [[name, *_figures(figures, each)] for name, each in [("All", whole), *whole["by"].items()]]
        confusion = whole["between"]["confusion"]
        pairs = [[option, *counts.values()] for option, counts in confusion.items()]
        parts += [
            table([*headers, "Pairs", "Same answer", "Kappa"], rows, key),
            table([f"{figures.first} down, {figures.second} across", *confusion], pairs),
            whole["between"]["words"],
        ]
    return "\n".join(parts)


def _figures(figures: GroupFigures, each: Fields) -> list[object]:
    within = (
        each["groups"][name][key] for name in (figures.first, figures.second) for key in ("alpha", "nominal_alpha")
    )
    numbers = [*within, each["between"]["pairs"], each["between"]["raw"], each["between"]["kappa"]]
    return [f"{number:.3f}" if isinstance(number, float) else number for number in numbers]
