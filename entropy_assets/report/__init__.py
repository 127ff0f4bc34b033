"""Charts, the report for a model validator, and values as people read them."""

from entropy_assets.report.cells import cell_text
from entropy_assets.report.chart import Chart, charts_of, charts_of_strongest
from entropy_assets.report.page import render_report

__all__ = ["Chart", "cell_text", "charts_of", "charts_of_strongest", "render_report"]
