//! The library's agent: its callbacks, its control, and a caller's own model and grounder.

use std::future::ready;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use wend_agent::{
    Agent, BoxError, Control, Ending, Grounder, Model, ModelReply, ModelRequest, Run, ScriptedModel, Session, Settings,
    Wend,
};

use super::script::COUNTER;
use crate::harness::{Home, Site};

pub fn settings(home: &Home, chosen: &[(&str, &str)]) -> Settings {
    let mut settings = Settings::default();
    let state = home.path("state").display().to_string();
    for (name, value) in [("state-dir", state.as_str()), ("no-dns", "true"), ("no-judge", "true")].iter().chain(chosen)
    {
        settings.set(name, value).unwrap();
    }
    for (variable, name) in [("WEND_CHROME", "executable-path"), ("WEND_NO_CHROMIUM_SANDBOX", "no-chromium-sandbox")] {
        if let Ok(value) = std::env::var(variable) {
            settings.set(name, &value).unwrap();
        }
    }
    settings
}

/// Runs `test` with a session that has these settings.
pub fn with_session(home: &Home, chosen: &[(&str, &str)], test: impl AsyncFnOnce(&mut Session)) {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let wend = Wend::new(settings(home, chosen)).unwrap();
        test(&mut wend.session_in(home.path("run"))).await;
        wend.close().await;
    });
}

fn count() -> Value {
    json!({ "action": [{ "click": { "description": "Count" } }] })
}

fn done(text: &str) -> Value {
    json!({ "action": [{ "done": { "text": text } }] })
}

fn agent(site: &Site, answers: impl IntoIterator<Item = Value>) -> Agent {
    Agent::new("Count").starting_at(&site.origin).unwrap().with_model(ScriptedModel::new(answers))
}

fn can_be_spawned<T: Send>(work: T) -> T {
    work
}

#[test]
fn a_callers_own_id_is_kept_if_it_is_a_uuid() {
    let id = "0190f1c2-7a3b-7c4d-8e5f-6a7b8c9d0e1f";
    assert_eq!(Agent::new("Count").with_id(id).unwrap().id(), id);
    assert!(Agent::new("Count").with_id("../up").is_err());
}

#[test]
fn a_pause_takes_effect_before_the_browser_acts_and_a_follow_up_goes_on() {
    let site = Site::serve(COUNTER);
    with_session(&Home::new(), &[("no-vision", "true")], async |session| {
        let agent = agent(&site, [count(), count(), done("One"), count(), done("Two")]);
        let (control, heard) = (agent.control(), Arc::new(Mutex::new(Vec::new())));
        let (steps, answers, mut first) = (heard.clone(), heard.clone(), Some(control.clone()));
        let mut agent = agent
            .on_step(move |decision| {
                first.take().iter().for_each(Control::pause);
                steps.lock().unwrap().push(decision.number.to_string());
                ready(Ok(()))
            })
            .on_done(move |history| {
                answers.lock().unwrap().push(history.final_result().unwrap().into());
                async { Ok(()) }
            });
        for _ in 0..2 {
            assert_eq!(can_be_spawned(agent.run(session, Run::new())).await.ending(), Some(Ending::Paused));
        }
        assert!(site.said().is_empty());
        control.resume();
        assert_eq!(agent.run(session, Run::new()).await.answer(), Some("One"));
        control.stop("enough");
        assert_eq!(agent.run(session, Run::new()).await.error().unwrap().to_string(), "the run was stopped: enough");
        control.add_new_task("Once more");
        assert_eq!(agent.run(session, Run::new()).await.ending(), Some(Ending::Done));
        assert_eq!(*heard.lock().unwrap(), ["1", "1", "2", "One", "3", "4", "Two"]);

        let history = agent.history();
        assert_eq!(
            (history.is_successful(), history.errors(), history.urls()[3]),
            (Some(true), vec![None; 4], &*site.url("/"))
        );
        let clicked: Vec<_> =
            history.actions_named("click").map(|record| record.interacted_element.unwrap()["name"].clone()).collect();
        assert_eq!(clicked, ["Count", "Count"]);
    });
}

