"""What a page and the tasks API can both do: one function for each action."""
