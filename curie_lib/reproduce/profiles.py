"""How much work a run does. A profile changes repeats and sizes, never the code path."""

#: Each profile, with the default time limit for one notebook in seconds.
PROFILES = {"quick": 900, "standard": 3600, "paper": 12 * 3600}

# Rough seconds of each notebook on one core, at those profiles. They only order the notebooks
# and tell the time left.
_SECONDS = {
    "01": (13, 22, 27),
    "02": (20, 49, 144),
    "03": (30, 52, 152),
    "04": (13, 46, 481),
    "05": (8, 44, 428),
    "06": (5, 42, 413),
    "07": (8, 14, 14),
    "08": (42, 111, 170),
    "09": (5, 5, 5),
    "10": (35, 97, 97),
    "11": (14, 45, 45),
    "12": (16, 19, 50),
}


def typical_seconds(notebook: str, profile: str) -> int:
    """Roughly how long a notebook takes; one that is not listed counts as the longest."""
    return _SECONDS.get(notebook[:2], max(_SECONDS.values()))[list(PROFILES).index(profile)]