/// Stops its agent, and never answers.
struct Stalling(Control);

impl Model for Stalling {
    fn name(&self) -> &str {
        "stalling"
    }

    async fn answer(&self, request: &ModelRequest) -> Result<ModelReply, BoxError> {
        assert!(request.purpose == "main" && request.images.len() == 1 && request.text.contains("button \"Count\""));
        self.0.stop("it is slow");
        std::future::pending().await
    }
}

#[test]
fn each_ending_has_its_type() {
    let site = Site::serve(COUNTER);
    with_session(&Home::new(), &[("max-steps", "2"), ("viewport", "200x100")], async |session| {
        let stalled = agent(&site, []);
        let stalling = Stalling(stalled.control());
        let mut once = Some(true);
        let mut interrupted = agent(&site, [done("Later")]).interrupt_if(move || ready(Ok(once.take().is_some())));
        assert_eq!(interrupted.run(session, Run::new()).await.ending(), Some(Ending::Interrupted));
        for (mut agent, ending) in [
            (interrupted, Ending::Done),
            (stalled.with_model(stalling), Ending::Stopped),
            (agent(&site, []).stop_if(|| ready(Ok(true))), Ending::Stopped),
            (agent(&site, [count()]).on_step(|_| ready(Err("no".into()))), Ending::Callback),
            (agent(&site, []), Ending::Provider),
            (agent(&site, [json!("Hm"), count()]), Ending::StepLimit),
        ] {
            assert_eq!(agent.run(session, Run::new()).await.ending(), Some(ending));
        }
        assert!(site.said().is_empty());
    });
}

struct Corner;

impl Grounder for Corner {
    async fn locate(&self, png: &[u8], _: &str) -> Result<Option<(f64, f64)>, BoxError> {
        let image = image::load_from_memory(png)?;
        Ok(Some((f64::from(image.width()) * 0.75, f64::from(image.height()) * 0.5)))
    }
}

#[test]
fn a_callers_grounder_answers_in_pixels_of_its_image() {
    let site = Site::serve(
        "<canvas style='position: fixed; inset: 0' onclick='say([event.clientX, event.clientY], event)'></canvas>",
    );
    with_session(&Home::new(), &[("viewport", "200x100"), ("device-scale-factor", "2")], async |session| {
        let mut agent = agent(&site, [count(), done("Clicked")]).with_grounder(Corner);
        agent.run(session, Run::new()).await;
        assert_eq!(site.said(), ["150,50"]);
    });
}

/// Gives these answers, and keeps what it was shown.
struct Watched(ScriptedModel, Arc<Mutex<Vec<String>>>);

impl Model for Watched {
    fn name(&self) -> &str {
        "watched"
    }

    async fn answer(&self, request: &ModelRequest) -> Result<ModelReply, BoxError> {
        self.1.lock().unwrap().push(request.text.clone());
        self.0.answer(request).await
    }
}

#[test]
fn a_second_run_is_shown_no_password_of_the_first() {
    let site = Site::serve("<input type=password aria-label=Key>");
    with_session(&Home::new(), &[("no-vision", "true"), ("allow", "credential")], async |session| {
        let typing = json!({ "memory": "It is plum-4711", "action": [{ "run": { "steps": "fill \"Key\" with \"plum-4711\"" } }] });
        let shown = Arc::new(Mutex::new(Vec::new()));
        let model = Watched(ScriptedModel::new([typing, done("One"), done("Two")]), shown.clone());
        let mut agent = Agent::new("Type plum-4711").starting_at(&site.origin).unwrap().with_model(model);
        assert!(agent.run(session, Run::new()).await.error().is_none());
        agent.control().add_new_task("Look again");
        assert!(agent.run(session, Run::new()).await.error().is_none());
        let has_password: Vec<_> = shown.lock().unwrap().iter().map(|text| text.contains("plum-4711")).collect();
        assert_eq!(has_password, [true, true, false]);
    });
}
