import pytest

from gptcore import Corpus
from pages.ui import workspace


def test_room_is_made_only_at_the_cost_of_those_who_left(monkeypatch):
    def holding(last_seen):
        return workspace.Workspace(Corpus.from_text("ab" * 250), last_seen=last_seen)

    now = workspace.time.monotonic()
    spaces = {"here": holding(now), "left": holding(now - 200), "long gone": holding(now - 900)}
    monkeypatch.setattr(workspace, "_workspaces", spaces)
    monkeypatch.setattr(workspace, "BUDGET_BYTES", 3000)
    workspace.make_room(1000)
    assert set(spaces) == {"here", "left"}
    with pytest.raises(ValueError, match="no room"):
        workspace.make_room(2500)
    assert "here" in spaces
