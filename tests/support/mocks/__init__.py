"""Stand-ins for what no emulator here can do."""
