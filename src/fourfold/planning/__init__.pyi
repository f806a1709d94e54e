from .interface import power as power
from .interface import sample_size as sample_size
