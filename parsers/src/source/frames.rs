//! Decompressors for gzip and zstd as tools write them: in any number of parts, and with the zeros
//! that fill a tape's last block.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;
use zstd::stream::raw::{self, DParameter, Operation};

/// The largest window that `zstd --long` writes, as a power of two. Memory is taken only as far as
/// the content fills it, and the content has a limit of its own.
const WINDOW_LOG: u32 = if usize::BITS > 32 { 31 } else { 30 };

const BUFFER: usize = 64 << 10;

/// Goes past any zeros, and says whether another part follows them.
fn has_more(input: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = input.fill_buf()?;
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(!bytes.is_empty());
        }
        input.consume(zeros);
    }
}

/// The member that is being read, until the last has ended.
pub(super) struct Gzip<R>(Option<GzDecoder<BufReader<R>>>);

impl<R: Read> Gzip<R> {
    pub fn new(input: R) -> Self {
        Self(Some(GzDecoder::new(BufReader::with_capacity(BUFFER, input))))
    }
}

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let goes_on = has_more(member.get_mut())?;
            let ended = self.0.take();
            if goes_on {
                self.0 = ended.map(|member| GzDecoder::new(member.into_inner()));
            }
        }
        Ok(0)
    }
}

pub(super) struct Zstd<R> {
    input: BufReader<R>,
    decoder: raw::Decoder<'static>,
    is_in_frame: bool,
}

impl<R: Read> Zstd<R> {
    pub fn new(input: R) -> io::Result<Self> {
        let mut decoder = raw::Decoder::new()?;
        decoder.set_parameter(DParameter::WindowLogMax(WINDOW_LOG))?;
        Ok(Self { input: BufReader::with_capacity(BUFFER, input), decoder, is_in_frame: false })
    }
}

impl<R: Read> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() && (self.is_in_frame || has_more(&mut self.input)?) {
            let packed = self.input.fill_buf()?;
            let has_ended = packed.is_empty();
            let status = self.decoder.run_on_buffers(packed, buffer)?;
            self.input.consume(status.bytes_read);
            self.is_in_frame = status.remaining > 0;
            if status.bytes_written > 0 {
                return Ok(status.bytes_written);
            }
            if has_ended && self.is_in_frame {
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "incomplete frame"));
            }
        }
        Ok(0)
    }
}
