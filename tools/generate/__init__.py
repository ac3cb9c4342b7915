"""Generate all that follows from the definitions of the frames and of the robot file.

`make generate` writes these files, and a test fails if one of them is stale.
"""

from . import dbc, firmware, pages


def generated_files() -> dict[str, str]:
    """Each generated file's text, by its path from the project's root."""
    return {
        "dbc/eel.dbc": dbc.dbc_text(),
        "firmware/eelfw/core/can/codes.py": firmware.codes_module(),
        "firmware/eelfw/core/can/messages.py": firmware.messages_module(),
        "firmware/eelfw/core/can/readings.py": firmware.readings_module(),
        "firmware/eelfw/core/settings_table.py": firmware.settings_module(),
        "docs/reference/faults.md": pages.faults_page(),
        "docs/reference/keys.md": pages.keys_page(),
        "docs/reference/frames.md": pages.frames_page(),
    }
