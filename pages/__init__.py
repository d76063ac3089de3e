"""One short module per page, each with a `render(lab)` function."""
