"""The arena's game server. README.md says where to start reading."""
