"""Small pages that reproduce faults which people report against browser tools for agents."""
