"""Files of each kind that wend reads, as lists of parts, and the functions that pack them with the right checksums."""

import io
import struct
import zipfile
import zlib

Parts = list[tuple[str, bytes]]
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STREAM = b"\nstream\n"


def pack_zip(parts: Parts) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in dict(parts).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def pack_pdf(parts: Parts) -> bytes:
    """A part is an object. One with a stream has the entries of its dictionary, and then the content."""
    file, offsets = bytearray(b"%PDF-1.5\n"), []
    for number, (_, body) in enumerate(parts, 1):
        entries, has_stream, content = body.partition(STREAM)
        if has_stream:
            content = zlib.compress(content)
            body = b"<<%b/Filter/FlateDecode/Length %d>>%b%b\nendstream" % (entries, len(content), STREAM, content)
        offsets.append(len(file))
        file += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    table, size = b"".join(b"%010d 00000 n \n" % offset for offset in offsets), len(parts) + 1
    end = b"xref\n0 %d\n0000000000 65535 f \n%btrailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return bytes(file) + end % (size, table, size, len(file))


def pack_png(parts: Parts) -> bytes:
    file = b"\x89PNG\r\n\x1a\n"
    for name, content in parts:
        chunk = name.encode() + (zlib.compress(content) if name == "IDAT" else content)
        file += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return file


def pack_jpeg(parts: Parts) -> bytes:
    """A part is a segment, named by its marker, or the coded picture."""
    file = b"\xff\xd8"
    for marker, content in parts:
        segment = content[:65000]
        file += bytes.fromhex(f"ff{marker}{len(segment) + 2:04x}") + segment if marker else content
    return file + b"\xff\xd9"


def pack_text(parts: Parts) -> bytes:
    return b"\n".join(line for _, line in parts)


def pdf(pages: int = 2, lines: int = 2) -> Parts:
    first = 10
    kids = b" ".join(b"%d 0 R" % (first + 2 * page) for page in range(pages))
    resources = b"/Resources<</Font<</A 3 0 R/B 4 0 R>>/XObject<</X 7 0 R/I 8 0 R>>>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R/WendSource1 9 0 R>>",
        b"<</Type/Pages/Kids[%b]/Count %d/MediaBox[0 0 612 792]%b>>" % (kids, pages, resources),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica"
        b"/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[200/eacute/Euro]>>>>",
        b"<</Type/Font/Subtype/Type0/BaseFont/B/Encoding/Identity-H/DescendantFonts[5 0 R]/ToUnicode 6 0 R>>",
        b"<</Type/Font/Subtype/CIDFontType2/BaseFont/B/DW 500/W[1[500 600] 3 9 700]/FontDescriptor<</Flags 4>>>>",
        STREAM + b"begincmap\n1 begincodespacerange\n<0000> <FFFF>\nendcodespacerange\n"
        b"1 beginbfchar\n<0001> <706F>\nendbfchar\n1 beginbfrange\n<0002> <0009> <0041>\nendbfrange\nendcmap\n",
        b"/Type/XObject/Subtype/Form/BBox[0 0 9 9]" + STREAM + b"BT /A 9 Tf 9 9 Td (Footer) Tj ET",
        b"/Subtype/Image/Width 2/Height 2/BitsPerComponent 8/ColorSpace/DeviceGray" + STREAM + b"abcd",
        b"/Lengths[1 2]" + STREAM + b"Lamp",
    ]
    for page in range(pages):
        text = b" ".join(
            b"0 -14 Td [(Lamp %d of page %d)-300(costs 24)] TJ" % (line, page + 1) for line in range(lines)
        )
        content = b"q 1 0 0 1 0 0 cm BT /A 12 Tf 72 760 Td %b /B 12 Tf <00010003> Tj ET Q /X Do /I Do" % text
        objects += [b"<</Type/Page/Parent 2 0 R/Contents %d 0 R>>" % (first + 2 * page + 1), STREAM + content]
    return [("", body) for body in objects]


def relationships(*targets: tuple[str, str]) -> bytes:
    each = (f'<Relationship Id="r{at}" Type="{OFFICE}/{kind}" Target="{to}"/>' for at, (kind, to) in enumerate(targets))
    return f"<Relationships>{''.join(each)}</Relationships>".encode()


def docx() -> Parts:
    run = "<w:r><w:t>Lamp &amp; caf&#233;</w:t><w:tab/><w:br/></w:r>"
    paragraph = f'<w:p><w:pPr><w:ind w:left="720"/></w:pPr>{run}<w:del>{run}</w:del></w:p>'
    table = f"<w:tbl><w:tr><w:tc>{paragraph}</w:tc><w:tc><w:p/></w:tc></w:tr></w:tbl>"
    return [
        ("_rels/.rels", relationships(("officeDocument", "word/document.xml"))),
        ("word/document.xml", f"<w:document><w:body>{paragraph}{table}<w:sectPr/></w:body></w:document>".encode()),
    ]


