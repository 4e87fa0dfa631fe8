"""Counts the turns and the output that a model needs for tasks on real apps, through wend and through its peers."""
