//! The remote tier against real servers on loopback.

use std::thread;
use std::time::Duration;

use shaderd_cache::{RemoteError, RemoteSettings, RemoteState};
use shaderd_servers::{Fault, Kind, PASSWORD, Proxy, Server};

use crate::machine::{Machine, assert_shards_lose_nothing};
use crate::support::NEVER;

fn settings(server: &Server, url: String) -> RemoteSettings {
    RemoteSettings { url, write: true, credentials: server.credentials(), instance_metadata: false }
}

fn on_each_server(test: impl Fn(Server) + Sync) {
    thread::scope(|scope| {
        for kind in Kind::ALL {
            let test = &test;
            thread::Builder::new()
                .name(format!("{kind:?}"))
                .spawn_scoped(scope, move || test(Server::start(kind)))
                .unwrap();
        }
    });
}

/// A machine that reaches a store with 100 shaders through a faulty network.
fn behind(server: &Server, fault: Fault) -> (Machine, Proxy) {
    Machine::new(&settings(server, server.url())).warm(0..100, 1).unwrap();
    let proxy = Proxy::start(server.port(), fault);
    (Machine::new(&settings(server, server.url_through(proxy.port()))), proxy)
}

/// With two versions of each shader to choose from, no pack is downloaded before it is asked for.
fn with_values_but_no_packs(server: &Server, url: String) -> Machine {
    (1..=2).for_each(|version| Machine::new(&settings(server, server.url())).warm(0..100, version).unwrap());
    let machine = Machine::new(&settings(server, url));
    assert_eq!(machine.versions(0), [2, 1]);
    machine
}

fn read_error(machine: &Machine) -> RemoteError {
    let notice = machine.remote.take_notice().unwrap();
    assert!(!format!("{notice} {:?}", machine.remote.status()).contains(PASSWORD));
    match machine.remote.status().state {
        RemoteState::CannotRead(error) => error,
        state => panic!("{state}"),
    }
}

#[test]
#[ignore = "needs minio, nginx and redis-server"]
fn shards_lose_nothing() {
    on_each_server(|server| assert_shards_lose_nothing(&settings(&server, server.url())));
}

#[test]
#[ignore = "needs minio, nginx and redis-server"]
fn a_distant_store_serves_everything() {
    on_each_server(|server| {
        let (machine, _proxy) = behind(&server, Fault::Delayed(Duration::from_millis(20)));

        assert_eq!(machine.hits(0..100, 1), 100);
        assert_eq!(machine.remote.status().traffic.requests, 4);
    });
}

#[test]
#[ignore = "needs minio, nginx and redis-server"]
fn wrong_or_missing_credentials_are_reported() {
    on_each_server(|server| {
        for credentials in [server.credentials_with(&format!("not-{PASSWORD}")), Default::default()] {
            let machine = Machine::new(&RemoteSettings { credentials, ..settings(&server, server.url()) });

            assert_eq!(machine.hits(0..10, 1), 0);
            assert!(matches!(read_error(&machine), RemoteError::Refused(_)));
            assert!(matches!(machine.warm(0..10, 1), Err(RemoteError::Refused(_))));
        }
    });
}

#[test]
#[ignore = "needs nginx and redis-server"]
fn a_password_in_the_url_works_and_is_not_shown() {
    for (kind, user) in [(Kind::WebDav, "builder"), (Kind::Redis, "")] {
        let server = Server::start(kind);
        let url = server.url().replace("://", &format!("://{user}:{}@", PASSWORD.replace('-', "%2D")));
        let machine = Machine::new(&RemoteSettings { url, write: true, ..Default::default() });

        assert_eq!(machine.warm(0..1, 1), Ok(()));
        assert_eq!(machine.remote.status().url, server.url());
    }
}

#[test]
#[ignore = "needs minio, nginx and redis-server"]
fn a_killed_server_gives_misses_and_fails_a_flush() {
    on_each_server(|mut server| {
        let machine = with_values_but_no_packs(&server, server.url());

        server.kill();

        assert_eq!(machine.hits(0..10, 1), 0);
        assert!(matches!(read_error(&machine), RemoteError::Unreachable(_)));
        assert!(matches!(machine.warm(10..20, 1), Err(RemoteError::Unreachable(_))));
    });
}

