//! JSON bodies that carry content. Parsed, one takes several times its size, so large ones take turns in memory.

use std::io::{self, BufWriter, Cursor, Read, Seek};

use super::Call;
use crate::base::error::Result;
use crate::http::BodyLimit;

const LARGE: u64 = 1024 * 1024;

impl Call<'_> {
    /// Gives the body to `answer`. A large one waits in a nameless file, so a slow sender keeps nobody from their turn.
    pub fn with_whole_body<T>(
        &mut self,
        limit: BodyLimit,
        answer: impl FnOnce(&mut Self, Vec<u8>) -> Result<T>,
    ) -> Result<T> {
        let (app, mut start) = (self.app, Vec::with_capacity(1024));
        let mut body = self.request.body(limit)?;
        if (body.by_ref().take(LARGE).read_to_end(&mut start)? as u64) < LARGE {
            drop(body);
            return answer(self, start);
        }
        let mut file = BufWriter::with_capacity(64 * 1024, app.scratch_file()?);
        io::copy(&mut Cursor::new(start), &mut file)?;
        io::copy(&mut body, &mut file)?;
        file.rewind()?;
        drop(body);
        app.large_bodies.run(|| {
            let mut bytes = Vec::new();
            file.into_parts().0.read_to_end(&mut bytes)?;
            answer(self, bytes)
        })?
    }
}
