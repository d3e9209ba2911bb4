"""Who may make each call: a table for each protocol, and the world that they run in."""
