"""One self-contained HTML page for results, follow-up analyses and plans."""

from fourfold.reporting.document import report
from fourfold.reporting.provenance import fingerprint

__all__ = ["fingerprint", "report"]
