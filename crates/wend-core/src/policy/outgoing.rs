//! What a request says of itself: that it changes something, that it reads, or neither.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

use url::Url;

use super::payload::{Field, Payload};
use super::words::{Phrases, Words};
use super::{graphql, is_safe_method, verbs};

/// The keys under which frameworks name the operation, or the control that was pressed.
static OPERATION: Phrases = Phrases::new(
    "action | method | method name | op | oper | operation | operation name | cmd | command | do | task | intent | event
    | event name | handler | fn | func | function | procedure | descriptor | mode | request type | eventtarget
    | eventargument | javax faces source | jakarta faces source | javax faces behavior event | jakarta faces behavior event
    | triggering element value | fb api req friendly name | wc ajax | commit | submit",
);
static DOCUMENT: Phrases = Phrases::new("query | text | document | sql | statement");
/// The keys that a GraphQL request may have.
const GRAPHQL_KEYS: [&str; 7] = ["query", "variables", "operationName", "extensions", "id", "documentId", "doc_id"];
/// An operation that begins or ends with one of these verbs only reads.
static READS: Phrases = Phrases::new(
    "get | list | search | msearch | find | lookup | look up | autocomplete | suggest | suggestions | typeahead | query
    | queries | search read | load more | loadmore",
);
/// Verbs that mean a read if the request lists the fields that it wants. Otherwise `read` may mean "mark as read".
static MAY_READ: Phrases = Phrases::new("read | fetch | load | retrieve");
static PROJECTION: Phrases = Phrases::new("fields | specification | select | columns | projection | include | expand");
/// With one of these words in its name, an operation such as `setPage` is about the view.
static OF_VIEW: Phrases = Phrases::new(
    "get | list | search | find | query | read | load | fetch | count | view | show | page | paging | paginat* | sort*
    | filter* | tab | expand* | more | next | previous | data | history | detail | details",
);
/// The keys and operations by which a request pages, sorts or filters.
static POSITION: Phrases = Phrases::new(
    "page | pages | paged | paging | paginat* | pageno | pagenum | pagesize | pageindex | offset | limit | cursor | skip
    | take | draw | start row | start index | rows | sort* | sidx | order by | orderby | filter* | facet* | search*
    | keyword | keywords | query | term | load more",
);
static BARE_POSITION: Phrases = Phrases::new("q | s | p | start | length | first | after | before | from | size | top");
/// Paths to which a framework sends everything, so that their words say nothing of the request.
const TRANSPORTS: [&str; 2] = ["/livewire/update", "/_dash-update-component"];
static UPKEEP: Phrases = Phrases::new(
    "refresh token | token refresh | refresh session | session refresh | auth refresh | refresh access token | renew token
    | token renew | renew session | session renew | extend session | session extend | jwt refresh | csrf | xsrf | keepalive
    | keep alive | heartbeat | negotiate",
);
static ABOUT_CONSENT: Phrases = Phrases::new("consent* | cookie* | gdpr | privacy | cmp");
/// Names for what a page routinely records about its visitor.
static ABOUT_VISIT: Phrases = Phrases::new(
    "seen | viewed | views | visit* | presence | last active | activity | recent* | impression* | pageview | page view
    | track* | analytics | telemetry | metrics | log event | ping | heartbeat",
);
static EVENT_KEY: Phrases = Phrases::new("event | event name | event type | e | n | t");
static EVENT: Phrases = Phrases::new("click* | view* | pageview | impression | scroll* | open* | expand* | track");

/// A request as the browser is about to send it.
pub struct Outgoing<'a> {
    url: &'a Url,
    /// The method that the server will act on, after any override.
    method: String,
    is_sent_as_safe: bool,
    body: &'a str,
    payload: Payload,
    /// The names of the request's operations.
    calls: Vec<String>,
    /// The words of each of the request's values, which few decisions need.
    values: OnceLock<Vec<Words>>,
}

