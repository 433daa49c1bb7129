"""The `say` command. A running server does its work, since loading Django takes longer than speaking a sentence."""
