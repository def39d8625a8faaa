"""Apache Tika, compiled to native code: mail and iWork, and a second opinion on documents."""

from iscc_tika import Extractor, PdfOcrStrategy, PdfParserConfig, TesseractOcrConfig

from fits_wrappers.report import Claim, Profile, Report
from fits_wrappers.source import Source

_ELEMENTS = {
    "title": "dc:title",
    "author": "dc:creator",
    "language": "dc:language",
    "identifier": "dc:identifier",
    "created": "dcterms:created",
    "lastmodified": "dcterms:modified",
    "creatingApplicationName": "extended-properties:Application",
    "creatingApplicationVersion": "extended-properties:AppVersion",
    "pageCount": "xmpTPg:NPages meta:page-count meta:slide-count",
    "wordCount": "meta:word-count",
    "characterCount": "meta:character-count",
    "lineCount": "meta:line-count",
    "paragraphCount": "meta:paragraph-count",
    "tableCount": "meta:table-count",
    "graphicsCount": "meta:image-count",
}
# Left alone, Tika runs whatever is called tesseract on the PATH.
_EXTRACTOR = (
    Extractor()
    .set_ocr_config(TesseractOcrConfig().set_skip_ocr(True))
    .set_pdf_config(PdfParserConfig().set_ocr_strategy(PdfOcrStrategy.NO_OCR))
)


def read(source: Source, mime: str, profile: Profile) -> Report:
    with source.path() as path:
        try:
            found = _EXTRACTOR.extract_file_metadata(path)
        except TypeError as error:  # how it reports every failure
            if "encrypted" in str(error).lower():
                return Report()
            raise RuntimeError(str(error)) from None
    report = Report([Claim(found.get("Content-Type", [None])[0])])
    for name, keys in _ELEMENTS.items():
        values: list[str] = next((found[key] for key in keys.split() if key in found), [])
        value = list(dict.fromkeys(values)) if name == "author" else values[:1]
        if value != ["0"] or name != "pageCount":
            report.add("document", **{name: ", ".join(value)})
    return report
