"""pikepdf (qpdf): a PDF's pages, properties, standards claims and encryption."""

import re

import pikepdf
from pikepdf import Dictionary, Name, Pdf

from fits_wrappers import formats
from fits_wrappers.report import Claim, Profile, Report
from fits_wrappers.source import Source

_INFO = {
    "/Title": "title",
    "/Author": "author",
    "/Subject": "subject",
    "/Keywords": "keywords",
    "/CreationDate": "created",
    "/ModDate": "lastmodified",
}
_FORBIDDEN = {"print_lowres": "print", "extract": "copy", "modify_other": "modify"}
_CLAIM = re.compile(rb"(pdfaid:part|pdfaid:conformance|GTS_PDFXVersion)(?:>|=[\"'])([^<\"']+)")


def read(source: Source, mime: str, profile: Profile) -> Report:
    report = Report([Claim(formats.PDF)])
    with source.path() as path:
        try:
            try:
                pdf = _open(path, recover=False)
            except pikepdf.PdfError as error:
                report.reject(_reason(error, path))
                pdf = _open(path, recover=True)
        except pikepdf.PasswordError:
            report.add("document", isProtected="yes", inhibitorType="Password protection")
            report.add("document", inhibitorTarget="All content")
            return report
        except pikepdf.PdfError:
            return Report().reject(report.reason)
        with pdf:
            try:
                _describe(pdf, report)
            except pikepdf.PdfError as error:
                report.reject(_reason(error, path))
    return report.accept()


def _open(path: str, recover: bool) -> Pdf:
    return pikepdf.open(
        path,
        attempt_recovery=recover,
        inherit_page_attributes=False,
        access_mode=pikepdf.AccessMode.mmap,
    )


def _reason(error: object, path: str) -> str:
    return str(error).replace(path, "").removeprefix("WARNING:").lstrip(" :,")


def _entry(parent: object, key: str) -> Dictionary:
    """The dictionary under `key`, or an empty one where a writer put something else there."""
    child = parent.get(key) if isinstance(parent, Dictionary | pikepdf.Stream) else None
    return child if isinstance(child, Dictionary) else _NOTHING


_NOTHING = Dictionary()


def _describe(pdf: Pdf, report: Report) -> None:
    root = pdf.Root
    strings = pikepdf.String | Name
    info = {k: str(v) for k, v in _entry(pdf.trailer, "/Info").items() if isinstance(v, strings)}
    makers = (info.get(key, "").strip(" \0") for key in ("/Producer", "/Creator"))
    report.add("document", **{name: info.get(key) for key, name in _INFO.items()})
    report.add(
        "document",
        description=info.get("/Subject"),
        creatingApplicationName="/".join(filter(None, makers)),
        pageCount=_entry(root, "/Pages").get("/Count"),
        language=root.get("/Lang"),
        isTagged=_entry(root, "/MarkInfo").get("/Marked"),
        hasOutline="/First" in _entry(root, "/Outlines"),
        hasForms=bool(_entry(root, "/AcroForm").get("/Fields")) or None,
        hasEmbeddedResources="/EmbeddedFiles" in _entry(root, "/Names") or None,
    )
    if pdf.is_encrypted:
        allowed = pdf.allow._asdict()
        forbidden = [word for right, word in _FORBIDDEN.items() if not allowed[right]]
        report.add("document", isProtected="yes", inhibitorType="Encryption")
        report.add("document", inhibitorTarget=forbidden)
    xmp = root.get("/Metadata")
    claims = dict(_CLAIM.findall(xmp.read_bytes())) if isinstance(xmp, pikepdf.Stream) else {}
    part = claims.get(b"pdfaid:part", b"") + claims.get(b"pdfaid:conformance", b"").lower()
    pdfx = info.get("/GTS_PDFXConformance") or info.get("/GTS_PDFXVersion")
    report.add("document", pdfaClaim=part, pdfxClaim=pdfx or claims.get(b"GTS_PDFXVersion"))
