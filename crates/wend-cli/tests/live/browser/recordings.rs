use std::path::Path;
use std::time::Instant;

use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;
use serde_json::{Value, json};

use super::{OWN_HOSTS, files_in, json_in, owner, text};
use crate::harness::{Home, Ran, Response, Site, program, repository, require};

const LOGIN: &str = "<body style=margin:0><form method=post action=/login>
    <input name=t aria-label=Token style='width:300px;height:100px;font-size:80px;border:0;padding:0;outline:0'>
    <input name=p type=password aria-label=Password><button>Sign in</button></form>";

fn entries(har: &Path) -> Vec<Value> {
    require("npm-packages");
    let check =
        "require('har-validator').har(JSON.parse(require('fs').readFileSync(process.argv[1]))).catch((error) => {
        console.error(error.errors); process.exit(1) })";
    Ran::of(program("node").args(["--input-type=commonjs", "-e", check, text(har)]).current_dir(repository())).ok();
    json_in(har)["log"]["entries"].as_array().unwrap().clone()
}

fn entry<'a>(entries: &'a [Value], ending: &str) -> &'a Value {
    entries
        .iter()
        .find(|entry| entry["request"]["url"].as_str().unwrap().ends_with(ending))
        .unwrap_or_else(|| panic!("{ending}"))
}

#[test]
fn a_har_and_a_trace_hold_the_session_and_nothing_that_was_typed_in_confidence() {
    let (site, home) = (Site::serve(LOGIN), Home::new());
    site.route("/login", |request| {
        Response::redirect(&format!("/welcome?{}", request.body)).header("set-cookie", "sid=7")
    });
    site.route("/welcome", |request| {
        Response::html(&format!(
            "<h1>{0}</h1><img src=/dot><img src=/leak><a href=/>Out</a><button>As {0}</button>",
            request.query
        ))
    });
    site.respond("/dot", Response::new(200, "image/png", [0x89_u8, 0xff, 0]));
    site.respond("/leak", Response::new(200, "image/png", b"\x89\xffZq7Kw9vT".to_vec()));
    let steps = "fill \"Token\" with \"{{token}}\"\nfill \"Password\" with \"Plain&Xy4\"\nclick \"Sign in\"";
    let flags = "--sensitive-data token=Zq7Kw9vT --record-har-path out/a.har --trace-path out/traces --prohibited-domain localhost";
    let flags: Vec<_> = flags.split(' ').chain(OWN_HOSTS).collect();
    let ran = home
        .flow(&format!("open {}\n{steps}\nopen {}", site.origin, site.cross_url("/")), &flags)
        .exits(3, "prohibited");
    assert!(!ran.stderr.contains("out/"));
    assert!(site.requests().iter().any(|request| request.body == "t=Zq7Kw9vT&p=Plain%26Xy4"));

    let (har, trace) = (home.path("out/a.har"), files_in(home.path("out/traces")).remove(0));
    for written in [&har, &trace].map(|file| std::fs::read_to_string(file).unwrap()) {
        assert!(!written.contains("Zq7") && !written.contains("Xy4"), "{written}");
    }
    let entries = entries(&har);
    let (login, welcome) = (entry(&entries, "/login"), entry(&entries, "</secret>"));
    assert_eq!(login["request"]["postData"]["text"], "t=<secret>token</secret>&p=<secret>typed-1</secret>");
    assert_eq!((&login["response"]["status"], &login["response"]["cookies"][0]["name"]), (&json!(302), &json!("sid")));
    assert_eq!(welcome["request"]["cookies"], json!([{ "name": "sid", "value": "7" }]));
    assert!(welcome["response"]["content"]["text"].as_str().unwrap().contains("<h1>t=<secret>token"));

    let trace = json_in(trace);
    assert_eq!(
        (&trace["schema_version"], &trace["artifact"]["playwright_trace_zip"]),
        (&json!("browser-use-rs.trace.v1"), &json!(false))
    );
    assert!(trace["last_dom_state"]["text"].as_str().unwrap().contains("As t=<secret>token</secret>"), "{trace}");
    assert_eq!(trace["security_events"][0]["reason"], "in_prohibited_domains");
    assert!(
        trace["current_page"]["target_id"].is_string() && trace["last_dom_state"]["selector_map"]["1"]["text"] == "Out"
    );
}

