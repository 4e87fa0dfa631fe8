"""Short flows against the dropdowns, pickers, sliders, editors and grids of third-party libraries."""
