"""Pages, partials and live panes: one blueprint, named `bp`, for each area."""
