import http.client
import io
import os
import signal
import subprocess
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from PIL import Image

import sadm
from sadm.paths import file_uri
from tests import samples
from tests.helpers import SADM, cli
from tests.samples import write_tree
from tests.servers import chromium

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def site():
    files = {f"{n}.jpg": samples.photo(seed=n) for n in range(12)}
    files |= {f"{HOSTILE}.txt": f"otter {HOSTILE}", "cut.jpg": samples.photo()[:900]}
    sadm.ingest(write_tree("tree", files))
    with subprocess.Popen([*SADM, "serve"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGTERM)


def ask(site, path="", method="GET", body=None, **headers):
    parts = urlsplit(site)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method, path if path.startswith("/") else parts.path + path, body, headers)
    response = connection.getresponse()
    return response.status, response.read()


def about(view, path):
    return f"{view}?{urlencode({'uri': file_uri(path)})}"


def test_in_a_browser(site):
    samples.picture(seed=7).rotate(90, expand=True).resize((90, 120)).save("query.png")
    with chromium() as browser:
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(site)
        assert page.get_by_role("table", name="By category").is_visible()
        page.get_by_role("link", name="Search by picture").click()
        assert page.locator("code").inner_text() == "sadm index images"
        sadm.index_images()
        sadm.index_text()
        page.reload()

        def first(heading):
            page.get_by_role("heading", name=heading).wait_for()
            page.wait_for_load_state()
            return page.locator("li > div > a").first.inner_text()

        page.locator("[type=file]").set_input_files("query.png")
        assert first("Like query.png") == "7.jpg"
        page.locator("li img").first.evaluate("picture => picture.decode()")
        second = page.locator("li > div > a").nth(1).inner_text()
        page.locator("li img").nth(1).click()
        assert first(f"Like {second}") == second
        dropped = page.evaluate_handle(
            """bytes => { const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "drop.png")); return data }""",
            list(samples.image("PNG", seed=2)),
        )
        page.dispatch_event("h1", "drop", {"dataTransfer": dropped})
        assert first("Like drop.png") == "2.jpg"
        page.get_by_role("link", name="2.jpg", exact=True).click()
        assert "Example Optics" in page.locator("pre").inner_text()

        page.get_by_role("link", name="Search by words").click()
        page.get_by_label("Words").fill(f'otter "{HOSTILE}')
        page.keyboard.press("Enter")
        assert page.locator("li p").first.inner_text() == f"otter {HOSTILE}"
        assert page.locator("img[onerror]").count() == 0
        assert all(url.startswith(site) for url in requests)


def test_token_host_and_origin(site):
    port = urlsplit(site).port
    assert (
        ask(site)[0]
        == ask(site, Host=f"localhost:{port}", Origin=f"http://localhost:{port}")[0]
        == 200
    )
    for path in ("/", "/search", "/wrong/", "/%C3%A9/", "/" + about("thumbnail", "tree/1.jpg")):
        assert ask(site, path)[0] == 403
    for host in ("evil.example", f"127.0.0.1.evil.example:{port}"):
        assert ask(site, Host=host)[0] == 403
    for origin in ("http://evil.example", "null", "http://127.0.0.1:1"):
        assert ask(site, "similar", "POST", Origin=origin)[0] == 403
    listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert {a for a in listening if a.endswith(f":{port:04X}")} == {f"0100007F:{port:04X}"}
    assert "cannot listen" in cli("serve", "--port", str(port), status=1).stderr


def test_only_thumbnails_and_records_of_catalogued_files(site):
    status, body = ask(site, about("thumbnail", "tree/1.jpg"))
    assert status == 200 and not Image.open(io.BytesIO(body)).getexif()
    Path("secret.jpg").write_bytes(samples.image("JPEG"))
    os.unlink("tree/2.jpg")
    os.symlink("../secret.jpg", "tree/2.jpg")
    for path in ("secret.jpg", "tree/2.jpg", "tree/cut.jpg", f"tree/{HOSTILE}.txt"):
        assert ask(site, about("thumbnail", path))[0] == 404
    assert ask(site, about("record", "secret.jpg"))[0] == 404
    assert ask(site, f"record?uri={file_uri('tree')}/../secret.jpg")[0] == 404
    assert ask(site, "../../sadm.db")[0] in (403, 404)


def test_uploads(site):
    sadm.index_images()
    kind = "multipart/form-data; boundary=b"
    body = b'--b\r\nContent-Disposition: form-data; name="picture"; filename="a"\r\n\r\nno\r\n--b--'
    assert b"not in a picture format" in ask(site, "similar", "POST", body, Content_Type=kind)[1]
    assert ask(site, "similar", "POST", Content_Type=kind, Content_Length=str(65 << 20))[0] == 413
