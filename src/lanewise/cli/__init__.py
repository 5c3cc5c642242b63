"""The `lanewise` command: one file for each subcommand."""
