"""How a share is written, on every page and in every file. No Django."""

MOST_DECIMALS = 5


def percent(share: float, decimals: int = 1) -> str:
    """With more decimals where it takes them not to round a rare event to none or to all."""
    while 0 < min(share, 1 - share) < 0.5 * 10 ** -(decimals + 2) and decimals < MOST_DECIMALS:
        decimals += 1
    return f"{share:.{decimals}%}"
