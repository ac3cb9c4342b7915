"""The frames on both buses and the link: their one definition, and the host's use of them."""
