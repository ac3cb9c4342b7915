"""Studies run many whole-firmware simulations in parallel: a sweep, or a search for a gait.

`study` runs either one. `grid` and `search` choose the runs, `runner` and `workers` distribute
them, `swim` measures each, and `folder` keeps the results.
"""
