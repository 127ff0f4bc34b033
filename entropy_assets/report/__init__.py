"""Charts, and the report for a model validator."""

from entropy_assets.report.chart import Chart, chart_of
from entropy_assets.report.page import render_report

__all__ = ["Chart", "chart_of", "render_report"]
