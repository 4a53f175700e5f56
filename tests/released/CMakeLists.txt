# What every release promised, held against the present library.
