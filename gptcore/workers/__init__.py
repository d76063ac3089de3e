"""Long work runs in processes of its own, one for each core."""
