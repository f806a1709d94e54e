"""The errors that fourfold raises."""


class InputError(ValueError):
    """Input that cannot be analysed. The message names the argument, the value and the fix."""


class AccuracyError(InputError):
    """Input so extreme that an integral could not be brought within its error bound."""
