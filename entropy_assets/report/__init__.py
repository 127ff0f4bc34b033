"""Charts, the report for a model validator, and values as people read them."""

from entropy_assets.report.chart import Chart, charts_of, charts_of_strongest
from entropy_assets.report.page import described, render_report
from entropy_assets.report.rendering import cell_text, p_value_text
