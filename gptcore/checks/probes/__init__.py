"""Each probe takes a `Subject`, and yields its findings or raises `CannotTell`.

They test behaviour. None looks at what a module is called, or at its source.
"""
