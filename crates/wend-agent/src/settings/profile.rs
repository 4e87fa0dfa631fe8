//! browser-use's profile JSON: the browser's settings and the domain lists, in one object.

use std::fmt;

use serde_json::{Value, json};
use wend_core::text::{Quoted, nearest, text_of};
use wend_session::error::Result;

use super::{Setting, Settings, browser};

/// The parts of a profile that other settings hold only in parsed form.
#[derive(Clone, Default)]
pub struct Written {
    pub allowed_domains: Vec<String>,
    pub prohibited_domains: Vec<String>,
    pub proxy_server: Option<String>,
    pub proxy_bypass: Vec<String>,
    pub proxy_password: Option<String>,
}

impl fmt::Debug for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Written").finish_non_exhaustive()
    }
}

/// What a profile may hold. It can narrow the policy, and grants nothing.
fn keys() -> impl Iterator<Item = &'static Setting> + Clone {
    let bounds = ["allowed-domain", "prohibited-domain", "block-ip-addresses"];
    let bounds = super::policy::DECLARED.iter().filter(move |setting| bounds.contains(&setting.name));
    browser::declared().filter(|setting| setting.name != "browser-profile").chain(bounds)
}

pub fn warn_of_unknown(key: &str) {
    let near = nearest(&key.replace('_', "-"), keys().map(|setting| setting.name));
    let hint = near.map(|near| format!(". Did you mean {}?", near.replace('-', "_"))).unwrap_or_default();
    tracing::warn!("the browser has no option {}, so it is passed over{hint}", Quoted(key));
}

impl Settings {
    /// Takes the options of browser-use's profile JSON, but for those that a variable or [`Self::set`] has decided.
    /// A null is the default, and an unknown key is logged as a warning.
    pub fn set_browser_profile(&mut self, profile: &Value) -> Result<&mut Self> {
        let wrong = || wend_session::Error::input("a profile is one object, such as {\"headless\": false}");
        for (key, value) in profile.as_object().ok_or_else(wrong)?.iter().filter(|(_, value)| !value.is_null()) {
            let Some(setting) = keys().find(|setting| setting.answers_to(key)) else {
                warn_of_unknown(key);
                continue;
            };
            let values =
                value.as_array().filter(|_| !setting.is_structured).map_or(std::slice::from_ref(value), Vec::as_slice);
            for value in values {
                self.set_unless_decided(key, &text_of(value))?;
            }
        }
        Ok(self)
    }

    /// The browser's options as browser-use's profile JSON, with any keys and passwords among them.
    pub fn browser_profile(&self) -> Value {
        let Written { allowed_domains, prohibited_domains, proxy_server, proxy_bypass, proxy_password } = &self.written;
        let mut profile = json!(self.browser);
        profile["profile"] = json!(self.profile_name);
        profile["allowed_domains"] = json!(allowed_domains);
        profile["prohibited_domains"] = json!(prohibited_domains);
        profile["block_ip_addresses"] = self.policy.bounds.block_ip_addresses.into();
        profile["proxy"] = json!(proxy_server.as_ref().map(|server| {
            let bypass = (!proxy_bypass.is_empty()).then(|| proxy_bypass.join(","));
            json!({ "server": server, "bypass": bypass, "username": self.upstream.username, "password": proxy_password })
        }));
        profile
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_back(profile: &Value) -> Value {
        Settings::default().set_browser_profile(profile).unwrap().browser_profile()
    }

    #[test]
    fn a_profile_comes_back_under_canonical_names() {
        let size = json!({ "width": 800, "height": 600 });
        let profile = json!({
            "channel": "msedge-beta", "cdp_url": "wss://b.test/a?key=1", "headers": { "x-key": "a: b" }, "headless": false,
            "chromium_sandbox": false, "args": ["--lang=de", "--title=a --b"], "env": { "A": "1" }, "ignore_default_args": true,
            "proxy": { "server": "http://p.test:1", "bypass": "a.test,*.b.test", "username": "u", "password": "p" },
            "window_size": size, "screen": size, "viewport": size, "window_position": { "width": -5, "height": 0 },
            "permissions": [], "allowed_domains": ["*.a.test", "https://b.test/docs"], "block_ip_addresses": true,
            "command_timeout_ms": 1500, "minimum_wait_page_load_time": 0.25, "interaction_highlight_color": "rgb(1, 2, 3)",
            "record_har_content": "attach", "record_video_format": "gif", "max_iframes": 0, "downloads_path": "/d",
            "cloud_browser_params": { "proxy_country_code": null, "timeout": 5 },
        });
        let written = read_back(&profile);
        profile.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&written[key], value, "{key}"));
        assert_eq!(read_back(&written), written);
        let is_known = |key: &String| keys().any(|setting| setting.answers_to(key));
        assert!(written.as_object().unwrap().keys().all(is_known));

        let aliased = read_back(&json!({
            "save_har_path": "/h", "env": { "N": 2, "B": true }, "keep_alive": null, "args": ["--user-agent=Mine"],
            "cloud_browser_params": { "cloud_profile_id": "p" },
        }));
        assert_eq!(
            ["record_har_path", "env", "keep_alive", "user_agent", "cloud_browser_params"]
                .map(|key| aliased[key].to_string()),
            [r#""/h""#, r#"{"B":"true","N":"2"}"#, "false", r#""Mine""#, r#"{"profile_id":"p"}"#]
        );
    }

    #[test]
    fn a_profile_grants_nothing_and_yields_to_a_flag() {
        let mut settings = Settings::default();
        settings.set("headed", "true").unwrap().set("proxy-server", "flag.test:1").unwrap();
        let profile = json!({ "headless": true, "proxy": { "server": "file.test:1" }, "allow": "script" });
        let written = settings.set_browser_profile(&profile).unwrap().browser_profile();
        assert_eq!((&written["headless"], &written["proxy"]["server"]), (&json!(false), &json!("flag.test:1")));
        assert!(!settings.policy.may_allow(wend_core::policy::Category::Script));
    }
}
