"""Write the generated files. Run it from the project's root."""

from pathlib import Path

from . import generated_files

for name, text in generated_files().items():
    Path(name).write_text(text, encoding="utf-8", newline="\n")
