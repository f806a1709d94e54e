from .reading import read as read
from .reshaping import to_long as to_long
