import json
from pathlib import Path


def stored(name):
    """Answers written by make_reference.R or brute_force.py."""
    return json.loads(Path(__file__).with_name(f"{name}.json").read_text())


def ends(interval):
    return interval.low, interval.high
