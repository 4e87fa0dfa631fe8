"""The third-party pages that scripts/sample-pages unpacks."""

from .harness.programs import ROOT
from .harness.site import serve

FOLDER = ROOT / "target/pages"
PAGES = {
    "todomvc": "/todomvc/examples/react/index.html",
    "sqlite-home": "/debian/usr/share/doc/sqlite3/index.html",
    "swagger": "/swagger-ui-dist/?/oas-examples/3.0/json/petstore.json",
    "admin-dashboard": "/startbootstrap-sb-admin-2/index.html",
    "admin-form": "/admin-lte/pages/forms/general.html",
    "python-json": "/debian/usr/share/doc/python3.11/html/library/json.html",
    "python-stdtypes": "/debian/usr/share/doc/python3.11/html/library/stdtypes.html",
}
# A path that ends in `/?FILE` shows that API description in the Swagger UI of that folder.
SWAGGER = """<!doctype html><link rel=stylesheet href=swagger-ui.css><div id=ui></div>
<script src=swagger-ui-bundle.js></script>
<script>SwaggerUIBundle({ url: location.search.slice(1), dom_id: "#ui", validatorUrl: null })</script>"""


def require_pages() -> None:
    if not FOLDER.is_dir():
        raise SystemExit(f"There are no pages in {FOLDER}. Run scripts/sample-pages.")


def serve_pages() -> str:
    """Serves the pages until the process ends, and returns their origin."""
    require_pages()
    return serve(lambda path: SWAGGER if "/?/" in path else None, FOLDER)
