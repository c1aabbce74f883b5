"""What a person does with a whole chat of their own: exporting, sharing and deleting it, and trying drafts in it."""
