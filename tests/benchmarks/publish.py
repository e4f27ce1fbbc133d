"""Print a results file as Markdown tables, and render its chart."""

import argparse
from pathlib import Path

from .chart import render_chart
from .results import DEFAULT_FILE, read_medians
from .tables import format_metric_tables, format_target_table
from .targets import check_targets


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.publish", description=__doc__)
    parser.add_argument("--results", type=Path, default=DEFAULT_FILE)
    parser.add_argument("--chart", type=Path, help="the SVG file to write")
    options = parser.parse_args()
    medians = read_medians(options.results)
    if options.chart and not any(case.suite == "table" for case in medians):
        parser.error(f"The chart needs results of the suite table, and {options.results} has none.")
    print(format_metric_tables(medians), "### Targets", format_target_table(check_targets(medians)), sep="\n\n")
    if options.chart:
        options.chart.write_text(render_chart(medians))


if __name__ == "__main__":
    main()