def workbook(rows: int = 3) -> Parts:
    words = ["name", "zip", "born", *(f"Lamp {row}" for row in range(rows))]
    strings = "".join(f"<si><t>{word}</t></si>" for word in words)
    header = "".join(f'<c r="{column}1" t="s"><v>{at}</v></c>' for at, column in enumerate("ABC"))
    cells = "".join(
        f'<row r="{row}"><c r="A{row}" t="s"><v>{row + 1}</v></c><c r="B{row}" s="1"><f>1+1</f><v>123</v></c>'
        f'<c r="C{row}" s="2"><v>46082.5</v></c></row>'
        for row in range(2, rows + 2)
    )
    sheet = f'<dimension ref="A1:C{rows + 1}"/><sheetData><row r="1">{header}</row>{cells}</sheetData>'
    styles = '<numFmts count="1"><numFmt numFmtId="164" formatCode="00000"/></numFmts>'
    styles += '<cellXfs count="3"><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs>'
    book = f'<workbook xmlns:r="{OFFICE}"><sheets><sheet name="S" sheetId="1" r:id="r0"/></sheets></workbook>'
    return [
        ("_rels/.rels", relationships(("officeDocument", "xl/workbook.xml"))),
        ("xl/workbook.xml", book.encode()),
        ("xl/_rels/workbook.xml.rels", relationships(("worksheet", "worksheets/1.xml"))),
        ("xl/styles.xml", f"<styleSheet>{styles}</styleSheet>".encode()),
        ("xl/sharedStrings.xml", f'<sst count="{len(words)}" uniqueCount="{len(words)}">{strings}</sst>'.encode()),
        ("xl/worksheets/1.xml", f"<worksheet>{sheet}</worksheet>".encode()),
    ]


def open_document() -> Parts:
    def row(*cells: tuple[str, str]) -> str:
        start = '<table:table-cell table:number-columns-repeated="1" office:value-type='
        inner = "".join(f"{start}{kind}><text:p>{text}</text:p></table:table-cell>" for kind, text in cells)
        return f'<table:table-row table:number-rows-repeated="1">{inner}</table:table-row>'

    rows = row(('"string"', "name"), ('"string"', "zip"))
    rows += row(('"string" table:number-rows-spanned="2"', "Lamp"), ('"float" office:value="123"', "00123"))
    rows += row(('"date" office:date-value="2026-03-01"', "1.3.2026"), ('"float" office:value="1.255"', "1,26"))
    return [
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", b"<manifest:manifest/>"),
        ("content.xml", f'<table:table table:name="S">{rows}</table:table>'.encode()),
    ]


def csv() -> Parts:
    return [("", line) for line in [b"Customers;;", b"name;zip;born", b'"Lamp; ""blue""";00123;2026-03-01', b"Rug;7;"]]


def json_lines() -> Parts:
    return [
        ("", b'{"name": "Lamp \\u00e9", "zip": 123, "more": [1.5, {"a": null}]}'),
        ("", b'{"zip": "7", "name": ""}'),
    ]


def browser(platform: str) -> Parts:
    folder = f"chrome-headless-shell-{platform}"
    return [(f"{folder}/chrome-headless-shell", b"#!/bin/sh\n"), (f"{folder}/locales/en-US.pak", b"pak 1234" * 20)]


def png() -> Parts:
    return [
        ("IHDR", struct.pack(">IIBBBBB", 4, 4, 8, 3, 0, 0, 0)),
        ("PLTE", bytes(range(12))),
        ("tRNS", b"\x00\xff"),
        ("iCCP", b"a\0\0" + zlib.compress(b"profile")),
        ("IDAT", b"\x00\x00\x01\x02\x03" * 4),
        ("IEND", b""),
    ]


def jpeg() -> Parts:
    """Grey. Each table has one code, of one bit, for "no difference" and for "end of block"."""
    table = b"\x01" + bytes(16)
    return [
        ("e0", b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0"),
        ("db", b"\x00" + b"\x01" * 64),
        ("c0", struct.pack(">BHHB", 8, 16, 16, 3) + b"\x01\x11\0\x02\x11\0\x03\x11\0"),
        ("c4", b"\x00" + table),
        ("c4", b"\x10" + table),
        ("da", b"\x03\x01\0\x02\0\x03\0\0\x3f\0"),
        ("", bytes(3)),
    ]
