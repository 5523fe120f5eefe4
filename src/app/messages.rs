//! Things to tell the user, shown for a while over the picture.

use std::fmt::Display;
use std::time::{Duration, Instant};

const NEWS: Duration = Duration::from_secs(7);
const COMPLAINT: Duration = Duration::from_secs(20);

pub struct Message {
    pub text: String,
    pub is_error: bool,
    until: Instant,
}

#[derive(Default)]
pub struct Messages(Vec<Message>);

impl Messages {
    pub fn inform(&mut self, text: impl Display) {
        self.add(text.to_string(), false, NEWS);
    }

    pub fn complain(&mut self, error: impl Display) {
        self.add(format!("{error:#}"), true, COMPLAINT);
    }

    /// Tells what was done, or why it was not.
    pub fn report(&mut self, outcome: anyhow::Result<String>) {
        match outcome {
            Ok(news) => self.inform(news),
            Err(error) => self.complain(error),
        }
    }

    /// Goes through those that are still current. `show` returns whether to dismiss one.
    pub fn show(&mut self, mut show: impl FnMut(&Message) -> bool) {
        self.0.retain(|message| message.until > Instant::now() && !show(message));
    }

    /// A fault that comes back every frame is shown once.
    fn add(&mut self, text: String, is_error: bool, lasts: Duration) {
        self.0.retain(|message| message.text != text);
        self.0.push(Message { text, is_error, until: Instant::now() + lasts });
    }
}
