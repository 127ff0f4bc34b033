"""A report's tables, as a reader would copy them out."""

from html.parser import HTMLParser


class Page(HTMLParser):
    """`tables` holds the body rows of each, by its section's column and its id or class."""

    def __init__(self, path):
        super().__init__()
        self.tables, self.text, self._column, self._rows, self._in_cell = {}, "", None, [], False
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        self.text += " " * (tag in ("dd", "dt", "td", "li"))
        if tag == "section":
            self._column = named["data-column"]
        elif tag == "table":
            name = named.get("id") or named.get("class")
            self._rows = []
            self.tables.setdefault((self._column, name), []).append(self._rows)
        elif tag in ("tr", "th"):
            self._in_cell = False
        elif tag == "td":
            if not self._in_cell:
                self._rows.append([])
            self._rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag != "table"

    def handle_data(self, data):
        self.text += data
        if self._in_cell:
            self._rows[-1][-1] = (self._rows[-1][-1] + data).strip("\n")

    def rows(self, name, column=None):
        (rows,) = self.tables[column, name]
        return [[cell.strip() for cell in row] for row in rows]


def shows(cell, value):
    """Whether the cell is that number, to the digits that it has."""
    if cell == "< 0.0001":
        return value < 0.0001
    digits = cell.replace(",", "").replace("−", "-").rstrip("%")
    scale = 100 if cell.endswith("%") else 1
    return abs(float(digits) - scale * value) <= 0.5001 * 10 ** -len(digits.partition(".")[2])
