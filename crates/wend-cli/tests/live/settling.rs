//! A reply waits for the action's own work, and for nothing else. Servers hold their answers until a test lets go.

use serde_json::json;

use crate::harness::{Client, Response, Site};

#[test]
fn a_reply_waits_for_the_request_and_the_timer_after_it() {
    let site = Site::serve(
        r#"<button onclick="fetch('/held?Stock is 7', { method: 'PUT' }).then((r) => r.text()).then((text) => setTimeout(() => out.append(text), 250))">Count</button><p id=out>"#,
    );
    let mut client = Client::on(&site);
    let call = client.begin("click", json!({ "target": "button" }));
    site.await_request("/held");
    site.release();
    client.finish(call).says("+ \"Stock is 7\"").says("Sent PUT /held?Stock%20is%207 200");
}

#[test]
fn what_a_page_does_on_its_next_frame_is_in_the_reply() {
    let site = Site::serve("");
    let mut client = Client::new();
    for (markup, script) in [
        ("", "requestAnimationFrame(tell)"),
        ("", "new ResizeObserver(tell).observe(out)"),
        ("", "new IntersectionObserver(tell).observe(out)"),
        ("", "window.addEventListener('scroll', tell); window.scrollTo(0, 5)"),
        ("", "window.onscroll = tell; window.scrollTo(0, 5)"),
        ("onscroll=tell()", "window.scrollTo(0, 5)"),
    ] {
        let page = format!(
            "<body {markup} style=height:2000px><button onclick=\"this.after('Pressed'); {script}\">Go</button><p id=out></p>
            <script>var tell = () => out.textContent = 'Drawn'</script>"
        );
        site.page("/", &page);
        client.open(&site.origin).ok();
        client.click("Go").says("Drawn");
    }
}

#[test]
fn clocks_polls_streams_and_spinners_hold_nothing() {
    let site = Site::serve(
        r#"<style>@keyframes turn { to { rotate: 1turn } }</style><p style="animation: turn 1s infinite">Busy</p><i id=dot></i><img src=/held>
        <button onclick="out.append('Noted'); new EventSource('/held'); poll()">Note</button><p id=out></p><script>
        const poll = async () => { await fetch("/echo"); setTimeout(poll, 100) };
        const frame = () => { dot.style.left = Math.random() + "px"; requestAnimationFrame(frame) };
        frame();
        setInterval(() => fetch("/echo?tick"), 40)</script>"#,
    );
    Client::on(&site).click("Note").says("Noted").lacks("pending");
}

#[test]
fn a_request_that_outlasts_the_wait_is_named_and_its_result_leads_the_next_reply() {
    let site = Site::serve(
        r#"<button onclick="fetch('/held').then(() => { out.append('Late news'); fetch('/after') })">Ask</button><p id=out></p><a href=#>Other</a>"#,
    );
    let mut client = Client::on(&site);
    client.click("Ask").says("Still pending: GET");
    site.release();
    site.await_request("/after");
    client.click("Other").says("+ \"Late news\"");
}

#[test]
fn an_answer_that_is_never_read_holds_nothing() {
    let site = Site::serve(r#"<button onclick="fetch('/save', { method: 'POST' })">Save</button>"#);
    site.respond("/save", Response::new(200, "text/plain", "ok").header("cache-control", "no-store"));
    Client::on(&site).click("Save").says("Sent POST /save 200").lacks("pending");
}

#[test]
fn failed_requests_and_idle_clicks_are_told() {
    let site =
        Site::serve(r#"<button onclick="fetch('/gone'); console.error('no luck')">Load</button><button>Idle</button>"#);
    let mut client = Client::on(&site);
    client.click("Load").says("Failed GET /gone 404");
    client.click("Idle").says("Nothing changed, and nothing was sent");
    client.call("logs", json!({})).says("error \"no luck\"").says("GET /gone 404");
    client.call("logs", json!({ "filter": "LUCK" })).says("no luck").lacks("/gone");
}

#[test]
fn redirects_by_server_header_and_script_are_followed_to_the_end() {
    let site = Site::serve("<form method=post action=/in><button>Enter</button></form>");
    site.respond("/in", Response::redirect(&site.cross_url("/hop")));
    site.page(
        "/hop",
        &format!("<script>onload = () => setTimeout(() => location = '{}', 20)</script>", site.url("/held?Inside")),
    );
    let mut client = Client::on(&site);
    let call = client.begin("click", json!({ "target": "button" }));
    site.await_request("/held");
    site.release();
    client.finish(call).says("Sent POST /in 302").says("\"Inside\"");
}

#[test]
fn a_route_that_loads_its_code_is_waited_for_and_history_works() {
    let site = Site::serve(
        r#"<button onclick="history.pushState(0, '', '/stock'); import('/stock.js')">Stock</button><main id=view>Home</main>
        <script>onpopstate = () => view.textContent = "At " + location.pathname</script>"#,
    );
    site.respond(
        "/stock.js",
        Response::new(200, "text/javascript", "view.textContent = await (await fetch('/echo?12 crates')).text()"),
    );
    let mut client = Client::on(&site);
    client.click("Stock").says("/stock").says("12 crates");
    client.call("go_back", json!({})).says("\"At /\"");
    client.call("go_back", json!({})).fails("no page to go back to");
    client.call("go_forward", json!({})).says("At /stock");
}

#[test]
fn an_error_out_of_view_is_in_the_reply() {
    let site = Site::serve(
        r#"<p id=top hidden>Choose a depot</p><p style="height: 3000px"></p><button onclick="document.getElementById('top').hidden = false">Save</button>"#,
    );
    Client::on(&site).click("Save").says("Out of view:\n+ \"Choose a depot\"");
}
