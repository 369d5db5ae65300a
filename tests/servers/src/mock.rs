//! An HTTP server on loopback whose answers a test writes, and a bucket to put behind it.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// A path and query, or for a proxy the whole URL.
    pub target: String,
    /// In lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub status: u16,
    pub header: Option<&'static str>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, header: None, body: body.into() }
    }
}

/// It serves until the process ends.
pub struct Mock {
    port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    pub fn start(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let mock = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = mock.requests.clone();
        let answer = Arc::new(move |request: Request| {
            requests.lock().unwrap().push(request.clone());
            answer(&request)
        });
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let answer = answer.clone();
                thread::spawn(move || serve(client, &*answer));
            }
        });
        mock
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve(client: TcpStream, answer: &dyn Fn(Request) -> Response) -> io::Result<()> {
    client.set_nodelay(true)?;
    let mut reader = BufReader::new(&client);
    loop {
        let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let first_line: Vec<_> = head.iter().take(1).flat_map(|line| line.split(' ')).map(str::to_owned).collect();
        let Ok([method, target, _]) = <[_; 3]>::try_from(first_line) else { return Ok(()) };
        let fields = head.iter().filter_map(|line| line.split_once(": "));
        let headers: BTreeMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;

        let reply = answer(Request { method, target, headers, body });
        let extra = reply.header.map(|header| format!("{header}\r\n")).unwrap_or_default();
        let head = format!("HTTP/1.1 {} Mock\r\n{extra}Content-Length: {}\r\n\r\n", reply.status, reply.body.len());
        (&client).write_all(&[head.into_bytes(), reply.body].concat())?;
    }
}

/// As much of S3 as a shared store uses. It checks no signature.
#[derive(Clone, Default)]
pub struct Bucket(Arc<Mutex<BTreeMap<String, Vec<u8>>>>);

impl Bucket {
    pub fn answer(&self, request: &Request) -> Response {
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        let mut objects = self.0.lock().unwrap();
        match &*request.method {
            "GET" if query.contains("list-type=2") => {
                let listed = objects.keys().filter(|key| key.contains("/index/"));
                let keys: String = listed.map(|key| format!("<Contents><Key>{key}</Key></Contents>")).collect();
                Response::new(200, format!("<ListBucketResult>{keys}</ListBucketResult>"))
            }
            "GET" => objects.get(path).map_or(Response::new(404, ""), |bytes| Response::new(200, bytes.clone())),
            "PUT" => {
                objects.insert(path.to_owned(), request.body.clone());
                Response::new(200, "")
            }
            _ => Response::new(objects.remove(path).map_or(404, |_| 204), ""),
        }
    }
}
