"""The wheeled snake of n links. docs/guides/snake.md derives the formulas."""