impl<'a> Outgoing<'a> {
    pub fn new<'h>(
        method: &str,
        url: &'a Url,
        headers: impl IntoIterator<Item = (&'h str, &'h str)>,
        body: &'a str,
    ) -> Self {
        let mut payload = Payload::of(url.query().unwrap_or_default(), body);
        let mut calls = std::mem::take(&mut payload.calls);
        let mut overrides = Vec::new();
        for (name, value) in headers {
            match name.to_ascii_lowercase().as_str() {
                "x-http-method-override" | "x-http-method" | "x-method-override" => overrides.push(value),
                "soapaction"
                | "x-amz-target"
                | "x-action"
                | "x-apollo-operation-name"
                | "x-october-request-handler" => {
                    calls.extend(value.rsplit(['/', '#']).next().map(Into::into));
                }
                _ => {}
            }
        }
        for field in payload.fields.iter().filter(|field| !field.is_criterion) {
            if field.name == "_method" {
                overrides.push(&field.value);
            } else if field.name.starts_with('/') {
                // SvelteKit names a form's action with a key that begins with a slash.
                calls.push(field.name.clone());
            } else if field.value.len() < 200 && Words::of(&field.name).is(&OPERATION) {
                calls.push(field.value.clone());
            }
        }
        let is_sent_as_safe = is_safe_method(method);
        let taken_for = overrides.iter().find(|own| !own.eq_ignore_ascii_case("get")).or(overrides.first());
        let method = match taken_for.filter(|own| method == "POST" && !own.is_empty()) {
            // A link that Rails or Laravel sends as a POST says so in the same field.
            Some(own) if own.eq_ignore_ascii_case("post") => "PUT".into(),
            Some(own) => own.to_ascii_uppercase(),
            None => method.into(),
        };
        Self { url, method, is_sent_as_safe, body, payload, calls, values: OnceLock::new() }
    }

    /// Whether the method, after any override, only reads, as WebDAV's `PROPFIND` does.
    pub(super) fn only_asks(&self) -> bool {
        is_safe_method(&self.method) || matches!(self.method.as_str(), "PROPFIND" | "REPORT" | "SEARCH" | "QUERY")
    }

    /// Whether the request only reads, but is not sent as a GET, which the policy would pass anyway.
    pub(super) fn is_unusual_read(&self) -> bool {
        self.only_asks() && !self.is_sent_as_safe
    }

    fn path(&self) -> &str {
        Some(self.url.path()).filter(|path| !TRANSPORTS.iter().any(|own| path.ends_with(own))).unwrap_or_default()
    }

    fn last_segment(&self) -> &str {
        self.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default()
    }

    /// The words of the request's path, and of each of its operations.
    fn names(&self) -> impl Iterator<Item = Words> {
        [self.path()].into_iter().chain(self.calls.iter().map(String::as_str)).map(Words::of)
    }

    fn documents(&self) -> impl Iterator<Item = &str> {
        let holds_one = |field: &&Field| field.name.is_empty() || Words::of(&field.name).is(&DOCUMENT);
        self.payload.fields.iter().filter(holds_one).map(|field| field.value.as_str())
    }

    /// Whether the request says that it changes something, by its method, its address, its operation or its keys.
    pub fn speaks_of_change(&self) -> bool {
        if self.only_asks() {
            return false;
        }
        let starts = r"delete\s+from|insert\s+into|update\s+\S+\s+set|(?:drop|alter|create|truncate)\s+table";
        let sql = regex!(&format!(r"(?i)(?:^|;)\s*(?:{starts})\s"));
        let is_set = |value: &str| !matches!(value, "" | "0" | "false" | "False" | "null");
        let is_pressed = |field: &Field| {
            field.depth == 0 && !field.is_criterion && is_set(&field.value) && verbs::is_changing_key(&field.name)
        };
        let is_typed_change = |field: &Field| {
            field.depth == 0 && field.name == "type" && verbs::names_change(&Words::of(&field.value), true)
        };
        let is_http_method = |call: &String| matches!(call.as_str(), "PUT" | "PATCH" | "DELETE" | "MERGE");
        self.method != "POST"
            || self.payload.has_file
            || self.calls.iter().any(is_http_method)
            || self.names().any(|name| verbs::names_change(&name, name.has(&OF_VIEW)))
            || self.payload.fields.iter().any(|field| is_pressed(field) || is_typed_change(field))
            || self
                .documents()
                .any(|text| sql.is_match(text) || (graphql::is_document(text) && graphql::has_mutation(text)))
    }

    /// Whether the request is GraphQL that holds nothing but queries.
    pub(super) fn is_graphql_query(&self) -> bool {
        let is_query = |text: &str| graphql::is_document(text) && graphql::is_query(text);
        let asks = |operation: &serde_json::Value| {
            let has_own_keys =
                operation.as_object().is_some_and(|members| members.keys().all(|key| GRAPHQL_KEYS.contains(&&**key)));
            has_own_keys && operation["query"].as_str().is_some_and(is_query)
        };
        let is_whole = match serde_json::from_str(self.body) {
            Ok(serde_json::Value::Array(batch)) => !batch.is_empty() && batch.iter().all(asks),
            Ok(operation) => asks(&operation),
            Err(_) => !self.body.trim_start().starts_with("{\"") && is_query(self.body),
        };
        // A query may have any name, such as `GetDeletePreview`.
        let is_sent_plainly = self.method == "POST"
            && !verbs::names_change(&Words::of(self.path()), false)
            && !self.documents().any(graphql::has_mutation);
        is_whole && is_sent_plainly
    }

    /// Whether the request's operations, or else the end of its path, are named as reads are: `orders.list`,
    /// `GetOrders`, `/search`.
    pub(super) fn names_read(&self) -> bool {
        let reads = |name: &str| {
            let words = Words::of(name.rsplit(['.', '/', ':']).next().unwrap_or_default());
            let is_at_an_end = |verbs: &Phrases| words.after(verbs).is_some() || words.before(verbs).is_some();
            let wants_fields = || self.payload.fields.iter().any(|field| Words::of(&field.name).is(&PROJECTION));
            is_at_an_end(&READS) || (is_at_an_end(&MAY_READ) && wants_fields())
        };
        let last = self.last_segment();
        let script = [".php", ".json", ".aspx", ".do"].iter().find_map(|ending| last.strip_suffix(ending));
        // A POST to `/list`, `/saved-search` or `/queries` may as well make one.
        let is_resource = Words::of(last).iter().any(|word| matches!(word, "list" | "query" | "queries" | "saved"));
        // gRPC, Connect and Twirp have `/package.OrderService/ListOrders`.
        let is_method = last.contains('.') || self.path().rsplit('/').nth(1).is_some_and(|of| of.ends_with("Service"));
        let by_path = reads(script.unwrap_or(last)) && (!is_resource || is_method || self.has_position());
        by_path || (!self.calls.is_empty() && self.calls.iter().all(|call| reads(call)))
    }

    /// Whether the request has a page number, an order, a filter or words to search for.
    pub(super) fn has_position(&self) -> bool {
        let is_position = |field: &Field| {
            let key = Words::of(&field.name);
            key.has(&POSITION) || key.is(&BARE_POSITION)
        };
        let mut names = self.calls.iter().map(String::as_str).chain([self.last_segment()]);
        self.payload.fields.iter().any(is_position) || names.any(|name| Words::of(name).has(&POSITION))
    }

    /// Whether the request keeps the page's session or connection alive.
    pub fn is_upkeep(&self) -> bool {
        let has =
            |name: &str, value: &str| self.payload.fields.iter().any(|own| own.name == name && own.value == value);
        // Engine.IO's packets that connect and that answer a ping.
        let is_handshake = has("transport", "polling") && (self.body == "3" || self.body.starts_with("40"));
        let is_named = self.names().any(|name| name.has(&UPKEEP)) || has("grant_type", "refresh_token");
        let destroys = self.names().any(|name| verbs::names_change(&name, true));
        (self.only_asks() || self.method == "POST") && (is_handshake || (is_named && !destroys))
    }

    pub(super) fn records_consent(&self) -> bool {
        let host = Words::of(self.url.host_str().unwrap_or_default());
        self.method != "DELETE" && self.names().chain([host]).any(|name| name.has(&ABOUT_CONSENT))
    }

    /// Whether the request seems only to report the visit, and nothing that the visitor has asked for.
    pub fn reports_visit(&self) -> bool {
        let is_event = |field: &Field| {
            field.depth <= 1 && Words::of(&field.name).is(&EVENT_KEY) && Words::of(&field.value).has(&EVENT)
        };
        let mut names = self.calls.iter().map(String::as_str).chain([self.last_segment()]);
        self.method != "DELETE"
            && (names.any(|name| Words::of(name).has(&ABOUT_VISIT)) || self.payload.fields.iter().any(is_event))
    }

    /// Whether one of the request's values holds this text. A text of one or two characters must be a whole value.
    pub(super) fn holds_text(&self, text: &Words) -> bool {
        let length = text.iter().map(str::len).sum::<usize>();
        length > 0 && self.values().iter().any(|value| if length > 2 { value.contains(text) } else { value == text })
    }

    fn values(&self) -> &[Words] {
        // A longer value is a framework's packed state, in which nothing can be found.
        let words = |field: &Field| Words::of(&field.value[..field.value.floor_char_boundary(64 << 10)]);
        self.values.get_or_init(|| self.payload.fields.iter().map(words).collect())
    }

    pub(super) fn has_key(&self, key: &str) -> bool {
        self.payload.fields.iter().any(|field| field.name == key)
    }

    /// Whether the request's address or body holds these letters and digits, in whatever format.
    pub(super) fn mentions(&self, text: &str) -> bool {
        let text: String = Words::of(text).iter().collect();
        text.is_empty() || self.values().iter().any(|value| value.iter().collect::<String>().contains(&text))
    }

    /// The name of the request's first GraphQL operation.
    pub fn operation(&self) -> String {
        let named = self.payload.fields.iter().find(|field| field.name == "operationName");
        named.map(|field| crate::text::clip(&field.value, 80)).unwrap_or_default()
    }

    pub(super) fn identity(&self) -> u64 {
        identity(&self.method, self.url.as_str(), self.body)
    }
}

/// A hash that is equal for two copies of a request, even if a retry has renewed its tokens.
pub fn identity(method: &str, url: &str, body: &str) -> u64 {
    let token = r#"(?i-u:csrf|xsrf|token|nonce)[0-9A-Za-z_-]*"?(?:[ ]*[=:][ ]*"?|\r\n\r\n)[^&",}\r\n]*"#;
    let renewed = regex!(&format!("{token}|WebKitFormBoundary[0-9A-Za-z]+"));
    let mut hasher = DefaultHasher::new();
    (method, renewed.replace_all(url, ""), renewed.replace_all(body, "")).hash(&mut hasher);
    hasher.finish()
}
