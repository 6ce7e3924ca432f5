"""From data as users hold it to a few plain array types, with an error that names the cause for the rest."""
