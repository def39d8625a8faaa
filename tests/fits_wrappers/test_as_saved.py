"""Text as Windows, spreadsheets and other locales write it."""

import pytest

TEXTS = {
    "a.csv": "name,town,height\nZoë,Köln,1.5\nJosé,São Paulo,2\nAnn,Leeds,3\nBob,York,4\n",
    "a.txt": "The café by the harbour opened at dawn.\nZoë and José took the ferry to Köln.\n",
    "a.json": '{"name": "Zoë", "towns": ["Köln", "São Paulo"], "height": 1.5}\n',
    "a.xml": '<?xml version="1.0"?>\n<people><person name="Zoë">Köln café</person></people>\n',
}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    ("mark", "encoding", "charset"),
    [
        ("\ufeff", "utf-8", "UTF-8"),
        ("\ufeff", "utf-16-le", "UTF-16LE"),
        ("\ufeff", "utf-16-be", "UTF-16BE"),
        ("", "utf-16-le", "UTF-16LE"),
        ("", "utf-16-be", "UTF-16BE"),
        ("\ufeff", "utf-32-le", "UTF-32"),
    ],
)
def test_any_unicode_form_with_windows_line_breaks(look, name, mark, encoding, charset):
    clean = look(name, TEXTS[name], "full")
    saved = look(name, (mark + TEXTS[name].replace("\n", "\r\n")).encode(encoding), "full")
    assert (saved.category, saved.validity, saved.misnamed) == ("document", "valid", False)
    assert name == "a.xml" or saved.identity.mime == clean.identity.mime
    assert [field.value for field in saved.metadata][:2] == [charset, "CR/LF"]


@pytest.mark.parametrize(
    "content",
    [
        TEXTS["a.csv"].encode("cp1252"),
        TEXTS["a.csv"].replace(",", ";").replace(".", ",").encode(),
        b"Harbour survey\n\n" + TEXTS["a.csv"].encode() + b",,\n\n",
        TEXTS["a.csv"].encode() + b"\x1a",
        TEXTS["a.csv"].replace("Leeds", "Le\0eds").encode(),
    ],
    ids=["cp1252", "semicolons", "title row", "ctrl-z", "nul"],
)
def test_a_table(look, content):
    found = look("a.csv", content, "full")
    assert (found.category, found.identity.puid) == ("document", "x-fmt/18")
    assert found.validity != "invalid"


def test_json_has_one_puid_with_or_without_a_mark(look):
    puids = {look("a.json", mark + TEXTS["a.json"]).identity.puid for mark in ("", "\ufeff")}
    assert puids == {"fmt/817"}


def test_readable_text_outranks_a_weak_signature(look):
    notes = (b"G" + b"ood notes. " * 16 + b"That's it.\n") * 40  # a G at every 188th byte
    found = look("a.md", notes)
    assert (len(notes), found.category, found.conflict) == (188 * 40, "document", False)


@pytest.mark.parametrize(("page", "title"), [(857, "ş"), (1251, "џ"), (125, "Ÿ")])
def test_rtf_in_any_code_page_or_in_one_that_does_not_exist(look, page, title):
    found = look("a.rtf", rb"{\rtf1\ansi\ansicpg%d{\info{\title \'9f}}}" % page)
    assert [field.value for field in found.metadata if field.name == "title"] == [title]
