"""Where the shipped files are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries the dashboard inside the package; a checkout has it alongside.
DASHBOARD = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").is_dir() else _PACKAGE.parent
ASSETS = DASHBOARD / "assets"
