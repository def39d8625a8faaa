"""Generated files for the tests. `python -m tests.samples examples` writes the examples."""

import io
import math
import random
import struct
import subprocess
import sys
import tempfile
import wave
import zipfile
from functools import cache
from pathlib import Path

import pikepdf
from PIL import Image, ImageDraw, ImageFilter

PROSE = "The ferry left at dawn, and the harbour was quiet again by noon.\n"


def picture(size=(160, 120), seed=1):
    rng = random.Random(seed)
    image = Image.linear_gradient("L").resize(size).convert("RGB")
    draw = ImageDraw.Draw(image)
    for _ in range(40):
        x, y, radius = rng.randrange(size[0]), rng.randrange(size[1]), rng.randrange(size[0] // 6)
        draw.ellipse((x, y, x + radius, y + radius), tuple(rng.randbytes(3)))
    return image.filter(ImageFilter.SMOOTH)


def image(kind, size=(160, 120), seed=1, **options):
    out = io.BytesIO()
    picture(size, seed).save(out, kind, **options)
    return out.getvalue()


def photo(gps=None, tags=None, size=(160, 120), **options):
    exif = Image.Exif()
    exif.update({271: "Example Optics", 272: "Model 1", 274: 1} | (tags or {}))
    exif.get_ifd(0x8769).update({36864: b"0220", 36867: "2021:06:05 14:30:00", 33437: 2.8})
    exif.get_ifd(0x8825).update(gps or {})
    return image("JPEG", size, exif=exif, **options)


def pdf(pages=3, title="Harbour survey", **options):
    document = pikepdf.new()
    font = pikepdf.Dictionary(
        Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica
    )
    for number in range(pages):
        page = document.add_blank_page()
        page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F1=font))
        lines = f"(Page {number + 1}. {PROSE.strip()}) Tj T* " * 20
        page.Contents = document.make_stream(f"BT /F1 12 Tf 14 TL 72 720 Td {lines}ET".encode())
    document.docinfo.update({"/Title": title, "/CreationDate": "D:20210605163000+02'00'"})
    out = io.BytesIO()
    document.save(out, **({"deterministic_id": "encryption" not in options} | options))
    return out.getvalue()


def archive(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as packed:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name, (2021, 6, 5, 12, 0, 0))
            packed.writestr(entry, content, zipfile.ZIP_STORED if name == "mimetype" else method)
    return out.getvalue()


def docx(title="Minutes", extra=None):
    schemas = "http://schemas.openxmlformats.org"
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return archive(
        {
            "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
            '<Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            '<Default Extension="xml" ContentType="application/xml"/>'
            f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships">'
            f'<Relationship Id="r1" Type="{schemas}/officeDocument/2006/relationships/'
            'officeDocument" Target="word/document.xml"/></Relationships>',
            "word/document.xml": f'<document xmlns="{schemas}/wordprocessingml/2006/main"><body>'
            f"<p><r><t>{PROSE}</t></r></p></body></document>",
            "docProps/core.xml": f'<coreProperties xmlns="{schemas}/package/2006/metadata/'
            f'core-properties"><title xmlns="http://purl.org/dc/elements/1.1/">{title}</title>'
            "</coreProperties>",
            "docProps/app.xml": f'<Properties xmlns="{schemas}/officeDocument/2006/'
            'extended-properties"><Pages>2</Pages><Words>13</Words></Properties>',
        }
        | (extra or {})
    )


def odt():
    kind = "application/vnd.oasis.opendocument.text"
    office = 'xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" office:version="1.2"'
    return archive(
        {
            "mimetype": kind,
            "content.xml": f"<office:document-content {office}/>",
            "meta.xml": f'<office:document-meta {office} xmlns:meta="urn:oasis:names:tc:'
            'opendocument:xmlns:meta:1.0"><office:meta><meta:document-statistic '
            'meta:page-count="4"/></office:meta></office:document-meta>',
            "META-INF/manifest.xml": '<manifest:manifest xmlns:manifest="urn:oasis:names:tc:'
            'opendocument:xmlns:manifest:1.0"><manifest:file-entry '
            f'manifest:media-type="{kind}" manifest:full-path="/"/></manifest:manifest>',
        }
    )


def epub():
    return archive(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:'
            'container"><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
            "book.opf": '<package xmlns="http://www.idpf.org/2007/opf"><metadata xmlns:dc='
            '"http://purl.org/dc/elements/1.1/"><dc:title>Tides</dc:title></metadata></package>',
            "one.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{PROSE}</body></html>',
        }
    )


def wav(seconds=1.0, rate=8000):
    out = io.BytesIO()
    with wave.open(out, "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        tone = (int(9000 * math.sin(n * 2765 / rate)) for n in range(int(seconds * rate)))
        sound.writeframes(b"".join(struct.pack("<h", sample) for sample in tone))
    return out.getvalue()


@cache
def media(extension, *options, video=False, seconds=2):
    """A clip from ffmpeg: noise, and a test card if `video`."""
    inputs = ["-f", "lavfi", "-i", f"anoisesrc=d={seconds}:r=48000:a=0.1:seed=1"]
    if video:
        inputs += ["-f", "lavfi", "-i", f"testsrc=d={seconds}:s=160x120:r=25"]
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, f"clip.{extension}")
        command = ["ffmpeg", "-v", "error", *inputs, *options, "-bitexact", target]
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
        return target.read_bytes()


def write_tree(root, files):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(root)


if __name__ == "__main__":
    harbour = {1: "N", 2: (55.0, 57.0, 0.0), 3: "W", 4: (3.0, 11.0, 24.0)}
    write_tree(
        sys.argv[1],
        {
            "documents/survey.pdf": pdf(),
            "documents/minutes.docx": docx(),
            "documents/notes.txt": PROSE * 5,
            "documents/tides.csv": "date,height\n2021-06-05,4.2\n2021-06-06,4.4\n",
            "images/harbour.jpg": photo(harbour, size=(640, 480)),
            "images/harbour-cut-short.jpg": photo(harbour, size=(640, 480))[:9000],
            "images/chart.png": image("PNG", seed=2),
            "images/really-a-png.jpg": image("PNG", seed=3),
            "audio/tone.wav": wav(),
            "audio/surf.mp3": media("mp3", "-b:a", "32k"),
            "video/test-card.mp4": media("mp4", "-b:a", "32k", "-pix_fmt", "yuv420p", video=True),
            "backup.zip": archive({"notes.txt": PROSE * 5}),
        },
    )
