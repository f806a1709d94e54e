"""A result whose parameters are named after the terms of a formula."""

from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result


class TermResult(Result):
    """The parts of an interaction may be named in any order."""

    def __getitem__(self, name: str) -> Parameter:
        return super().__getitem__(self._spelling(name))

    def __contains__(self, name: str) -> bool:
        return self._spelling(name) in self.names

    def _spelling(self, name: str) -> str:
        parts = sorted(str(name).split(":"))
        alike = [own for own in self.names if sorted(own.split(":")) == parts]
        return name if name in alike or not alike else alike[0]
