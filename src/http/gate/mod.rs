//! The gate: one thread that owns the public socket and relays to tiny_http on a private one.
//!
//! tiny_http has no limits or timeouts, spends a thread on each connection, and hangs up on a non-ASCII header. Its
//! listener cannot be wrapped, so the gate stands before it. It does no routing and no authentication.

mod connection;
mod head;
mod pipe;

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use mio::net::TcpListener;
use mio::{Events, Interest, Poll, Registry, Token, Waker};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use self::connection::{Connection, Turn};
pub use self::head::{PACKED_HEADER, PEER_HEADER, Packed, STREAMED_HEADER};
use crate::base::threads::Shutdown;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub head_time: Duration,
    /// How long a connection may pass no byte in either direction.
    pub idle_time: Duration,
    pub connections: usize,
    /// Requests under way at once. Each takes three descriptors and a thread.
    pub exchanges: usize,
}

impl Limits {
    /// Raises the process's limit on descriptors as far as it may, and shares them out.
    pub fn from_descriptor_limit() -> Self {
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let mut wishes =
            [maximum.unwrap_or(u64::MAX).min(65_536), 10_240].into_iter().filter(|&wish| Some(wish) > current);
        let raised = wishes.find(|&wish| setrlimit(Resource::Nofile, Rlimit { current: Some(wish), maximum }).is_ok());
        let descriptors = raised.or(current).unwrap_or(u64::MAX).min(65_536) as usize;
        // The rest are for the database and for deliveries.
        let ours = descriptors - (descriptors / 2).min(1024);
        Self {
            head_time: Duration::from_secs(10),
            idle_time: Duration::from_secs(60),
            connections: ours / 2,
            exchanges: (ours / 6).min(4096),
        }
    }
}

const LISTENER: Token = Token(usize::MAX);
const WAKER: Token = Token(usize::MAX - 1);
/// How often time limits are checked.
const TICK: Duration = Duration::from_millis(250);
/// How long requests under way get to finish at a shutdown.
const GRACE: Duration = Duration::from_secs(2);

/// What the connections share.
struct Context {
    registry: Registry,
    limits: Limits,
    inner_path: PathBuf,
    inner_sockets: usize,
    scratch: Box<[u8]>,
    now: Instant,
}

pub struct Gate {
    poll: Poll,
    listener: Option<TcpListener>,
    /// By number. A connection's tokens are twice its number for the client, and one more for the inner socket.
    connections: HashMap<usize, Connection>,
    last_number: usize,
    /// Those that have more to do than fitted in their last turn.
    unfinished: Vec<usize>,
    context: Context,
}

impl Gate {
    pub fn new(listener: std::net::TcpListener, inner_path: PathBuf, limits: Limits) -> io::Result<(Self, Waker)> {
        let poll = Poll::new()?;
        // The standard library's backlog of 128 drops a burst of clients, who then retry a second later.
        rustix::net::listen(&listener, 4096)?;
        listener.set_nonblocking(true)?;
        let mut listener = TcpListener::from_std(listener);
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
        let waker = Waker::new(poll.registry(), WAKER)?;
        let context = Context {
            registry: poll.registry().try_clone()?,
            limits,
            inner_path,
            inner_sockets: 0,
            scratch: vec![0; 64 * 1024].into(),
            now: Instant::now(),
        };
        let connections = HashMap::new();
        Ok((
            Self { poll, listener: Some(listener), connections, last_number: 0, unfinished: Vec::new(), context },
            waker,
        ))
    }

    pub fn run(mut self, shutdown: &Shutdown) -> io::Result<()> {
        let mut events = Events::with_capacity(1024);
        let mut next_tick = Instant::now();
        let mut stop_by = None;
        while stop_by
            .is_none_or(|deadline| self.context.now < deadline && self.connections.values().any(Connection::is_busy))
        {
            match self.poll.poll(&mut events, Some(if self.unfinished.is_empty() { TICK } else { Duration::ZERO })) {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
                _ => self.context.now = Instant::now(),
            }
            let mut ready = std::mem::take(&mut self.unfinished);
            for event in &events {
                match event.token() {
                    LISTENER => self.accept(),
                    WAKER if shutdown.has_begun() => {
                        self.listener = None;
                        stop_by = Some(self.context.now + GRACE);
                    }
                    Token(token) => {
                        if let Some(connection) = self.connections.get_mut(&(token / 2)) {
                            connection.note(event);
                            ready.push(token / 2);
                        }
                    }
                }
            }
            if self.context.now >= next_tick {
                next_tick = self.context.now + TICK;
                let overdue = self
                    .connections
                    .iter_mut()
                    .filter_map(|(&number, connection)| connection.check_time(&mut self.context).then_some(number));
                ready.extend(overdue);
                // Clients left waiting for room or for descriptors raise no further event.
                self.accept();
            }
            ready.sort_unstable();
            ready.dedup();
            ready.into_iter().for_each(|number| self.take_turn(number));
        }
        Ok(())
    }

    fn accept(&mut self) {
        while let Some(listener) = &self.listener {
            let (stream, peer) = match listener.accept() {
                Ok(accepted) => accepted,
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => continue,
                Err(error) => return log::warn!(error:%; "cannot accept a connection for now"),
            };
            if self.connections.len() >= self.context.limits.connections && !self.evict_longest_idle() {
                connection::turn_away(stream);
                continue;
            }
            self.last_number = (self.last_number + 1) % (WAKER.0 / 2);
            match Connection::new(stream, peer.ip(), Token(self.last_number * 2), &self.context) {
                Ok(connection) => drop(self.connections.insert(self.last_number, connection)),
                Err(error) => log::debug!(error:%; "a connection ended as it began"),
            }
        }
    }

    /// Makes room, so that idle connections cannot lock everyone else out.
    fn evict_longest_idle(&mut self) -> bool {
        let idle = self.connections.iter().filter(|(_, connection)| !connection.is_busy());
        let longest = idle.map(|(&number, connection)| (connection.last_progress(), number)).min();
        longest.map(|(_, number)| self.close(number)).is_some()
    }

    fn take_turn(&mut self, number: usize) {
        match self.connections.get_mut(&number).map(|connection| connection.take_turn(&mut self.context)) {
            Some(Turn::Unfinished) => self.unfinished.push(number),
            Some(Turn::Closed) => self.close(number),
            Some(Turn::Blocked) | None => {}
        }
    }

    fn close(&mut self, number: usize) {
        if let Some(mut connection) = self.connections.remove(&number) {
            connection.release_inner(&mut self.context);
        }
    }
}
