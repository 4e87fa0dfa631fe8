//! Screenshots for the model, and the route by sight.

use serde_json::{Value, json};

use super::script::*;
use crate::harness::{Home, Response, Site};

/// The mark is 16 pixels wide, and nothing but the picture says where it is.
const CANVAS: &str = r##"<body style="margin: 0"><canvas id=c width=500 height=260 style="display: block"></canvas><p>Click the magenta mark</p>
<script>
  Object.assign(c.getContext("2d"), { fillStyle: "#f0f" }).fillRect(412, 72, 16, 16);
  c.onclick = (event) => say(Math.abs(event.clientX - 420) < 4 && Math.abs(event.clientY - 80) < 4 ? "hit" : `miss ${event.clientX},${event.clientY}`, event);
</script>"##;
const SMALL: [&str; 3] = ["--viewport", "520x330", "--no-judge"];

/// The middle of the mark in the last image that was sent, and that image's size.
fn mark(asked: &Asked) -> ((f64, f64), (f64, f64)) {
    let image = asked.images().pop().unwrap();
    let marked = image.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 200 && pixel[1] < 60 && pixel[2] > 200);
    let (x, y, count) = marked
        .fold((0.0, 0.0, 0.0), |(x, y, count), (at, down, _)| (x + f64::from(at), y + f64::from(down), count + 1.0));
    ((x / count, y / count), (image.width().into(), image.height().into()))
}

/// Answers as each family of models was trained to.
fn grounder(asked: &Asked) -> Response {
    let ((x, y), (width, height)) = mark(asked);
    let (across, down) = ((x / width * 1000.0).round(), (y / height * 1000.0).round());
    completion(&match asked.0["model"].as_str().unwrap() {
        // Its server would resize any other image, and the answer would be for that one.
        "Qwen2.5-VL-7B" if width % 28.0 != 0.0 || height % 28.0 != 0.0 => "not there".into(),
        "Qwen2.5-VL-7B" => {
            format!("[{{\"bbox_2d\": [{:.0}, {:.0}, {:.0}, {:.0}]}}]", x - 5.0, y - 5.0, x + 5.0, y + 5.0)
        }
        "UI-TARS-7B" => format!("click(start_box='({across},{down})')"),
        "gemini-2.5-flash" => format!("{{\"point\": [{down}, {across}]}}"),
        _ => format!("({x:.0}, {y:.0})"),
    })
}

fn clicking(description: &'static str, others: fn(&Asked) -> Response) -> Site {
    let first = move || acting(json!([{ "click": { "description": description } }]));
    model_with(move |turn, _| if turn == 0 { first() } else { done("Clicked", true) }, others)
}

fn clicks(home: &Home) -> Vec<Value> {
    let lines = home.lines_of("run/trajectory.jsonl").into_iter();
    lines.filter(|line| line["step"].as_str().is_some_and(|step| step.starts_with("click"))).collect()
}

#[test]
fn every_convention_hits_a_mark_on_a_canvas_at_both_scales() {
    let page = Site::serve(CANVAS);
    for scale in ["1", "2"] {
        for name in ["Qwen2.5-VL-7B", "UI-TARS-7B", "gemini-2.5-flash", "plain"] {
            let (home, model) = (Home::new(), clicking("the magenta mark", grounder));
            let flags =
                [&SMALL[..], &["--device-scale-factor", scale, "--grounding-model", name, "--out", "run"]].concat();
            run_in(&home, &["run", &format!("Click the mark at {}", page.origin)], &model, &flags).ok();
            assert_eq!(page.said(), ["hit"], "{name} at {scale}");
            let route = &clicks(&home)[0]["routes"][0];
            assert_eq!(
                (&route["route"], &route["element"].as_str().map(|text| &text[..6])),
                (&json!("vision"), &Some("canvas"))
            );
            let lines = home.lines_of("run/trajectory.jsonl");
            assert!(lines.iter().any(|line| line["role"] == "grounding" && line["model"] == name));
        }
    }
}

