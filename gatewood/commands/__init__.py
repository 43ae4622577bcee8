"""One module for each command: a docstring, `add_arguments(parser)` and `run(args)`.

Every module here is loaded to answer `--help`, so each imports NumPy and the like inside `run`.
"""
