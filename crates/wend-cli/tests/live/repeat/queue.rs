use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use nkeys::KeyPair;
use serde_json::{Value, json};

use super::{Running, Trap, column, home_with, order_flow, orders, shop};
use crate::harness::{Home, program};

/// Port -1 is any that is free. Gives the one that it took.
pub fn nats(home: &Home, port: &str, config: &str) -> (Running, String) {
    home.write("nats.conf", format!("listen: \"127.0.0.1:{port}\"\njetstream {{ store_dir: nats }}\n{config}"));
    let mut command = program("nats-server");
    command
        .args(["-c", "nats.conf"])
        .current_dir(home.path(""))
        .env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap()));
    let mut server = Running::start(command);
    let said = server.until("Server is ready");
    let port = said.split("client connections on 127.0.0.1:").nth(1).unwrap().split_whitespace().next().unwrap().into();
    (server, port)
}

pub fn worker(home: &Home, flags: &[&str]) -> Running {
    let mut worker = Running::start(home.command(&[&["worker", "--jobs=1", "--lease=2"], flags].concat()));
    worker.until("waiting for rows");
    worker
}

fn submit<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["batch", "order.flow", "rows.csv", "--out=out"], flags].concat()
}

#[test]
fn no_row_is_written_twice_when_a_worker_the_server_and_the_submitter_die() {
    let (site, home) = (shop(), Home::new());
    let trap = Trap::set(&site, "b");
    home.write("order.flow", order_flow(&site));
    home.write("rows.csv", "ref\na\nb\nc\n");
    let config = "authorization { user: ida, password: \"p@ss\" }";
    let (server, port) = nats(&home, "-1", config);
    let refused =
        home.run(&submit(&[&format!("--queue=nats://ida:wrong-word@127.0.0.1:{port}")])).exits(1, "could not connect");
    assert!(!refused.stderr.contains("wrong-word"));

    let queue = format!("--queue=nats://ida:p%40ss@127.0.0.1:{port}");
    let mut submitter = Running::start(home.command(&submit(&[&queue])));
    submitter.until("1 row on the queue");
    trap.kill_on_arrival(worker(&home, &[&queue, "--allow-host=127.0.0.1"]));
    drop((server, submitter));
    let _server = nats(&home, &port, config);
    let _worker = worker(&home, &[&queue, "--allow-host=127.0.0.1"]);
    home.run(&submit(&[&queue])).exits(1, "2 ok, 1 needs-review");
    assert_eq!(column(&home, "status"), ["ok", "needs-review", "ok"]);
    assert_eq!(orders(&site), ["a", "b", "c"]);

    home.run(&submit(&[])).exits(2, "ran with --queue");
    home.run(&submit(&[&queue, "--retry=needs-review"])).ok();
    assert_eq!((orders(&site).concat(), column(&home, "number").concat()), ("abbc".into(), "111".into()));
}

#[test]
fn a_row_whose_server_was_lost_is_in_doubt_even_if_it_was_out_of_the_file_then() {
    let site = shop();
    let home = home_with(&order_flow(&site), "ref\na\nb\n");
    let [first, second] = [Home::new(), Home::new()];
    let (_lost, port) = nats(&first, "-1", "");
    Running::start(home.command(&submit(&[&format!("--queue=127.0.0.1:{port}")]))).until("1 row on the queue");

    let (_server, port) = nats(&second, "-1", "");
    let queue = format!("--queue=127.0.0.1:{port}");
    let _worker = worker(&home, &[&queue, "--allow-host=127.0.0.1"]);
    home.write("rows.csv", "ref\nA\nb\n");
    home.run(&submit(&[&queue])).exits(2, "row 2 may have been written");
    home.write("rows.csv", "ref\nb\n");
    home.run(&submit(&[&queue])).ok();
    home.write("rows.csv", "ref\na\nb\n");
    home.run(&submit(&[&queue])).exits(1, "1 ok, 1 needs-review");
    assert_eq!(orders(&site), ["b"]);
}

fn token(issuer: &KeyPair, subject: &KeyPair, kind: &str, mut claims: Value) -> String {
    (claims["type"], claims["version"]) = (kind.into(), 2.into());
    let body =
        json!({ "iss": issuer.public_key(), "sub": subject.public_key(), "name": kind, "iat": 1, "nats": claims });
    let signed = [json!({ "typ": "JWT", "alg": "ed25519-nkey" }), body]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

/// Writes `user.creds`, and gives the configuration of a server that takes them.
fn credentials(home: &Home) -> String {
    let (operator, system, account, user) =
        (KeyPair::new_operator(), KeyPair::new_account(), KeyPair::new_account(), KeyPair::new_user());
    let limits =
        json!({ "subs": -1, "data": -1, "payload": -1, "conn": -1, "disk_storage": -1, "streams": -1, "consumer": -1 });
    let (own, seed) =
        (token(&account, &user, "user", json!({ "subs": -1, "data": -1, "payload": -1 })), user.seed().unwrap());
    home.write("user.creds", format!("-----BEGIN NATS USER JWT-----\n{own}\n------END NATS USER JWT------\n\n-----BEGIN USER NKEY SEED-----\n{seed}\n------END USER NKEY SEED------\n"));
    let known = [(&system, json!({})), (&account, json!({ "limits": limits }))]
        .map(|(one, claims)| format!("{}: \"{}\"", one.public_key(), token(&operator, one, "account", claims)));
    let trusted = token(&operator, &operator, "operator", json!({}));
    format!(
        "operator: \"{trusted}\"\nsystem_account: {}\nresolver: MEMORY\nresolver_preload {{\n{}\n}}\n",
        system.public_key(),
        known.join("\n")
    )
}

#[test]
fn over_tls_with_credentials_a_worker_has_only_its_own_grants_and_secrets() {
    let (site, home) = (shop(), Home::new());
    let certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    for own in [
        "-subj /CN=ca -keyout ca.key -out ca.pem".into(),
        format!("-subj /CN=own -keyout own.key -out own.pem {signed}"),
    ] {
        let made =
            program("openssl").args(format!("{certificate} {own}").split(' ')).current_dir(home.path("")).output();
        assert!(made.unwrap().status.success());
    }
    let config = credentials(&home) + "tls { cert_file: own.pem, key_file: own.key, ca_file: ca.pem, verify: true }";
    let (_server, port) = nats(&home, "-1", &config);
    let address = format!("--queue=tls://127.0.0.1:{port}");
    let queue =
        [&address, "--queue-creds=user.creds", "--queue-cert=own.pem", "--queue-key=own.key", "--queue-ca=ca.pem"];
    home.write("order.flow", order_flow(&site).replace("{{ref}}", "<secret>code</secret>"));
    home.write("rows.csv", "n\n1\n");
    home.run(&submit(&queue[..4])).exits(1, "could not connect");

    let secret = "--sensitive-data-domain=127.0.0.1=code=the-workers-own";
    let strict = worker(&home, &queue);
    home.run(&submit(&[&queue[..], &["--allow-host=127.0.0.1"]].concat())).exits(3, "refused (private-network)");
    assert!(site.requests().is_empty());
    drop(strict);
    let _worker = worker(&home, &[&queue[..], &["--allow-host=127.0.0.1", secret]].concat());
    home.run(&submit(&queue)).ok();
    assert_eq!(orders(&site), ["the-workers-own"]);
}
