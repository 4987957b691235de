"""What a paper must disclose of its instruments, written from the records of a home."""
