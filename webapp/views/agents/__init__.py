"""The pages of agents: the list, the form, files, versions, and import and export."""
