"""Writing agents: the form, drafts, starters, import and export."""
