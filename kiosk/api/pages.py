"""The files that a browser loads. They hold no data, and can load nothing from elsewhere."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import get_args

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from kiosk.locale.phrases import Language

_STAFF_FOLDER = Path(__file__).with_name("staff_page")
# Named here, since the system's own table can be wrong about JavaScript.
_MEDIA_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript"}
# With trusted types required, the browser refuses to turn any string into markup.
_STAFF_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self';"
    " form-action 'none'; base-uri 'none'; require-trusted-types-for 'script';"
    " frame-ancestors 'none'"
)
# A page that is one file brings its own policy.
_ONE_FILE_POLICY = "frame-ancestors 'none'"


def page_routes(one_file_pages: Mapping[str, Path], usual_language: Language) -> list[Route]:
    """The staff page with its texts, and the pages that are one file each."""

    def texts(request: Request) -> Response:
        asked = request.query_params.get("language")
        language = asked if asked in get_args(Language) else usual_language
        return JSONResponse({"language": language, "texts": _staff_texts(language)})

    staff_files = {
        f"/staff/{file.relative_to(_STAFF_FOLDER).as_posix()}": file
        for file in _STAFF_FOLDER.rglob("*.[cj]s*")
    }
    staff_files["/staff/"] = _STAFF_FOLDER / "index.html"
    return [
        *(Route(path, _to_staff_page, name="page") for path in ("/", "/staff")),
        Route("/staff/texts.json", texts, name="page"),
        *(_route(path, file, _STAFF_POLICY) for path, file in staff_files.items()),
        *(_route(path, file, _ONE_FILE_POLICY) for path, file in one_file_pages.items()),
    ]


@cache
def _staff_texts(language: str) -> dict[str, str]:
    if language == "en":
        return {}
    import polib  # Deferred: English needs none.

    catalogue = polib.pofile(str(files("kiosk.locale") / "desk" / f"{language}.po"))
    return {entry.msgid: entry.msgstr for entry in catalogue.translated_entries()}


async def _to_staff_page(request: Request) -> Response:
    return RedirectResponse("/staff/")


def _route(path: str, file: Path, policy: str) -> Route:
    def page(request: Request) -> Response:
        headers = {"Content-Security-Policy": policy}
        return Response(file.read_bytes(), 200, headers, _MEDIA_TYPES[file.suffix])

    return Route(path, page, name="page")
