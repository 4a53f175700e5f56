"""Version 0.1.0 pickled `table[index]` as abut._shape.Selection. This keeps those pickles open."""

from ._shapes.table import Selection as Selection
