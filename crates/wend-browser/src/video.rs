//! A video at true speed. Pictures come only when the page changes, and a thread repeats or drops them to keep time.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use image::codecs::gif::GifEncoder;
use image::imageops::{FilterType, overlay};
use image::{Delay, Frame, RgbaImage};
use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

use crate::Options;
use crate::journal::{Event, Journal};
use crate::options::{Size, VideoFormat};

/// Pictures that wait for the encoder. Beyond this, a new one takes the place of the last.
const MAX_WAITING: usize = 60;
const FINISH_TIMEOUT: Duration = Duration::from_secs(120);
/// A GIF holds each picture whole, and choosing its colours is slow.
const MAX_GIF_RATE: u32 = 5;
/// The longest that a GIF can show one picture is eleven minutes.
const MAX_GIF_DELAY: Duration = Duration::from_secs(600);

pub struct Video {
    pub size: Size,
    settings: VideoSettings,
    queue: Arc<(Mutex<Queue>, Condvar)>,
    done: Mutex<Option<oneshot::Receiver<()>>>,
}

#[derive(Default)]
struct Queue {
    began: Option<Instant>,
    /// JPEGs, with when they came.
    pictures: Vec<(Instant, Vec<u8>)>,
    ended: Option<Instant>,
}

#[derive(Clone)]
struct VideoSettings {
    /// The video's path, without its ending.
    path: PathBuf,
    size: Size,
    rate: u32,
    format: VideoFormat,
    max_bytes: u64,
    journal: Arc<Journal>,
}

impl Video {
    pub fn new(path: PathBuf, options: &Options, journal: Arc<Journal>) -> Self {
        let Size { width, height } = options.record_video_size.unwrap_or(options.viewport);
        // Video codecs take only even sizes.
        let size = Size { width: width & !1, height: height & !1 };
        let (rate, format) = (options.record_video_framerate, options.record_video_format);
        let settings = VideoSettings { path, size, rate, format, max_bytes: options.max_recording_bytes(), journal };
        Self { size, settings, queue: Arc::default(), done: Mutex::default() }
    }

    /// Starts the clock, and says whether this call did.
    pub fn start(&self) -> bool {
        let mut queue = self.queue.0.lock();
        if queue.began.is_some() {
            return false;
        }
        let began = *queue.began.insert(Instant::now());
        let (finished, done) = oneshot::channel();
        *self.done.lock() = Some(done);
        let (settings, queue) = (self.settings.clone(), self.queue.clone());
        std::thread::spawn(move || {
            if let Err(error) = settings.record(began, &queue) {
                settings.warn("The video ends here", error);
            }
            *queue.0.lock() = Queue { began: Some(began), pictures: Vec::new(), ended: Some(began) };
            let _ = finished.send(());
        });
        true
    }

    pub fn is_recording(&self) -> bool {
        let queue = self.queue.0.lock();
        queue.began.is_some() && queue.ended.is_none()
    }

    pub fn show(&self, jpeg: Vec<u8>) {
        let mut queue = self.queue.0.lock();
        if queue.ended.is_none() {
            queue.pictures.truncate(MAX_WAITING);
            queue.pictures.push((Instant::now(), jpeg));
            self.queue.1.notify_one();
        }
    }

    pub fn end(&self) {
        self.queue.0.lock().ended.get_or_insert_with(Instant::now);
        self.queue.1.notify_one();
    }

    pub async fn finish(&self) {
        self.end();
        let Some(done) = self.done.lock().take() else { return };
        if tokio::time::timeout(FINISH_TIMEOUT, done).await.is_err() {
            self.settings.warn("The video may be cut short", "its encoder has fallen too far behind");
        }
    }
}

impl Drop for Video {
    fn drop(&mut self) {
        self.end();
    }
}

impl VideoSettings {
    fn warn(&self, what: &str, error: impl ToString) {
        self.journal.tell(Event::diagnostic("video_recording_failed", what, error));
    }

    fn record(&self, began: Instant, (queue, news): &(Mutex<Queue>, Condvar)) -> io::Result<()> {
        wend_os::file::create_private(self.path.parent().unwrap_or(Path::new(".")))?;
        let (mut encoder, path, rate) = self.encoder()?;
        let tick = |at: Instant| (at.saturating_duration_since(began).as_secs_f64() * f64::from(rate)) as u64;
        // The picture that is showing, and the tick up to which the encoder has been given pictures.
        let (mut showing, mut written): (Option<Vec<u8>>, u64) = (None, 0);
        loop {
            let is_idle = |queue: &mut Queue| queue.pictures.is_empty() && queue.ended.is_none();
            let mut waiting = queue.lock();
            news.wait_while_for(&mut waiting, is_idle, Duration::from_secs(1));
            let (pictures, ended, now) = (std::mem::take(&mut waiting.pictures), waiting.ended, Instant::now());
            drop(waiting);
            let until = ended.map_or(tick(now), |ended| tick(ended) + 1);
            for (at, next) in pictures.into_iter().map(|(at, jpeg)| (tick(at), Some(jpeg))).chain([(until, None)]) {
                if let Some(jpeg) = showing.as_ref().filter(|_| at > written) {
                    encoder.add(jpeg, at - std::mem::replace(&mut written, at))?;
                }
                showing = next.or(showing);
            }
            let is_full = path.metadata().is_ok_and(|file| file.len() > self.max_bytes);
            if ended.is_some() || is_full {
                encoder.finish()?;
                let limit = format!("it has reached {} MB. Raise --max-recording-mb", self.max_bytes >> 20);
                return if is_full { Err(io::Error::other(limit)) } else { Ok(()) };
            }
        }
    }

