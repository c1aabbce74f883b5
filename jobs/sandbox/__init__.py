"""Runs commands where the kernel confines them: bubblewrap, or sandlock where that cannot run."""