#[test]
#[ignore = "needs minio, nginx and redis-server"]
fn uploads_outlast_a_connection_cut_in_mid_download() {
    on_each_server(|server| {
        let (machine, proxy) = behind(&server, Fault::KilledAfter(100_000));

        assert_eq!(machine.hits(0..100, 1), 0);
        assert!(machine.warm(100..110, 1).is_err());

        proxy.set(Fault::None);
        assert_eq!(machine.remote.flush(NEVER), Ok(()));
        assert_eq!(machine.hits(0..100, 1), 100);
        assert_eq!(machine.remote.status().state, RemoteState::Working);
        assert_eq!(Machine::new(&settings(&server, server.url())).hits(100..110, 1), 10);
    });
}

#[test]
#[ignore = "needs minio, nginx and redis-server"]
fn a_stalled_server_times_out_and_is_not_waited_for_again() {
    on_each_server(|server| {
        let (machine, _proxy) = behind(&server, Fault::Stalled);

        assert_eq!(machine.hits(0..100, 1), 0);

        assert_eq!(read_error(&machine), RemoteError::TimedOut);
        assert_eq!(machine.remote.patience(), Duration::ZERO);
    });
}

#[test]
#[ignore = "needs minio, nginx and redis-server"]
fn damaged_downloads_are_not_used() {
    on_each_server(|server| {
        let proxy = Proxy::start(server.port(), Fault::None);
        let machine = with_values_but_no_packs(&server, server.url_through(proxy.port()));

        proxy.set(Fault::Damaged(2000));

        assert_eq!(machine.hits(0..100, 1), 0);
        assert_eq!(read_error(&machine), RemoteError::Damaged);
    });
}

#[test]
#[ignore = "needs nginx, redis-server and openssl"]
fn tls_works_only_with_a_trusted_certificate() {
    for kind in [Kind::WebDav, Kind::Redis] {
        let server = Server::start_with_tls(kind);
        let mut settings = settings(&server, server.url());
        Machine::new(&settings).warm(0..10, 1).unwrap();
        assert_eq!(Machine::new(&settings).hits(0..10, 1), 10);

        let certificate = settings.credentials.remove("SHADERD_REMOTE_CA_FILE").unwrap();
        let mut by_the_system = settings.clone();
        by_the_system.credentials.insert("SSL_CERT_FILE".into(), certificate);
        assert_eq!(Machine::new(&by_the_system).hits(0..10, 1), 10);
        let distrustful = Machine::new(&settings);

        assert_eq!(distrustful.hits(0..10, 1), 0);
        let error = read_error(&distrustful);
        assert!(error.to_string().contains("certificate"), "{kind:?}: {error}");
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_redis_cluster_serves_as_one_store() {
    let nodes = Server::start_cluster();

    assert_shards_lose_nothing(&settings(&nodes[0], nodes[0].url()));

    assert_eq!(Machine::new(&settings(&nodes[2], nodes[2].url())).hits(0..400, 1), 400);
    assert!(nodes.iter().all(|node| node.redis("DBSIZE").trim() != "0"));
}

#[test]
#[ignore = "needs redis-server"]
fn redis_says_which_right_or_database_is_missing() {
    let server = Server::start(Kind::Redis);
    server.redis(&format!("ACL SETUSER limited on >{PASSWORD} ~* +@all -select -set"));
    let cases =
        [("limited@", "/2", "right to SELECT"), ("limited@", "", "right to SET"), ("", "/99", "no such database")];
    for (user, database, cause) in cases {
        let url = server.url().replace("//", &format!("//{user}")) + database;

        let error = Machine::new(&settings(&server, url)).warm(0..1, 1).unwrap_err();

        assert!(error.to_string().contains(cause), "{error}");
    }
    Machine::new(&settings(&server, server.url() + "/2")).warm(0..1, 1).unwrap();
    assert_eq!(server.redis("DBSIZE").trim(), "0", "database 0 was written to");
}
