"""Job: collect a catalogue of cards with a field from each detail page, and a feed that scrolls."""

from ..harness.site import Request
from ..harness.workspace import Workspace, grants
from . import EXAMPLES

# Two products look the same, and one has no price.
PRODUCTS = [("Lamp", "9.50"), ("Lamp shade", "4.00"), ("Desk", ""), ("Lamp", "9.50"), ("Rug", "30.00")]
FEED = """<main><div id=feed></div><p id=end style="height:20px"></main><script>
let count = 0;
const observer = new IntersectionObserver(async ([{ isIntersecting }]) => {
  if (!isIntersecting) return;
  const { posts } = await (await fetch("/posts?from=" + count)).json();
  count += posts.length;
  feed.insertAdjacentHTML("beforeend", posts.map((n) =>
    `<article style="height:200px"><h2>Post ${n}</h2><span class=author>Author ${n % 3}</span></article>`).join(""));
});
observer.observe(end);
</script>"""


def cards_with_details_and_a_feed(work: Workspace) -> None:
    def catalogue(request: Request) -> str:
        start = 3 * int(request.fields.get("page", "0"))
        cards = "".join(
            f"<div class=card><h3><a href=/product?id={at}>{name}</a></h3>"
            f"{f'<span class=price>{price}</span>' * bool(price)}<button>Add to cart</button></div>"
            for at, (name, price) in list(enumerate(PRODUCTS))[start : start + 3]
        )
        return f"<h1>Catalogue</h1><div>{cards}</div>" + "<a href=?page=1>Next</a>" * (start == 0)

    def posts(request: Request) -> dict[str, object]:
        start = int(request.fields["from"])
        return {"posts": list(range(start, min(start + 10, 35)))}

    site = work.site(
        {
            "/catalogue": catalogue,
            "/product": lambda request: f"<h1>Product</h1><dl><dt>SKU<dd>S-{request.fields['id']}</dl>",
            "/feed": FEED,
            "/posts": posts,
        }
    )
    flags = [f"--set=site={site.origin}", "--json", *grants(site, write=False)]
    values = work.wend("run", EXAMPLES / "collect-catalogue.flow", *flags).values
    assert values["products"] == [
        {"name": name, "url": f"{site.origin}/product?id={at}", "price": price, "sku": f"S-{at}"}
        for at, (name, price) in enumerate(PRODUCTS)
    ], values
    assert values["posts"] == [{"title": f"Post {n}", "author": f"Author {n % 3}"} for n in range(35)], values["posts"]
