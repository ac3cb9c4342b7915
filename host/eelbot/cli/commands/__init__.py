"""The subcommands of `eel`: a module for each, or for a pair that shares its code."""
