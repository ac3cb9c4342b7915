"""`eel decode` turns a CAN log into physical values, as CSV or MCAP, and counts its frames."""

from pathlib import Path

from ..options import LOG, File, FileOptions, check_suffix, command, option
from ..output import labelled, progress, warn

_COUNTS = ("frames", "decoded", "unknown", "error_frames", "remote_frames", "malformed")


@command
def decode(
    cli: FileOptions,
    log_path: Path = LOG,
    out: File = option("--out FILE", "Write this .csv or .mcap file. Default: only count."),
    dbc: File = option("--dbc FILE", "Decode with this database instead of the robot's."),
) -> None:
    """Turn a CAN log into physical values.

    It writes CSV, or MCAP for Foxglove and PlotJuggler.
    """
    from eelbot.logs.decoding.decoder import Decoder
    from eelbot.logs.readers.log import Log
    from eelbot.logs.writers.values import write_csv, write_mcap

    check_suffix(out, ".csv", ".mcap")
    cli.given_robot()
    is_mcap = out is not None and out.suffix.lower() == ".mcap"
    log = Log(log_path, needs_times=is_mcap)
    decoder = Decoder(log, dbc, needs_values=bool(out))
    with progress("Decoding") as log.on_progress:
        if out:
            with cli.writing(out, inputs=(log.path, dbc)) as (file,):
                (write_mcap if is_mcap else write_csv)(file, decoder)
        else:
            for _ in decoder.chunks():
                pass

    summary = decoder.summary() | {"out": str(out) if out else None}
    for warning in decoder.warnings():
        warn(warning)
    counts = {key.replace("_", " "): f"{summary[key]:>12,}" for key in _COUNTS}
    ending = f"Wrote {summary['values']:,} values to {out}"
    advice = "Nothing written: --out FILE.csv or FILE.mcap saves the values."
    cli.print(summary, labelled(counts, 14), ending if out else advice)
