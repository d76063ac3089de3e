"""One short module per page. Its `VIEWS` each draw a figure and return its notebook code."""
