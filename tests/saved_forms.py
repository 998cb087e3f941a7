"""One small table, saved in many ways."""

import gzip

import pandas as pd

CLEAN = "city,age,pay,ok\nKöln,31,1234.5,yes\nEspaña,45,-20.25,no\nKöln,27,300,no\n"
HEADER, *ROWS = CLEAN.splitlines()
TABLE = pd.DataFrame(
    {"city": ["Köln", "España", "Köln"], "age": [31, 45, 27], "pay": [1234.5, -20.25, 300], "ok": ["yes", "no", "no"]}
)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "space after comma": CLEAN.replace(",", ", "),
    "single quotes": CLEAN.replace("Köln", "'Köln'").replace("España", "'España'"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "accounting": CLEAN.replace("1234.5", "$1234.50").replace("-20.25", "($20.25)"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "titles": "Staff, by city\n\n" + CLEAN,
    "padded titles": "Staff,,,\nExported,2024-01-05,,\n,,,\n" + CLEAN,
    "groups over the header": "Person,,Work,\n" + CLEAN,
    "comments": "# one, two, three, four\n" + "\n".join([HEADER, ROWS[0], "# checked", *ROWS[1:]]),
    "empty rows": "\n".join([HEADER, "", ROWS[0], ",,,", "  ", *ROWS[1:], ",,,", ""]),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing delimiter": "\n".join([HEADER, *(row + "," for row in ROWS)]),
    "header again": "\n".join([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "units": "\n".join([HEADER, ",years,EUR,", *ROWS]),
    "answer labels": "\n".join([HEADER, "Response,Open-Ended Response,,Response", *ROWS]),
    "questions": "\n".join([HEADER, "Where do you live?,How old are you?,Your pay,All well?", *ROWS]),
    "questions and import ids": "\n".join([HEADER, "City,Age,Pay,OK", ",".join(['"{""ImportId"":""Q""}"'] * 4), *ROWS]),
    "kept as text": CLEAN.replace(",31,", ',="31",').replace(",45,", ",'45,"),
    "double spaced": CLEAN.replace("\n", "\r\r\n"),
    "subtotal with an average": "\n".join([HEADER, *ROWS[:2], "Subtotal,38,1214.25,", ROWS[2]]),
    "row count": CLEAN + "(3 rows)\n\x1a",
    "total and average": CLEAN + "Total,103,,\nAverage,34.3,,\n",
    "totals": CLEAN + "Total,103,1514.25,\n",
    "totals and a note": CLEAN + "Total:,,1514.25,\n\nSource: the payroll office\n",
}
