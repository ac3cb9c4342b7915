"""The kit from which every web page is built, and the report of a run.

`pages` renders templates, `plots` builds pages of plotly figures, and `signals` derives labels and
units from the frame definitions. `assets/` has the shared templates, styles and drawing scripts.
"""