    /// An encoder, with the file that it writes and its pictures to a second.
    fn encoder(&self) -> io::Result<(Box<dyn Encoder>, PathBuf, u32)> {
        let (ending, codecs): (_, &[&str]) = match self.format {
            VideoFormat::Mp4 => ("mp4", &["libx264 -preset ultrafast -crf 26", "libopenh264", "mpeg4 -q:v 4"]),
            VideoFormat::Webm => ("webm", &["libvpx -deadline realtime -cpu-used 8 -crf 12 -b:v 2M"]),
            VideoFormat::Gif => ("gif", &[]),
        };
        if let Some(codec) = codecs.iter().find(|codec| Ffmpeg::has(codec)) {
            let path = self.path.with_extension(ending);
            return Ok((Box::new(Ffmpeg::start(self, codec, &path)?), path, self.rate));
        }
        if !codecs.is_empty() {
            self.warn("The video is a GIF", format!("there is no ffmpeg on PATH that writes {ending}"));
        }
        let (path, rate) = (self.path.with_extension("gif"), self.rate.min(MAX_GIF_RATE));
        let encoder = GifEncoder::new_with_speed(BufWriter::new(wend_os::private::create_new(&path)?), 30);
        Ok((Box::new(Gif { encoder, size: self.size, rate, held: Vec::new(), since: 0, ticks: 0 }), path, rate))
    }
}

trait Encoder {
    /// Shows a picture for this many ticks.
    fn add(&mut self, jpeg: &[u8], ticks: u64) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// ffmpeg finishes its file and exits when its input ends, so the video survives even a wend that is killed.
struct Ffmpeg {
    child: Child,
    path: PathBuf,
}

impl Ffmpeg {
    fn command(arguments: &str) -> Command {
        let mut command = Command::new("ffmpeg");
        wend_os::process::block_ctrl_c(&mut command)
            .args(arguments.split(' '))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }

    fn has(codec: &str) -> bool {
        let trial = format!("-nostdin -f lavfi -i color=s=16x16:d=0.04 -c:v {codec} -f null -");
        Self::command(&trial).stdin(Stdio::null()).status().is_ok_and(|status| status.success())
    }

    fn start(
        VideoSettings { size: Size { width, height }, rate, .. }: &VideoSettings,
        codec: &str,
        path: &Path,
    ) -> io::Result<Self> {
        let fit = format!("scale={width}:{height}:force_original_aspect_ratio=decrease,pad={width}:{height}:0:0:gray");
        let input = format!("-f image2pipe -probesize 32 -framerate {rate} -c:v mjpeg -i -");
        let mut command = Self::command(&format!("{input} -vf {fit},format=yuv420p -c:v {codec} -threads 1 -y"));
        // ffmpeg keeps the permissions of a file that is there.
        wend_os::private::create_new(path)?;
        let child = command.arg(path).stdin(Stdio::piped()).spawn().inspect_err(|_| drop(fs::remove_file(path)))?;
        Ok(Self { child, path: path.into() })
    }
}

impl Encoder for Ffmpeg {
    fn add(&mut self, jpeg: &[u8], ticks: u64) -> io::Result<()> {
        let input = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        (0..ticks).try_for_each(|_| input.write_all(jpeg)).map_err(|_| io::Error::other("ffmpeg has exited"))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let status = self.child.wait()?;
        if status.success() { Ok(()) } else { Err(io::Error::other(format!("ffmpeg ended with {status}"))) }
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        let _ = self.child.wait();
        if self.path.metadata().is_ok_and(|file| file.len() == 0) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

struct Gif {
    encoder: GifEncoder<BufWriter<File>>,
    size: Size,
    rate: u32,
    /// A picture is written once it is known how long it showed: from the tick `since` to `ticks`.
    held: Vec<u8>,
    since: u64,
    ticks: u64,
}

impl Gif {
    fn time(&self, tick: u64) -> Duration {
        // A GIF counts hundredths of a second. Rounding each end, and not each length, keeps the whole true.
        Duration::from_millis(tick * 100 / u64::from(self.rate) * 10)
    }

    fn flush(&mut self) -> io::Result<()> {
        let shown = self.time(self.ticks) - self.time(self.since);
        self.since = self.ticks;
        let Ok(picture) = image::load_from_memory(&self.held) else { return Ok(()) };
        let Size { width, height } = self.size;
        let is_fitting = picture.width() == width && picture.height() <= height;
        let picture = if is_fitting { picture } else { picture.resize(width, height, FilterType::Triangle) };
        let mut canvas = RgbaImage::from_pixel(width, height, [128, 128, 128, 255].into());
        overlay(&mut canvas, &picture.into_rgba8(), 0, 0);
        let frame = Frame::from_parts(canvas, 0, 0, Delay::from_saturating_duration(shown));
        self.encoder.encode_frame(frame).map_err(io::Error::other)
    }
}

impl Encoder for Gif {
    fn add(&mut self, jpeg: &[u8], ticks: u64) -> io::Result<()> {
        if jpeg != self.held || self.time(self.ticks) - self.time(self.since) > MAX_GIF_DELAY {
            self.flush()?;
            self.held = jpeg.into();
        }
        self.ticks += ticks;
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.flush()
    }
}
