from .reading import read as read
from .reshaping import to_long as to_long
from .writing import write_table as write_table
