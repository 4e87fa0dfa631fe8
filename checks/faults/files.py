"""Writes the small workbooks and PDFs that the cases need."""

import io
import zipfile

# A cell is empty, a text, a formula with no saved result such as "=A1", or a number and its format's index from 1.
Cell = str | tuple[float, int] | None
SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"


def cell_xml(address: str, cell: Cell) -> str:
    if cell is None:
        return ""
    if isinstance(cell, tuple):
        return f'<c r="{address}" s="{cell[1]}"><v>{cell[0]}</v></c>'
    if cell.startswith("="):
        return f'<c r="{address}"><f>{cell[1:]}</f><v></v></c>'
    return f'<c r="{address}" t="inlineStr"><is><t>{cell}</t></is></c>'


def link(kind: str, target: str) -> str:
    relation = f'<Relationship Id="r1" Type="{RELATIONS}/{kind}" Target="{target}"/>'
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{relation}</Relationships>'


def workbook(
    rows: list[list[Cell]], formats: tuple[str, ...] = (), hidden: tuple[int, ...] = (), tail: str = ""
) -> bytes:
    """`hidden` holds the numbers of rows, and `tail` is XML that follows the sheet's data."""
    data = ""
    for number, row in enumerate(rows, 1):
        cells = "".join(cell_xml(f"{chr(ord('A') + column)}{number}", cell) for column, cell in enumerate(row))
        data += f'<row r="{number}" hidden="{int(number in hidden)}">{cells}</row>'
    codes = "".join(f'<numFmt numFmtId="{164 + n}" formatCode="{code}"/>' for n, code in enumerate(formats))
    styles = '<xf numFmtId="0"/>' + "".join(f'<xf numFmtId="{164 + n}"/>' for n in range(len(formats)))
    sheets = '<sheets><sheet name="Orders" sheetId="1" r:id="r1"/></sheets>'
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types"/>',
        "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{RELATIONS}">{sheets}</workbook>',
        "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
        "xl/styles.xml": f"<styleSheet {MAIN}><numFmts>{codes}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>",
        "xl/worksheets/sheet1.xml": f"<worksheet {MAIN}><sheetData>{data}</sheetData>{tail}</worksheet>",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def pdf(content: bytes, filters: bytes) -> bytes:
    """Returns a PDF of one page, whose content stream has these filters."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<<>>>>",
        b"<</Filter[%s]/Length %d>>\nstream\n%s\nendstream" % (filters, len(content), content),
    ]
    data, table = b"%PDF-1.5\n", b""
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    trailer = b"trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % len(data)
    return data + b"xref\n0 5\n0000000000 65535 f \n" + table + trailer
