"""`kumite doctor`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kumite.cli.options import JsonFlag
from kumite.cli.output import print_json, print_table

_REPORT_HELP = "Also write a report to attach to a bug. It leaves out secrets and your user name."


def doctor(
    report: Annotated[Path | None, typer.Option(metavar="FILE", help=_REPORT_HELP)] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check this machine: Python, libraries, the window, emulators, Docker, ROMs and games."""
    from kumite.gui.doctor.checks import run_checks
    from kumite.gui.doctor.report import bug_report
    from kumite.system.files import expanded, write_whole

    findings = run_checks()
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        print_table(("Check", "Status", "Details"), findings)
    if report is not None:
        write_whole(expanded(report), bug_report(findings))
        print(f"Wrote the report to {report}.", file=sys.stderr)
    raise typer.Exit(int(any(finding.status == "problem" for finding in findings)))
