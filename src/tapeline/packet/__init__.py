"""The replication packet: writing it, and computing its tables again."""