#[test]
fn the_tree_comes_first_and_each_decision_and_check_is_recorded() {
    let twins = "<button onclick=\"say('first')\">Edit</button><button onclick=\"say('second')\" style='background: #f0f; color: #f0f'>Edit</button>";
    let (page, home) = (
        Site::serve(&format!(
            "{twins}<button onclick=\"say('saved'); this.append('d')\">Save</button><button>Idle</button>"
        )),
        Home::new(),
    );
    let lists = json!([
        [{ "click": { "description": "the Save button", "expect": { "text": "Saved" } } }, { "click": { "description": "Edit" } }],
        [{ "click": { "description": "Idle" } }, { "click": { "selector": "button:first-of-type", "expect": { "text": "Editing" } } }],
    ]);
    let turns =
        move |turn: usize, _: &Asked| lists.get(turn).map_or_else(|| done("Done", true), |list| acting(list.clone()));
    let (model, task) = (model_with(turns, grounder), format!("Edit at {}", page.origin));
    run_in(
        &home,
        &["run", &task],
        &model,
        &[&SMALL[..], &["--out", "run", "--timeout", "0.2", "--allow=write"]].concat(),
    )
    .ok();
    assert_eq!(page.said(), ["saved", "second", "first"]);
    assert_eq!(asked(&model).iter().filter(|asked| !asked.images().is_empty()).count(), 1);
    let summary = |step: &Value| {
        let route = &step["routes"][0];
        json!([route["route"], route["candidates"].as_array().unwrap().len(), step["verifications"], step["outcome"]])
    };
    assert_eq!(
        clicks(&home).iter().map(summary).collect::<Vec<_>>(),
        [
            json!(["tree", 0, [{ "check": "expect \"Saved\"", "passed": true }], "ok"]),
            json!(["vision", 2, [{ "check": "something changed or was sent", "passed": true }], "ok"]),
            json!(["tree", 0, [{ "check": "something changed or was sent", "passed": false }], "no_effect"]),
            json!(["direct", 0, [{ "check": "expect \"Editing\"", "passed": false }], "failed"]),
        ]
    );
    assert_has(&prompts(&model)[2], &["No effect", "ERROR in click: \"Editing\" did not appear"]);

    for (flags, others, told) in [
        (&["--grounding-model", "none"][..], grounder as fn(&Asked) -> Response, "matches 2 elements"),
        (&["--no-vision"], grounder, "button \"Edit\" @e2"),
        (&[], |_| completion("(9000, 20)"), "Nor was it found in a screenshot"),
    ] {
        let model = clicking("Edit", others);
        pursue(&task, &model, &[&SMALL[..], flags].concat()).ok();
        assert_has(section(&prompts(&model)[1], "agent_history"), &[told]);
        assert!(page.said().is_empty());
    }
}

#[test]
fn the_models_own_coordinates_are_carried_back_through_the_resize() {
    let (page, home) = (Site::serve(CANVAS), Home::new());
    let point = |asked: &Asked| {
        acting(json!([{ "click": { "coordinate_x": mark(asked).0.0, "coordinate_y": mark(asked).0.1 } }]))
    };
    let model = model_with(move |turn, asked| if turn == 0 { point(asked) } else { done("Clicked", true) }, grounder);
    image::RgbImage::new(7, 7).save(home.path("sample.png")).unwrap();
    let flags = [
        "--device-scale-factor",
        "2",
        "--llm-screenshot-size",
        "400x200",
        "--vision-detail-level",
        "low",
        "--sample-image",
        "sample.png",
        "--out",
        "run",
    ];
    run_in(&home, &["agent", &page.origin, "Click the mark"], &model, &[&SMALL[..], &flags].concat()).ok();
    assert_eq!(page.said(), ["hit"]);
    let runs = std::fs::read_dir(home.path("run")).unwrap().map(|entry| entry.unwrap().path());
    let kept: Vec<_> = runs.filter_map(|path| image::image_dimensions(path).ok()).collect();
    assert_eq!(kept, [(1040, 660); 2]);
    let first = &asked(&model)[0];
    assert_eq!(first.images().iter().map(image::RgbImage::dimensions).collect::<Vec<_>>(), [(7, 7), (400, 200)]);
    assert!(first.0.to_string().contains(r#""detail":"low""#));
}

#[test]
fn auto_shows_an_image_only_when_asked_and_never_shows_none() {
    let lists = json!([[{ "screenshot": {} }], [{ "screenshot": { "file_name": "shot" } }, { "read_file": { "file_name": "shot.png" } }], [{ "wait": { "seconds": 0 } }]]);
    for (mode, images) in [("auto", [0, 1, 1, 0, 1]), ("always", [1, 1, 2, 1, 4]), ("never", [0; 5])] {
        let model = model_taking(lists.clone());
        pursue("Look", &model, &["--vision-mode", mode, "--viewport", "200x100"]).ok();
        assert_eq!(asked(&model).iter().map(|asked| asked.images().len()).collect::<Vec<_>>(), images, "{mode}");
        assert_eq!(asked(&model)[0].schema().contains("screenshot"), mode != "never");
    }
}
