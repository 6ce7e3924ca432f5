"""The prepare and summarize steps: a function here checks and encodes the arguments, and its `Rows` summarize."""
