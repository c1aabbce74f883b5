"""What pages and APIs share: middleware, access rules and event streams."""
