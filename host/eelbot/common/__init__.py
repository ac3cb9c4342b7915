"""What every package uses: errors, the cache, Ctrl-C, TOML files and safe writing."""
