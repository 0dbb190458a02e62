//! Waits a minute in each of Rust's ways, and checks that a minute has passed.
use std::net::UdpSocket;
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

const MINUTE: Duration = Duration::from_secs(60);

fn a_minute(wait: impl FnOnce()) {
    let (instant, date) = (Instant::now(), SystemTime::now());
    wait();
    assert_eq!(instant.elapsed().as_secs(), 60);
    assert_eq!(date.elapsed().unwrap().as_secs(), 60);
}

fn main() {
    a_minute(|| std::thread::sleep(MINUTE));
    let (_sender, receiver) = mpsc::channel::<()>();
    a_minute(|| assert!(receiver.recv_timeout(MINUTE).is_err()));
    let socket = UdpSocket::bind("127.0.0.1:7000").unwrap();
    socket.set_read_timeout(Some(MINUTE)).unwrap();
    a_minute(|| assert!(socket.recv(&mut [0]).is_err()));
    println!("leader 3");
}
