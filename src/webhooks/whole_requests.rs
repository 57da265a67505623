//! ureq sends a request's head and its body apart, which takes two packets and wakes the receiver twice. This holds a
//! small request back until its answer is awaited.

use std::io::Write;

use ureq::Error;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport, TransportAdapter};

/// It fits in an empty socket, so sending it takes nothing from the time for the answer.
const MOST_HELD: usize = 8 * 1024;

#[derive(Debug)]
pub struct WholeRequests;

impl<T: Transport> Connector<T> for WholeRequests {
    type Out = Holding<T>;

    fn connect(&self, details: &ConnectionDetails<'_>, connected: Option<T>) -> Result<Option<Holding<T>>, Error> {
        let adapted = connected.map(|transport| TransportAdapter::new(transport, details.current_time.clone()));
        Ok(adapted.map(|inner| Holding { inner, held: Vec::new() }))
    }
}

pub struct Holding<T: Transport> {
    inner: TransportAdapter<T>,
    held: Vec<u8>,
}

impl<T: Transport> Holding<T> {
    fn send(&mut self, timeout: NextTimeout) -> Result<(), Error> {
        self.inner.set_timeout(timeout);
        Ok(self.inner.write_all(&std::mem::take(&mut self.held))?)
    }
}

impl<T: Transport> Transport for Holding<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.get_mut().buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.held.extend_from_slice(&self.inner.get_mut().buffers().output()[..amount]);
        if self.held.len() > MOST_HELD { self.send(timeout) } else { Ok(()) }
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.send(timeout)?;
        self.inner.get_mut().await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.inner.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.get_ref().is_tls()
    }
}

/// What is held has signatures and custom headers in it.
impl<T: Transport> std::fmt::Debug for Holding<T> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Holding").finish_non_exhaustive()
    }
}