#[test]
fn each_session_gets_a_har_of_the_chosen_kind_and_size() {
    let (site, home) = (Site::serve(""), Home::new());
    site.page("/", &format!("<script src={}></script><h1>Own</h1>", site.cross_url("/say.js")));
    site.respond("/large", Response::html(&format!("<!--{}-->", "x".repeat(1 << 20))));
    let flags = ["--record-har-mode", "minimal", "--record-har-content", "attach", "--max-recording-mb", "1"];
    let mut client = owner(&[&flags[..], &["--record-har-path", text(&home.path("a.har"))]].concat());
    client.open(&site.origin).ok();
    client.call("close", json!({})).ok();
    client.open(&site.url("/large")).ok();
    drop(client);
    let first = entries(&home.path("a.har"));
    assert!(!json!(first).to_string().contains("\"url\":\"http://localhost"));
    let part = home.path(entry(&first, "/")["response"]["content"]["_file"].as_str().unwrap());
    assert!(text(&part).contains("a_har_parts/") && std::fs::read_to_string(part).unwrap().ends_with("<h1>Own</h1>"));
    assert!(entries(&home.path("a-2.har")).iter().all(|entry| !entry["request"]["url"].to_string().contains("large")));
    assert!(json_in(home.path("a-2.har"))["log"]["comment"].as_str().unwrap().contains("--max-recording-mb"));
}

#[test]
fn a_video_lasts_as_long_as_its_session() {
    require("ffmpeg");
    let site = Site::serve("<body bgcolor=red>");
    for (format, codec) in [("mp4", "h264"), ("webm", "vp8"), ("gif", "gif")] {
        let home = Home::new();
        let flags = format!(
            "--record-video-dir v --record-video-format {format} --record-video-size 321x180 --record-video-framerate 10 \
             --minimum-wait-page-load-time 1"
        );
        let began = Instant::now();
        home.flow(&format!("open {}", site.origin), &flags.split(' ').collect::<Vec<_>>()).ok();
        let (most, video) = (began.elapsed().as_secs_f64() + 0.2, files_in(home.path("v")).remove(0));
        let probed = Ran::of(program("ffprobe").args(["-of", "json", "-show_streams", "-show_format", text(&video)]))
            .ok()
            .json();
        let (stream, seconds) =
            (&probed["streams"][0], probed["format"]["duration"].as_str().unwrap().parse::<f64>().unwrap());
        assert!((1.0..=most).contains(&seconds), "{format}: {seconds} s of {most}");
        assert!(stream["codec_name"] == codec && stream["width"] == 320 && stream["height"] == 180, "{stream}");
        assert!(format == "gif" || stream["r_frame_rate"] == "10/1", "{stream}");
    }
}

#[test]
fn without_ffmpeg_the_video_is_a_gif_that_shows_no_secret() {
    let (site, home) = (
        Site::serve(&format!(
            "{LOGIN}<button style='position:fixed;top:150px;left:0;width:300px;height:99px'>Next</button>"
        )),
        Home::new(),
    );
    home.write("a.flow", format!("open {}\nfill \"Token\" with \"{{{{token}}}}\"\nclick \"Next\"", site.origin));
    let flags = format!(
        "run a.flow --sensitive-data token=MMMMMMMM --record-video-dir v --viewport 400x300 \
         --traces-dir a.flow/t --env PATH={} --executable-path {}",
        "/usr/bin:/bin",
        text(&super::any_browser())
    );
    let ran = Ran::of(home.command(&flags.split(' ').collect::<Vec<_>>()).env("PATH", "/nowhere"));
    ran.exits(0, "The video is a GIF: there is no ffmpeg").exits(0, "The trace was not written");
    let file = std::io::BufReader::new(std::fs::File::open(&files_in(home.path("v"))[0]).unwrap());
    let last = GifDecoder::new(file).unwrap().into_frames().last().unwrap().unwrap().into_buffer();
    assert!((10..290).all(|x| (100..160).contains(&last[(x, 50)][0])), "the field is not masked");
}
